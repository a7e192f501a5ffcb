add_executable(order-tool order_tool.cpp)
target_link_libraries(order-tool PRIVATE memreel-reader)
set_target_properties(order-tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

memreel_add_pytest(library)
