find_package(GTest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O0) # the time goes into compiling these, not running them

add_executable(scan-tests scan_test.cpp structures_test.cpp)
target_link_libraries(scan-tests PRIVATE memreel-names GTest::gtest_main)
target_compile_definitions(scan-tests PRIVATE MEMREEL_TEST_BIN="${PROJECT_BINARY_DIR}/bin"
                                              MEMREEL_TEST_PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs")
add_test(NAME scan COMMAND scan-tests)
add_test(NAME scan-interpreted COMMAND scan-tests --gtest_filter=Scanning.*)
set_tests_properties(scan-interpreted PROPERTIES ENVIRONMENT MEMREEL_INTERPRET=1)
