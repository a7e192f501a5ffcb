# Registers a run of pytest in the calling folder. Further arguments go to pytest.
function(memreel_add_pytest name)
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m pytest -q ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT MEMREEL_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 1200)
endfunction()

# Each folder with a CMakeLists.txt adds its own tests.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
