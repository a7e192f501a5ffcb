find_package(tsl-robin-map REQUIRED GLOBAL)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(memreel-reader PRIVATE ${sources})
target_link_libraries(memreel-reader PUBLIC tsl::robin_map)
