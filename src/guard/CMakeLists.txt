# For each LLVM version N: the library memreel-guard-N for JITs and the plugin guard-N.
foreach(version IN LISTS MEMREEL_FOUND_LLVM_VERSIONS)
  add_library(memreel-guard-${version} STATIC doubled_registers.cpp install.cpp sink_hook.cpp)
  target_include_directories(memreel-guard-${version} INTERFACE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(memreel-guard-${version} PRIVATE llvm-${version}-headers)

  add_library(guard-passes-${version} OBJECT double_to_shift.cpp guard_addresses.cpp)
  target_link_libraries(guard-passes-${version} PRIVATE llvm-${version}-headers)

  add_library(guard-${version} MODULE plugin.cpp)
  target_compile_definitions(guard-${version} PRIVATE MEMREEL_VERSION="${PROJECT_VERSION}")
  target_link_libraries(guard-${version} PRIVATE memreel-guard-${version} guard-passes-${version} llvm-${version}-headers)
  # LLVM keeps a pointer to the hook, so the plugin must outlive a dlclose.
  target_link_options(guard-${version} PRIVATE LINKER:-z,nodelete)
  set_target_properties(guard-${version} PROPERTIES PREFIX "")

  install(TARGETS memreel-guard-${version} ARCHIVE DESTINATION lib)
  install(TARGETS guard-${version} LIBRARY DESTINATION ${MEMREEL_PARTS_DIR})
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/include/memreel/guard.h DESTINATION include/memreel)
