add_executable(list-heap-notes list_heap_notes.cpp)
target_link_libraries(list-heap-notes PRIVATE memreel-format)
set_target_properties(list-heap-notes PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

memreel_add_pytest(allocators)
