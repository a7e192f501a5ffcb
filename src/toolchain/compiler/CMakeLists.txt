# memreel-cc and memreel-c++, and the wrapper that `memreel cargo` puts around rustc.

add_library(memreel-compiler STATIC clang.cpp clang_command.cpp driver.cpp invocation.cpp own_allocator.cpp
                                    response_file.cpp runtime_link.cpp)
target_link_libraries(memreel-compiler PUBLIC memreel-support)
target_compile_definitions(memreel-compiler PRIVATE MEMREEL_HOST_ARCH="${CMAKE_SYSTEM_PROCESSOR}")

foreach(wrapper memreel-cc memreel-c++)
  add_executable(${wrapper} main.cpp)
  target_compile_definitions(${wrapper} PRIVATE MEMREEL_WRAPPER_NAME="${wrapper}")
  target_link_libraries(${wrapper} PRIVATE memreel-compiler)
  # Loading the C++ library, or any other, would take longer than all that a wrapper does.
  target_link_options(${wrapper} PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
  install(TARGETS ${wrapper} RUNTIME DESTINATION bin)
endforeach()

# See runCompanionTool.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(tool clang-scan-deps llvm-ar llvm-ranlib)
  file(CREATE_LINK memreel-cc ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/memreel-${tool} SYMBOLIC)
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/memreel-${tool} DESTINATION bin)
endforeach()

add_executable(rust-wrapper rust_wrapper.cpp)
target_link_libraries(rust-wrapper PRIVATE memreel-compiler)
set_target_properties(rust-wrapper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS rust-wrapper RUNTIME DESTINATION ${MEMREEL_PARTS_DIR})
add_dependencies(memreel rust-wrapper)

# The wrappers look for the public headers where an installed prefix has them.
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
endif()
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/include)
file(CREATE_LINK ../../../include/memreel ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/include/memreel SYMBOLIC)
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/include DESTINATION ${MEMREEL_PARTS_DIR})

foreach(header bits/basic_string.tcc memreel-ccache.h)
  configure_file(overlay/${header} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/overlay/${header} COPYONLY)
endforeach()
install(DIRECTORY overlay DESTINATION ${MEMREEL_PARTS_DIR})
