add_test(NAME export COMMAND /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(export PROPERTIES ENVIRONMENT MEMREEL_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 900)
