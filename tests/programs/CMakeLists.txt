set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O1) # the time goes into compiling this, not running it

add_executable(check-trace check_trace.cpp expectations.cpp)
target_link_libraries(check-trace PRIVATE memreel-reader)

# One test for each part, so that they run side by side.
foreach(part O0 O2 tiny clang19 aarch64 static plain tools)
  add_test(NAME programs-${part} COMMAND /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider -m ${part}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(programs-${part} PROPERTIES ENVIRONMENT MEMREEL_BUILD=${PROJECT_BINARY_DIR}
                                                   SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped(, [0-9]+ deselected)? in")
endforeach()

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/traced-jit example)
