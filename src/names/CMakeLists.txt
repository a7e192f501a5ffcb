file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(memreel-names STATIC ${sources})
target_link_libraries(memreel-names PUBLIC memreel-reader)
install(TARGETS memreel-names ARCHIVE DESTINATION lib)
