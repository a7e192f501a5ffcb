find_package(GTest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O1) # the time goes into compiling these, not running them

add_executable(fake-program fake_program.cpp)
add_executable(record-tests recorder_test.cpp)
target_link_libraries(record-tests PRIVATE memreel-record memreel-reader GTest::gtest_main)
target_compile_definitions(record-tests PRIVATE FAKE_PROGRAM="$<TARGET_FILE:fake-program>")
add_dependencies(record-tests fake-program)
add_test(NAME record COMMAND record-tests)
