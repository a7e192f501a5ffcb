# Under FetchContent or add_subdirectory, memreel gets a build of its own, and offers what find_package would.
# So it is optimised and runs on this machine whatever the parent's compiler, flags and target, and adds nothing to
# the parent's install rules or tests. Only the parts that the parent uses are built.

set(MEMREEL_CMAKE_ARGS "" CACHE STRING "More arguments for configuring memreel's own build")
set(folder "${CMAKE_CURRENT_BINARY_DIR}/build")

set(arguments -DMEMREEL_TESTS=OFF -DCMAKE_BUILD_TYPE=Release)
if(NOT EXISTS "${folder}/CMakeCache.txt")
  memreel_find_clang()
  if(MEMREEL_C_COMPILER AND MEMREEL_CXX_COMPILER)
    list(APPEND arguments "-DCMAKE_C_COMPILER=${MEMREEL_C_COMPILER}" "-DCMAKE_CXX_COMPILER=${MEMREEL_CXX_COMPILER}")
  endif()
  if(CMAKE_GENERATOR MATCHES "^Ninja")
    list(APPEND arguments -G Ninja)
  else()
    list(APPEND arguments -G "Unix Makefiles")
  endif()
endif()
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env --unset=CFLAGS --unset=CXXFLAGS --unset=LDFLAGS --unset=CMAKE_TOOLCHAIN_FILE
          ${CMAKE_COMMAND} -S "${CMAKE_CURRENT_SOURCE_DIR}" -B "${folder}" --no-warn-unused-cli ${arguments}
          "-DMEMREEL_LLVM_VERSIONS=${MEMREEL_LLVM_VERSIONS}" "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}"
          "-DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}"
          "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}" ${MEMREEL_CMAKE_ARGS}
  OUTPUT_QUIET ERROR_VARIABLE complaint RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "memreel cannot be configured. `${CMAKE_CURRENT_SOURCE_DIR}/scripts/install-packages build` "
                      "installs what it needs.\n${complaint}")
endif()
include("${folder}/lib/cmake/memreel/memreel-config.cmake")

# Adds a target that builds GOALS, which make FILES, for the sake of the imported targets FOR. Each of these waits for
# the one before, as two builds cannot share a folder.
function(memreel_add_stage name)
  cmake_parse_arguments(PARSE_ARGV 1 stage "" AFTER "GOALS;FILES;FOR")
  add_custom_target(${name} BYPRODUCTS ${stage_FILES} USES_TERMINAL VERBATIM
                    COMMAND ${CMAKE_COMMAND} --build "${folder}" --target ${stage_GOALS})
  if(stage_AFTER)
    add_dependencies(${name} ${stage_AFTER})
  endif()
  foreach(user IN LISTS stage_FOR)
    add_dependencies(${user} ${name})
  endforeach()
endfunction()

list(TRANSFORM memreel_LLVM_VERSIONS PREPEND memreel-guard- OUTPUT_VARIABLE guards)
list(TRANSFORM memreel_LLVM_VERSIONS REPLACE "(.+)" "${folder}/lib/libmemreel-guard-\\1.a" OUTPUT_VARIABLE archives)
list(TRANSFORM memreel_LLVM_VERSIONS PREPEND memreel::guard- OUTPUT_VARIABLE users)
memreel_add_stage(memreel-build-guard GOALS ${guards} FILES ${archives} FOR ${users})
memreel_add_stage(memreel-build-reader AFTER memreel-build-guard GOALS memreel-names
                  FILES "${folder}/lib/libmemreel-names.a" "${folder}/lib/libmemreel-reader.a"
                        "${folder}/lib/libmemreel-format.a" "${folder}/lib/libmemreel-support.a" FOR memreel::reader)

set(tools tracing-tools runtime-${CMAKE_SYSTEM_PROCESSOR})
foreach(version IN LISTS memreel_LLVM_VERSIONS)
  if("${CMAKE_C_COMPILER_ID}-${CMAKE_C_COMPILER_VERSION};${CMAKE_CXX_COMPILER_ID}-${CMAKE_CXX_COMPILER_VERSION}"
     MATCHES "Clang-${version}\\.")
    list(APPEND tools tracer-${version} guard-${version})
  endif()
endforeach()
get_target_property(runtime memreel::runtime IMPORTED_LOCATION)
memreel_add_stage(memreel-build-tools AFTER memreel-build-reader GOALS ${tools} FILES "${runtime}"
                  FOR memreel::memreel memreel::cc memreel::c++ memreel::runtime)
