file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(memreel-errors STATIC ${sources})
target_link_libraries(memreel-errors PUBLIC memreel-query)
