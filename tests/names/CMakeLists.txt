add_executable(names-tool names_tool.cpp)
target_link_libraries(names-tool PRIVATE memreel-names)
set_target_properties(names-tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME names COMMAND /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(names PROPERTIES ENVIRONMENT MEMREEL_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 600)
