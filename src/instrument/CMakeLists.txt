# The tracer plugin, once for each LLVM.

file(GLOB recording_sources CONFIGURE_DEPENDS library/*.cpp recording/*.cpp symbols/*.cpp
     ${PROJECT_SOURCE_DIR}/src/format/recipe*.cpp ${PROJECT_SOURCE_DIR}/src/format/symbols*.cpp)

# Compiles C to bitcode that this LLVM can read, as a list of bytes for `target` to include. More flags may follow.
function(memreel_embed_bitcode target version arch source)
  cmake_path(GET source STEM name)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/embedded-${version}/${name}_${arch})
  cmake_path(ABSOLUTE_PATH source)
  add_custom_command(
    OUTPUT ${stem}.inc
    COMMAND ${MEMREEL_LLVM_${version}_BINDIR}/clang --target=${arch}-linux-gnu -std=c17 -O2 -fPIC -ffreestanding
            -nostdlibinc -fno-stack-protector -fno-vectorize -fno-unroll-loops ${ARGN} ${MEMREEL_WARNINGS} -emit-llvm
            -c ${source} -o ${stem}.bc
    COMMAND ${CMAKE_COMMAND} -DINPUT=${stem}.bc -DOUTPUT=${stem}.inc -P ${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake
    DEPENDS ${source} log_writer/system_calls.h log_writer/crash_signals.h
            ${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${stem}.inc)
endfunction()

foreach(version IN LISTS MEMREEL_FOUND_LLVM_VERSIONS)
  if(NOT EXISTS ${MEMREEL_LLVM_${version}_BINDIR}/clang)
    message(STATUS "Leaving out the tracer for LLVM ${version}: clang-${version} is not installed")
    continue()
  endif()
  set(tracer tracer-${version})
  add_library(${tracer} MODULE accesses.cpp lanes.cpp log_mode.cpp options.cpp plugin.cpp selection.cpp
                               structured_accesses.cpp supplied_logger.cpp ${recording_sources})
  set_target_properties(${tracer} PROPERTIES PREFIX "" VISIBILITY_INLINES_HIDDEN ON)
  # Nearly all of a plugin's time is spent inside LLVM, so more optimisation only slows the build.
  target_compile_options(${tracer} PRIVATE -O1)
  target_link_libraries(${tracer} PRIVATE llvm-${version}-headers)
  target_compile_definitions(${tracer} PRIVATE MEMREEL_PLUGIN_VERSION="${PROJECT_VERSION}")
  target_precompile_headers(${tracer} PRIVATE <llvm/IR/DebugInfoMetadata.h> <llvm/IR/IRBuilder.h>
                            <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h> <llvm/IR/PassManager.h>
                            recording/plan.h)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/embedded-${version})
  target_include_directories(${tracer} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded-${version})
  memreel_embed_bitcode(${tracer} ${version} x86_64 log_writer/log_writer.c)
  memreel_embed_bitcode(${tracer} ${version} aarch64 log_writer/log_writer.c)
  memreel_embed_bitcode(${tracer} ${version} x86_64 library/node_links.c -fno-slp-vectorize -fno-strict-aliasing)
  install(TARGETS ${tracer} LIBRARY DESTINATION ${MEMREEL_PARTS_DIR})
endforeach()
