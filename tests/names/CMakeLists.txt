add_executable(names-tool names_tool.cpp)
target_link_libraries(names-tool PRIVATE memreel-names)
set_target_properties(names-tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

memreel_add_pytest(names)
