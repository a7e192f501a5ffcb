find_package(fmt REQUIRED GLOBAL)
find_package(Threads REQUIRED)
find_library(MEMREEL_zstd_LIBRARY zstd REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(memreel-support STATIC ${sources})
target_link_libraries(memreel-support PUBLIC fmt::fmt ${MEMREEL_zstd_LIBRARY} Threads::Threads)
install(TARGETS memreel-support ARCHIVE DESTINATION lib)
