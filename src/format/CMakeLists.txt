foreach(name IN ITEMS lz4 xxhash)
  find_library(MEMREEL_${name}_LIBRARY ${name} REQUIRED)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(memreel-format STATIC ${sources})
target_link_libraries(memreel-format PUBLIC memreel-support ${MEMREEL_lz4_LIBRARY} ${MEMREEL_xxhash_LIBRARY})
