find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(memreel ${sources})
target_link_libraries(memreel PRIVATE memreel-record memreel-export memreel-report memreel-toolchain CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS MEMREEL_VERSION="${PROJECT_VERSION}")
install(TARGETS memreel RUNTIME DESTINATION bin)
