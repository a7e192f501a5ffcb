file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(memreel-debugger STATIC ${sources})
target_link_libraries(memreel-debugger PUBLIC memreel-query)

# Its commands. They only wait for the library, so more optimisation would only slow the build.
find_library(MEMREEL_edit_LIBRARY edit REQUIRED)
file(GLOB commands CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cli/debug/*.cpp)
add_library(memreel-debugger-commands OBJECT ${commands})
target_compile_options(memreel-debugger-commands PRIVATE -O1)
target_link_libraries(memreel-debugger-commands PUBLIC memreel-debugger memreel-output ${MEMREEL_edit_LIBRARY})
target_link_libraries(memreel PRIVATE memreel-debugger-commands)
