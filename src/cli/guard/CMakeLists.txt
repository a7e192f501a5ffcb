find_package(CLI11 REQUIRED)

add_executable(memreel-guard check.cpp fix.cpp ir_input.cpp main.cpp probe.cpp triage.cpp)
target_compile_definitions(memreel-guard PRIVATE MEMREEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(memreel-guard PRIVATE guard-host CLI11::CLI11)
foreach(version IN LISTS MEMREEL_FOUND_LLVM_VERSIONS)
  add_dependencies(memreel-guard guard-${version} guard-worker-${version})
endforeach()
install(TARGETS memreel-guard RUNTIME DESTINATION bin)
