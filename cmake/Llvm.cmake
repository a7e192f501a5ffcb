# Finds every wanted LLVM through its llvm-config, because find_package allows one LLVM per configure.
#
# For each version N in MEMREEL_FOUND_LLVM_VERSIONS this defines:
#   llvm-N-headers         what a plugin needs; its symbols come from the process that loads it
#   llvm-N-library         the headers and libLLVM, for programs
#   MEMREEL_LLVM_N_BINDIR  where that version's tools are

function(memreel_ask_llvm_config result version flag)
  execute_process(COMMAND ${MEMREEL_LLVM_${version}_CONFIG} ${flag} ${ARGN} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

set(MEMREEL_FOUND_LLVM_VERSIONS "")
foreach(version IN LISTS MEMREEL_LLVM_VERSIONS)
  find_program(MEMREEL_LLVM_${version}_CONFIG llvm-config-${version})
  if(NOT MEMREEL_LLVM_${version}_CONFIG)
    continue()
  endif()
  memreel_ask_llvm_config(include_dir ${version} --includedir)
  if(NOT EXISTS ${include_dir}/llvm/Pass.h)
    continue()
  endif()
  memreel_ask_llvm_config(library ${version} --link-shared --libfiles)
  file(REAL_PATH ${library} library) # the link belongs to llvm-N-dev, which users of a package need not have
  memreel_ask_llvm_config(MEMREEL_LLVM_${version}_BINDIR ${version} --bindir)

  add_library(llvm-${version}-headers INTERFACE IMPORTED)
  target_include_directories(llvm-${version}-headers SYSTEM INTERFACE ${include_dir})
  # Without RTTI a plugin loads into any build of LLVM, rustc's included.
  target_compile_options(llvm-${version}-headers INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
  add_library(llvm-${version}-library INTERFACE IMPORTED)
  target_link_libraries(llvm-${version}-library INTERFACE llvm-${version}-headers ${library})
  list(APPEND MEMREEL_FOUND_LLVM_VERSIONS ${version})
endforeach()

if(NOT MEMREEL_FOUND_LLVM_VERSIONS)
  message(FATAL_ERROR "None of LLVM ${MEMREEL_LLVM_VERSIONS} was found. Install llvm-22-dev, or run ./run-demo.")
endif()
list(GET MEMREEL_FOUND_LLVM_VERSIONS 0 MEMREEL_NEWEST_LLVM_VERSION)
