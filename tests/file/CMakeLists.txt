find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O1) # the time goes into compiling these, not running them

add_executable(file-tests codec_test.cpp container_test.cpp trim_test.cpp)
target_link_libraries(file-tests PRIVATE memreel-record memreel-reader GTest::gtest_main rapidcheck)
add_test(NAME file COMMAND file-tests)
set_tests_properties(file PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
