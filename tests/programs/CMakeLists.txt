set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O1) # the time goes into compiling this, not running it

add_executable(check-trace check_trace.cpp expectations.cpp)
target_link_libraries(check-trace PRIVATE memreel-reader)

# One test for each part, so that they run side by side.
foreach(part O0 O2 tiny older aarch64 static plain tools)
  memreel_add_pytest(programs-${part} -m ${part})
endforeach()

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/traced-jit example)
