set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O1) # the time goes into compiling these, not running them

add_executable(recipe-tool recipe_tool.cpp)
target_link_libraries(recipe-tool PRIVATE memreel-format)
add_executable(access-sizes access_sizes.cpp)
target_link_libraries(access-sizes PRIVATE memreel-reader)

foreach(part operations corners csmith unwinding benchmarks wrong_rules)
  memreel_add_pytest(exactness-${part} test_${part}.py)
endforeach()
