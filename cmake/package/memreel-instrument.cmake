# memreel_instrument(<target> [LOG | CHECK] [ONLY <glob>...] [SKIP <glob>...])
#
# Compiles and links one target with memreel-cc and memreel-c++. The rest of the project keeps its compiler.

function(_memreel_launch_through target language wrapper)
  get_target_property(launcher ${wrapper} IMPORTED_LOCATION)
  list(APPEND launcher ${ARGN})
  # A cross GCC has its target built in, and clang takes its place.
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
    list(APPEND launcher --target=${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
  endif()
  list(APPEND launcher --memreel-launch)
  set_target_properties(${target} PROPERTIES ${language}_COMPILER_LAUNCHER "${launcher}"
                                             ${language}_LINKER_LAUNCHER "${launcher}")
  add_dependencies(${target} ${wrapper})
endfunction()

function(memreel_instrument target)
  cmake_parse_arguments(PARSE_ARGV 1 asked "LOG;CHECK" "" "ONLY;SKIP")
  if(DEFINED asked_UNPARSED_ARGUMENTS OR DEFINED asked_KEYWORDS_MISSING_VALUES OR (asked_LOG AND asked_CHECK))
    list(JOIN ARGV " " given)
    message(FATAL_ERROR "memreel_instrument(${given}): use (<target> [LOG | CHECK] [ONLY <glob>...] [SKIP <glob>...])")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "memreel_instrument: there is no target '${target}'; call this after it is added")
  endif()
  get_target_property(real ${target} ALIASED_TARGET)
  if(real)
    set(target ${real})
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(imported ${target} IMPORTED)
  if(imported OR type MATCHES "^(INTERFACE_LIBRARY|UTILITY)$")
    message(FATAL_ERROR "memreel_instrument: '${target}' compiles nothing; instrument the targets that use it")
  endif()

  list(TRANSFORM asked_ONLY PREPEND --memreel-only=)
  list(TRANSFORM asked_SKIP PREPEND --memreel-skip=)
  set(flags ${asked_ONLY} ${asked_SKIP})
  if(asked_LOG)
    list(APPEND flags --memreel-log)
  elseif(asked_CHECK)
    list(APPEND flags --memreel-check)
  endif()
  _memreel_launch_through(${target} C memreel::cc ${flags})
  _memreel_launch_through(${target} CXX memreel::c++ ${flags})

  # Make does not notice a new launcher, but it does notice a new definition.
  string(MD5 digest "${flags}")
  set_property(TARGET ${target} APPEND PROPERTY COMPILE_DEFINITIONS __MEMREEL_FLAGS_${digest}__)
  # CMake chose the flags for these with the project's compiler in mind, and for the project's linker.
  set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON INTERPROCEDURAL_OPTIMIZATION OFF)
  foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER ${configuration} configuration)
    set_property(TARGET ${target} PROPERTY INTERPROCEDURAL_OPTIMIZATION_${configuration} OFF)
  endforeach()
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    set_property(TARGET ${target} PROPERTY CXX_SCAN_FOR_MODULES OFF)
  endif()

  if(NOT asked_LOG)
    # A program that is not instrumented itself needs the runtime for the sake of this library.
    set_property(TARGET ${target} PROPERTY MEMREEL_LINKS_RUNTIME ON)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
                 "$<BUILD_INTERFACE:$<$<NOT:$<BOOL:$<TARGET_PROPERTY:MEMREEL_LINKS_RUNTIME>>>:memreel::runtime>>")
  endif()
endfunction()
