# cpack runs this to add the packages of the shared libraries in use. Its own scan would also take in the runtime of
# the other architecture.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
find_program(shlibdeps dpkg-shlibdeps)
if(NOT shlibdeps)
  message(FATAL_ERROR "The package's dependencies come from dpkg-shlibdeps; install dpkg-dev")
endif()

set(parts "${CPACK_MEMREEL_BUILD}/lib/memreel")
file(GLOB binaries "${CPACK_MEMREEL_BUILD}/bin/memreel" "${CPACK_MEMREEL_BUILD}/bin/memreel-c[c+]*"
     "${CPACK_MEMREEL_BUILD}/bin/memreel-guard" "${parts}/*.so" "${parts}/guard-worker-*" "${parts}/rust-wrapper"
     "${parts}/${CPACK_MEMREEL_PROCESSOR}/*.so")
set(scratch "${CPACK_MEMREEL_BUILD}/CMakeFiles/shlibdeps")
file(WRITE "${scratch}/debian/control" "")
# An LLVM that no package holds is found where it was at the time of the build.
execute_process(COMMAND ${shlibdeps} -O --warnings=0 --ignore-missing-info ${binaries} WORKING_DIRECTORY "${scratch}"
                OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_VARIABLE complaint RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "Build all of memreel first.\n${complaint}")
endif()
string(REPLACE "shlibs:Depends=" "" found "${found}")
string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${found}")
