find_program(MEMREEL_LIT NAMES lit-22 lit REQUIRED)

foreach(version IN LISTS MEMREEL_FOUND_LLVM_VERSIONS)
  if(TARGET tracer-${version})
    add_test(NAME log-mode-${version}
             COMMAND ${MEMREEL_LIT} -v -j1 --show-unsupported ${CMAKE_CURRENT_SOURCE_DIR} -Dversion=${version}
                     -Dbuild=${PROJECT_BINARY_DIR} -Dtools=${MEMREEL_LLVM_${version}_BINDIR}
                     -Dchecker=${MEMREEL_LLVM_${MEMREEL_NEWEST_LLVM_VERSION}_BINDIR})
  endif()
endforeach()
