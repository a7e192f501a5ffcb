find_library(MEMREEL_sodium_LIBRARY sodium REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(memreel-query STATIC ${sources})
target_link_libraries(memreel-query PUBLIC memreel-checker)
target_link_libraries(memreel-query PRIVATE ${MEMREEL_sodium_LIBRARY})
