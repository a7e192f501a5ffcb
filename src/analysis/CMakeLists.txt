file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(memreel-analysis STATIC ${sources})
target_link_libraries(memreel-analysis PUBLIC memreel-output)
