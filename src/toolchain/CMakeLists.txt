add_subdirectory(compiler)

# What `memreel cargo` and `memreel doctor` do. It mostly waits for compilers, so optimising would only slow the build.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(memreel-toolchain STATIC ${sources})
target_compile_options(memreel-toolchain PRIVATE $<$<CONFIG:Release>:-O0>)
target_link_libraries(memreel-toolchain PUBLIC memreel-compiler PRIVATE memreel-output)
