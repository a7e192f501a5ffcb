find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(FILTER sources EXCLUDE REGEX /native/x86_64/)
endif()
add_library(memreel-reader STATIC ${sources})
target_link_libraries(memreel-reader PUBLIC memreel-format Threads::Threads)
target_include_directories(memreel-reader INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<INSTALL_INTERFACE:include>)
target_compile_features(memreel-reader PUBLIC cxx_std_20)
add_library(memreel::reader ALIAS memreel-reader)

set_target_properties(memreel-reader PROPERTIES EXPORT_NAME reader)
set_target_properties(memreel-format PROPERTIES EXPORT_NAME format)
install(TARGETS memreel-reader memreel-format EXPORT memreel-targets ARCHIVE DESTINATION lib)
install(FILES ${PROJECT_SOURCE_DIR}/include/memreel/trace.h DESTINATION include/memreel)
install(EXPORT memreel-targets NAMESPACE memreel:: DESTINATION lib/cmake/memreel)
install(FILES memreel-config.cmake DESTINATION lib/cmake/memreel)
target_precompile_headers(memreel-reader PRIVATE <algorithm> <atomic> <cmath> <deque> <fmt/format.h> <functional> <map>
                          <memory> <mutex> <optional> <span> <string> <unordered_map> <vector>)
