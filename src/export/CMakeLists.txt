file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(memreel-export STATIC ${sources})
target_link_libraries(memreel-export PUBLIC memreel-analysis)
