# memreel is developed and tested with clang, which a plugin's users have anyway.

set(MEMREEL_LLVM_VERSIONS "22;21;20;19;18"
    CACHE STRING "LLVM versions to build for, newest first; missing ones are left out")

# Sets MEMREEL_C_COMPILER and MEMREEL_CXX_COMPILER, if a clang of those versions is installed.
function(memreel_find_clang)
  list(TRANSFORM MEMREEL_LLVM_VERSIONS PREPEND clang- OUTPUT_VARIABLE names)
  find_program(MEMREEL_C_COMPILER NAMES ${names} DOC "The C compiler for memreel itself")
  list(TRANSFORM MEMREEL_LLVM_VERSIONS PREPEND clang++- OUTPUT_VARIABLE names)
  find_program(MEMREEL_CXX_COMPILER NAMES ${names} DOC "The C++ compiler for memreel itself")
endfunction()

macro(memreel_prefer_clang)
  if(NOT CMAKE_C_COMPILER AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CC} AND NOT DEFINED ENV{CXX})
    memreel_find_clang()
    if(MEMREEL_C_COMPILER AND MEMREEL_CXX_COMPILER)
      set(CMAKE_C_COMPILER "${MEMREEL_C_COMPILER}")
      set(CMAKE_CXX_COMPILER "${MEMREEL_CXX_COMPILER}")
    endif()
  endif()
endmacro()
