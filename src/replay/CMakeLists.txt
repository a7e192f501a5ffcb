find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(FILTER sources EXCLUDE REGEX /native/x86_64/)
endif()
add_library(memreel-reader STATIC ${sources})
target_link_libraries(memreel-reader PUBLIC memreel-format Threads::Threads)
install(TARGETS memreel-reader memreel-format ARCHIVE DESTINATION lib)
