# What is installed beside the programs and libraries: headers, the CMake package, manuals and completion.

include(CMakePackageConfigHelpers)

install(DIRECTORY include/memreel DESTINATION include)

set(package_dir ${PROJECT_BINARY_DIR}/lib/cmake/memreel)
configure_file(cmake/package/memreel-config.cmake.in ${package_dir}/memreel-config.cmake @ONLY)
configure_file(cmake/package/memreel-instrument.cmake ${package_dir} COPYONLY)
configure_file(cmake/package/memreel-targets.cmake ${package_dir} COPYONLY)
write_basic_package_version_file(${package_dir}/memreel-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${package_dir} DESTINATION lib/cmake)

install(FILES README.md LICENSE packaging/copyright DESTINATION share/doc/memreel)
install(DIRECTORY docs examples DESTINATION share/doc/memreel USE_SOURCE_PERMISSIONS
        REGEX "/(build|target|__pycache__|[^/]*\\.reel)$" EXCLUDE)

# Man pages and completion are made from what the programs say to --help, so they cannot fall behind.
find_program(MEMREEL_PYTHON python3 HINTS /usr/bin)
if(NOT MEMREEL_PYTHON OR CMAKE_CROSSCOMPILING)
  message(STATUS "Leaving out man pages and completion: they need python3, and programs that run here")
  return()
endif()
file(GLOB generators CONFIGURE_DEPENDS packaging/*.py)
add_custom_command(
  OUTPUT ${PROJECT_BINARY_DIR}/share/man/man1/memreel.1.gz
  COMMAND ${MEMREEL_PYTHON} -B ${PROJECT_SOURCE_DIR}/packaging/describe.py ${PROJECT_BINARY_DIR}
  DEPENDS memreel memreel-cc memreel-c++ memreel-guard ${generators}
  COMMENT "Writing man pages and completion"
  VERBATIM)
add_custom_target(manuals ALL DEPENDS ${PROJECT_BINARY_DIR}/share/man/man1/memreel.1.gz)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share DESTINATION .)
