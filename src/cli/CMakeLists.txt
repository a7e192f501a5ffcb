find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(memreel ${sources})
target_link_libraries(memreel PRIVATE memreel-record memreel-output memreel-compiler guard-processes CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS MEMREEL_VERSION="${PROJECT_VERSION}")
install(TARGETS memreel RUNTIME DESTINATION bin)

# Each folder with a CMakeLists.txt adds its own programs.
file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(program IN LISTS programs)
  cmake_path(GET program PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
