add_test(NAME rust COMMAND /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(rust PROPERTIES ENVIRONMENT MEMREEL_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 600)
