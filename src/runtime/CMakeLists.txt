# The runtime is compiled by clang whatever builds the rest: it needs clang's calling conventions, and is built for
# each target whose C++ headers are installed. The folder of each target holds:
#
#   libmemreel-rt.so       the shared runtime
#   c++/libmemreel-rt.so   the same, but also in front of operator new and delete
#   libmemreel-rt-stub.so  what programs are linked against. It has the runtime's soname but none of the C library's
#                          functions, so the linker picks the same allocator as it would without memreel
#   own-allocator.o        for a dynamic executable that holds its own malloc
#   libmemreel-rt.a, static-operators.o and the two .rsp files   for static links

set(runtime_clang ${MEMREEL_LLVM_${MEMREEL_NEWEST_LLVM_VERSION}_BINDIR}/clang++)
# Valgrind 3.19 gives up on a library with clang's DWARF 5.
set(runtime_flags -std=c++20 -O2 -gdwarf-4 -fPIC -fno-exceptions -fno-rtti -fno-threadsafe-statics
                  -fvisibility=hidden -fno-stack-protector -fno-plt -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
                  ${MEMREEL_WARNINGS} -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/include)
file(GLOB runtime_sources CONFIGURE_DEPENDS *.cpp core/*.cpp)

function(memreel_add_runtime arch)
  set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${arch})
  set(compile ${runtime_clang} --target=${arch}-linux-gnu)
  file(GLOB assembly CONFIGURE_DEPENDS core/*_${arch}.S)
  file(GLOB interposers CONFIGURE_DEPENDS interpose/*.cpp)
  set(operators ${CMAKE_CURRENT_SOURCE_DIR}/interpose/operators.cpp)
  list(REMOVE_ITEM interposers ${operators})

  # Sets `result` to the objects of the sources, built with `flags`.
  macro(memreel_runtime_objects result variant flags)
    set(${result} "")
    foreach(source ${ARGN})
      cmake_path(GET source STEM stem)
      set(object ${CMAKE_CURRENT_BINARY_DIR}/${arch}-${variant}-${stem}.o)
      set(extra ${flags})
      if(arch STREQUAL x86_64)
        list(APPEND extra -mprfchw) # processors that lack it skip it
      endif()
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
  memreel_runtime_objects(c_operators shared "" ${operators})
  memreel_runtime_objects(cxx_operators cxx -DMEMREEL_EXPORT_OPERATORS ${operators})
  memreel_runtime_objects(static_operators static -DMEMREEL_STATIC_RUNTIME ${operators})
  memreel_runtime_objects(stubs shared "-g0;-fplt" ${CMAKE_CURRENT_SOURCE_DIR}/own_allocator/stubs.cpp)

  set(products ${folder}/libmemreel-rt.a)
  macro(memreel_shared_runtime name operator_object)
    add_custom_command(OUTPUT ${folder}/${name} DEPENDS ${common} ${for_shared} ${operator_object} stub.map VERBATIM
                       COMMAND ${compile} -shared -fuse-ld=lld -nostdlib++ -Wl,-soname,libmemreel-rt.so
                               -Wl,-z,now,-z,nodelete,-z,initfirst,-z,defs,--as-needed ${common} ${for_shared}
                               ${operator_object} ${ARGN} -o ${folder}/${name})
    list(APPEND products ${folder}/${name})
  endmacro()
  macro(memreel_ship_object name object)
    add_custom_command(OUTPUT ${folder}/${name} DEPENDS ${object} VERBATIM
                       COMMAND ${CMAKE_COMMAND} -E copy ${object} ${folder}/${name})
    list(APPEND products ${folder}/${name})
  endmacro()

  file(MAKE_DIRECTORY ${folder}/c++)
  memreel_shared_runtime(libmemreel-rt.so ${c_operators})
  memreel_shared_runtime(c++/libmemreel-rt.so ${cxx_operators})
  memreel_shared_runtime(libmemreel-rt-stub.so ${c_operators} -s -Xlinker
                         --version-script=${CMAKE_CURRENT_SOURCE_DIR}/stub.map)
  memreel_ship_object(own-allocator.o ${stubs})
  memreel_ship_object(static-operators.o ${static_operators})
  add_custom_command(OUTPUT ${folder}/libmemreel-rt.a DEPENDS ${common} ${for_static} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E rm -f ${folder}/libmemreel-rt.a
                     COMMAND ${CMAKE_AR} rcs ${folder}/libmemreel-rt.a ${common} ${for_static})
  configure_file(static-link.rsp ${folder}/static-link.rsp COPYONLY)
  configure_file(static-operators.rsp ${folder}/static-operators.rsp COPYONLY)
  add_custom_target(runtime-${arch} ALL DEPENDS ${products})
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
