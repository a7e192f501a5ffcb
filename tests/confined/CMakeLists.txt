set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(failing-calls failing_calls.cpp)
memreel_add_pytest(confined)
