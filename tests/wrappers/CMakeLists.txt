add_test(NAME wrappers COMMAND /usr/bin/python3 -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(wrappers PROPERTIES ENVIRONMENT MEMREEL_BUILD=${PROJECT_BINARY_DIR})
