set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O1) # the time goes into compiling these, not running them

add_executable(recipe-tool recipe_tool.cpp)
target_link_libraries(recipe-tool PRIVATE memreel-format)
add_executable(access-sizes access_sizes.cpp)
target_link_libraries(access-sizes PRIVATE memreel-reader)

list(GET MEMREEL_FOUND_LLVM_VERSIONS -1 oldest)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE "^test_(.*)\\.py$" "exactness-\\1" name ${file})
  memreel_add_pytest(${name} ${file})
  if(NOT oldest EQUAL MEMREEL_NEWEST_LLVM_VERSION)
    memreel_add_pytest(${name}-${oldest} ${file})
    set_property(TEST ${name}-${oldest} APPEND PROPERTY ENVIRONMENT MEMREEL_TEST_LLVM=${oldest})
  endif()
endforeach()
