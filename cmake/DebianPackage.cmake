# `cmake --build build --target package` makes build/memreel_VERSION_ARCH.deb.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The memreel project" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "records every load and store of a program")
set(CPACK_PACKAGE_DESCRIPTION
    "memreel builds C, C++ and Rust programs so that each memory access can be
recorded, with its value, thread and source line. From the trace it tells who
wrote a value, simulates caches, and exports to other tools. It also guards
LLVM IR against an AArch64 code generation bug.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

set(newest ${MEMREEL_NEWEST_LLVM_VERSION})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${newest}, lld-${newest}")
# Programs that use the reader link the first four, and memreel-guard reduces crashes with LLVM's tools.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfmt-dev, liblz4-dev, libxxhash-dev, libzstd-dev, llvm-${newest}")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake")
foreach(version IN LISTS MEMREEL_FOUND_LLVM_VERSIONS)
  if(NOT version EQUAL newest)
    string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", clang-${version}, lld-${version}")
  endif()
endforeach()

set(CPACK_MEMREEL_BUILD ${PROJECT_BINARY_DIR})
set(CPACK_MEMREEL_PROCESSOR ${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/DebianDependencies.cmake)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
include(CPack)
