# The runtime is compiled by clang whatever builds the rest: it needs clang's calling conventions, and is built for
# each target whose C++ headers are installed.

set(runtime_clang ${MEMREEL_LLVM_${MEMREEL_NEWEST_LLVM_VERSION}_BINDIR}/clang++)
set(runtime_flags -std=c++20 -O2 -g -fPIC -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden
                  -fno-stack-protector -fno-plt -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= ${MEMREEL_WARNINGS}
                  -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/include)
file(GLOB runtime_sources CONFIGURE_DEPENDS *.cpp core/*.cpp)

function(memreel_add_runtime arch)
  set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${arch})
  set(compile ${runtime_clang} --target=${arch}-linux-gnu)
  file(GLOB assembly CONFIGURE_DEPENDS core/*_${arch}.S)
  file(GLOB interposers CONFIGURE_DEPENDS interpose/*.cpp)

  # Sets `result` to the objects of the sources, built with `flags`.
  macro(memreel_runtime_objects result variant flags)
    set(${result} "")
    foreach(source ${ARGN})
      cmake_path(GET source STEM stem)
      set(object ${CMAKE_CURRENT_BINARY_DIR}/${arch}-${variant}-${stem}.o)
      set(extra ${flags})
      if(source MATCHES "/core/" AND arch STREQUAL x86_64)
        # Code calls the core with live values in vector registers.
        list(APPEND extra -mno-implicit-float -fno-builtin)
      elseif(arch STREQUAL aarch64)
        list(APPEND extra -mno-outline-atomics)
      endif()
      add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM
                         COMMAND ${compile} ${runtime_flags} ${extra} -MD -MF ${object}.d -c ${source} -o ${object})
      list(APPEND ${result} ${object})
    endforeach()
  endmacro()
  memreel_runtime_objects(common common "" ${runtime_sources} ${assembly})
  memreel_runtime_objects(for_shared shared "" ${interposers})
  memreel_runtime_objects(for_static static -DMEMREEL_STATIC_RUNTIME ${interposers})

  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/libmemreel-rt.so DEPENDS ${common} ${for_shared} VERBATIM
                     COMMAND ${compile} -shared -fuse-ld=lld -nostdlib++ -Wl,-soname,libmemreel-rt.so
                             -Wl,-z,now,-z,nodelete,-z,initfirst,-z,defs,--as-needed ${common} ${for_shared}
                             -o ${folder}/libmemreel-rt.so)
  add_custom_command(OUTPUT ${folder}/libmemreel-rt.a DEPENDS ${common} ${for_static} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E rm -f ${folder}/libmemreel-rt.a
                     COMMAND ${CMAKE_AR} rcs ${folder}/libmemreel-rt.a ${common} ${for_static})
  configure_file(static-link.rsp ${folder}/static-link.rsp COPYONLY)
  add_custom_target(runtime-${arch} ALL DEPENDS ${folder}/libmemreel-rt.so ${folder}/libmemreel-rt.a)
  install(DIRECTORY ${folder} DESTINATION ${MEMREEL_PARTS_DIR})
endfunction()

foreach(arch x86_64 aarch64)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL arch OR EXISTS /usr/${arch}-linux-gnu/include/c++)
    memreel_add_runtime(${arch})
  endif()
endforeach()

# Never built: it puts the sources in the compilation database, for editors and clang-tidy.
file(GLOB_RECURSE all_runtime_sources CONFIGURE_DEPENDS *.cpp)
add_library(runtime-sources OBJECT EXCLUDE_FROM_ALL ${all_runtime_sources})
