cmake_minimum_required(VERSION 3.25)
project(memreel VERSION 0.1.0 DESCRIPTION "Records every load and store of a program" LANGUAGES NONE)

include(cmake/ChooseCompiler.cmake)
if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/Subproject.cmake)
  return()
endif()
memreel_prefer_clang()
enable_language(C CXX)

option(MEMREEL_TESTS "Build the tests" ON)
option(MEMREEL_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Conventions.cmake)
include(cmake/Llvm.cmake)

add_subdirectory(src/support)
add_subdirectory(src/format)
add_subdirectory(src/instrument)
add_subdirectory(src/runtime)
add_subdirectory(src/record)
add_subdirectory(src/replay)
add_subdirectory(src/scan)
add_subdirectory(src/names)
add_subdirectory(src/checker)
add_subdirectory(src/query)
add_subdirectory(src/analysis)
add_subdirectory(src/output)
add_subdirectory(src/guard)
add_subdirectory(src/cli)
add_subdirectory(src/debugger)
add_subdirectory(src/export)
add_subdirectory(src/report)
add_subdirectory(src/errors)
add_subdirectory(src/toolchain)

# All that compiling, recording and reading take with the newest clang.
add_custom_target(tracing-tools)
add_dependencies(tracing-tools memreel memreel-cc memreel-c++ runtime-${CMAKE_SYSTEM_PROCESSOR}
                 tracer-${MEMREEL_NEWEST_LLVM_VERSION} guard-${MEMREEL_NEWEST_LLVM_VERSION})

include(cmake/Precompile.cmake)
include(cmake/Install.cmake)
include(cmake/DebianPackage.cmake)

if(MEMREEL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
