# The reader built for AArch64, and its tests under qemu.
option(MEMREEL_AARCH64_TESTS "Cross-build the reader for AArch64, and test it under qemu" OFF)
if(NOT MEMREEL_AARCH64_TESTS)
  return()
endif()

find_package(GTest REQUIRED)
find_path(MEMREEL_AARCH64_LIBRARIES libgtest.a REQUIRED NO_DEFAULT_PATH PATHS $ENV{XDG_CACHE_HOME} $ENV{HOME}/.cache
          PATH_SUFFIXES memreel/aarch64 DOC "Where scripts/install-aarch64-libraries has put them")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(access-digest access_digest.cpp)
target_link_libraries(access-digest PRIVATE memreel-reader)

set(sources "")
foreach(target IN ITEMS memreel-support memreel-format memreel-reader)
  get_target_property(own_sources ${target} SOURCES)
  list(APPEND sources ${own_sources})
endforeach()
list(FILTER sources EXCLUDE REGEX /native/x86_64/)
add_library(aarch64-reader STATIC ${sources})
get_target_property(headers memreel-reader PRECOMPILE_HEADERS)
target_precompile_headers(aarch64-reader PRIVATE ${headers})
target_compile_options(aarch64-reader PUBLIC --target=aarch64-linux-gnu -O1)
target_link_options(aarch64-reader PUBLIC --target=aarch64-linux-gnu -fuse-ld=lld)
target_link_directories(aarch64-reader PUBLIC ${MEMREEL_AARCH64_LIBRARIES}) # also where the programs find fmt
target_link_libraries(aarch64-reader PUBLIC :libfmt.so.9 :liblz4.a :libxxhash.a :libzstd.a)

add_executable(aarch64-access-digest access_digest.cpp)
target_link_libraries(aarch64-access-digest PRIVATE aarch64-reader)

add_executable(aarch64-replay-tests ../replay/endings_test.cpp ../replay/reading_test.cpp)
target_link_libraries(aarch64-replay-tests PRIVATE aarch64-reader :libgtest_main.a :libgtest.a)
target_compile_options(aarch64-replay-tests PRIVATE -O0)
target_compile_definitions(aarch64-replay-tests PRIVATE $<TARGET_PROPERTY:replay-tests,COMPILE_DEFINITIONS>)

# Or each source would be linted twice.
set_target_properties(aarch64-reader aarch64-access-digest aarch64-replay-tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# The loop that one test kills runs for a time, and so for more accesses than qemu can replay in minutes.
add_test(NAME aarch64-replay COMMAND qemu-aarch64 -L /usr/aarch64-linux-gnu $<TARGET_FILE:aarch64-replay-tests>
                                     --gtest_filter=-*KilledLoop*)
memreel_add_pytest(aarch64-same-accesses)
