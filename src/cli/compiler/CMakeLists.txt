# memreel-cc and memreel-c++.

add_library(memreel-compiler STATIC clang_command.cpp invocation.cpp response_file.cpp toolchain.cpp)
target_compile_definitions(memreel-compiler PRIVATE MEMREEL_HOST_ARCH="${CMAKE_SYSTEM_PROCESSOR}")

foreach(wrapper memreel-cc memreel-c++)
  add_executable(${wrapper} main.cpp)
  target_compile_definitions(${wrapper} PRIVATE MEMREEL_WRAPPER_NAME="${wrapper}")
  target_link_libraries(${wrapper} PRIVATE memreel-compiler)
  # Loading the C++ library would take longer than all that a wrapper does.
  target_link_options(${wrapper} PRIVATE -static-libstdc++ -static-libgcc)
  install(TARGETS ${wrapper} RUNTIME DESTINATION bin)
endforeach()

# The wrappers look for the public headers where an installed prefix has them.
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
endif()
