set(runtime ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${CMAKE_SYSTEM_PROCESSOR})

add_executable(traced-jit traced_jit.cpp)
target_compile_options(traced-jit PRIVATE -O0) # LLVM does the work
target_link_libraries(traced-jit PRIVATE llvm-${MEMREEL_NEWEST_LLVM_VERSION}-library)

# Compiled code finds the runtime among the symbols of the process.
add_dependencies(traced-jit runtime-${CMAKE_SYSTEM_PROCESSOR})
target_link_options(traced-jit PRIVATE LINKER:--no-as-needed ${runtime}/libmemreel-rt.so LINKER:-rpath,${runtime})
