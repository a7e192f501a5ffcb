# For code that only waits for LLVM and other programs, where optimising buys nothing but a longer build.
set(build_quickly $<$<CONFIG:Release>:-O0>)
set_source_files_properties(worker/backend.cpp worker/main.cpp worker/module_file.cpp
                            PROPERTIES COMPILE_OPTIONS ${build_quickly})

# For each LLVM version N: the library memreel-guard-N for JITs, the plugin guard-N, and guard-worker-N, which
# does memreel-guard's work on IR.
foreach(version IN LISTS MEMREEL_FOUND_LLVM_VERSIONS)
  add_library(memreel-guard-${version} STATIC doubled_registers.cpp install.cpp sink_hook.cpp)
  target_include_directories(memreel-guard-${version} INTERFACE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(memreel-guard-${version} PRIVATE llvm-${version}-headers)

  add_library(guard-passes-${version} OBJECT double_to_shift.cpp guard_addresses.cpp)
  target_link_libraries(guard-passes-${version} PRIVATE llvm-${version}-headers)

  # With a reference that it cannot resolve, another version of LLVM would fail to load the plugin, and llc would go on
  # without it. With weak references the plugin always loads, and version_check.cpp can stop the host.
  add_library(guard-plugin-${version} STATIC plugin.cpp $<TARGET_OBJECTS:memreel-guard-${version}>
                                             $<TARGET_OBJECTS:guard-passes-${version}>)
  target_compile_definitions(guard-plugin-${version} PRIVATE MEMREEL_VERSION="${PROJECT_VERSION}")
  target_link_libraries(guard-plugin-${version} PRIVATE llvm-${version}-headers)
  add_custom_command(TARGET guard-plugin-${version} POST_BUILD VERBATIM
                     COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=*llvm* --weaken-symbol=LLVM*
                             $<TARGET_FILE:guard-plugin-${version}>)

  add_library(guard-${version} MODULE version_check.cpp)
  target_link_libraries(guard-${version} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,guard-plugin-${version}>
                                                 llvm-${version}-headers)
  # LLVM keeps a pointer to the hook, so the plugin must outlive a dlclose.
  target_link_options(guard-${version} PRIVATE LINKER:-z,nodelete)
  set_target_properties(guard-${version} PROPERTIES PREFIX "")

  add_executable(guard-worker-${version} worker/backend.cpp worker/main.cpp worker/module_file.cpp worker/respell.cpp)
  target_link_libraries(guard-worker-${version} PRIVATE memreel-guard-${version} guard-passes-${version}
                        llvm-${version}-library)
  set_target_properties(guard-worker-${version} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
                        INSTALL_RPATH_USE_LINK_PATH ON)

  install(TARGETS guard-worker-${version} RUNTIME DESTINATION ${MEMREEL_PARTS_DIR})
  install(TARGETS memreel-guard-${version} ARCHIVE DESTINATION lib)
  install(TARGETS guard-${version} LIBRARY DESTINATION ${MEMREEL_PARTS_DIR})
endforeach()

# What memreel-guard does by running other programs. It does not link LLVM.
find_package(nlohmann_json REQUIRED)
file(GLOB host_sources CONFIGURE_DEPENDS commands/*.cpp host/*.cpp triage/*.cpp)
add_library(guard-host STATIC ${host_sources})
list(JOIN MEMREEL_FOUND_LLVM_VERSIONS "," versions)
target_compile_definitions(guard-host PRIVATE MEMREEL_LLVM_VERSIONS=${versions})
target_compile_options(guard-host PUBLIC ${build_quickly})
target_link_libraries(guard-host PUBLIC memreel-support nlohmann_json::nlohmann_json)

find_package(CLI11 REQUIRED)
add_executable(memreel-guard ${PROJECT_SOURCE_DIR}/src/cli/guard/main.cpp)
target_compile_definitions(memreel-guard PRIVATE MEMREEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(memreel-guard PRIVATE guard-host CLI11::CLI11)
foreach(version IN LISTS MEMREEL_FOUND_LLVM_VERSIONS)
  add_dependencies(memreel-guard guard-${version} guard-worker-${version})
endforeach()
install(TARGETS memreel-guard RUNTIME DESTINATION bin)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/guard-jit ${PROJECT_BINARY_DIR}/examples/guard-jit)
