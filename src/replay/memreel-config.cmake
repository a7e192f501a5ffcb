# find_package(memreel) defines memreel::reader.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/memreel-targets.cmake)
