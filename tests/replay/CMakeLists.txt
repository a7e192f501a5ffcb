find_package(GTest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O0) # the time goes into compiling these, not running them

add_executable(replay-tests endings_test.cpp reading_test.cpp)
target_link_libraries(replay-tests PRIVATE memreel-reader GTest::gtest_main)
target_compile_definitions(replay-tests PRIVATE MEMREEL_TEST_BIN="${PROJECT_BINARY_DIR}/bin"
                                                MEMREEL_TEST_PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs")
add_test(NAME replay COMMAND replay-tests)
add_test(NAME replay-interpreted COMMAND replay-tests)
set_tests_properties(replay-interpreted PROPERTIES ENVIRONMENT MEMREEL_INTERPRET=1)
