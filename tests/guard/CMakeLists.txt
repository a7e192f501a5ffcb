foreach(suite IN ITEMS cases check fix generated plugin probe triage)
  memreel_add_pytest(guard-${suite} test_${suite}.py)
endforeach()

find_program(MEMREEL_LIT NAMES lit-${MEMREEL_NEWEST_LLVM_VERSION} lit)
foreach(version IN LISTS MEMREEL_FOUND_LLVM_VERSIONS)
  add_test(NAME guard-passes-${version}
           COMMAND ${MEMREEL_LIT} -v -Dtools=${MEMREEL_LLVM_${version}_BINDIR} -Dplugin=$<TARGET_FILE:guard-${version}>
                   -Dchecker=${MEMREEL_LLVM_${MEMREEL_NEWEST_LLVM_VERSION}_BINDIR}
                   -Doutput=${CMAKE_CURRENT_BINARY_DIR}/passes-${version} ${CMAKE_CURRENT_SOURCE_DIR}/passes)
endforeach()
