# libFuzzer targets under ASan and UBSan. The tests are short, seeded runs; for a long one:
#   tests/fuzz/run build replay -max_total_time=600

include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -fsanitize=fuzzer,address,undefined)
check_cxx_source_compiles("extern \"C\" int LLVMFuzzerTestOneInput(const unsigned char *, unsigned long) { return 0; }"
                          MEMREEL_HAS_LIBFUZZER)
if(NOT MEMREEL_HAS_LIBFUZZER)
  add_test(NAME fuzz COMMAND echo "skipped: fuzzing needs a build with clang, and libclang-rt")
  set_tests_properties(fuzz PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(unpack-trace unpack_trace.cpp)
target_link_libraries(unpack-trace PRIVATE memreel-reader)

get_target_property(format_sources memreel-format SOURCES)
get_target_property(reader_sources memreel-reader SOURCES)
get_target_property(names_sources memreel-names SOURCES)
get_target_property(libraries memreel-format LINK_LIBRARIES)
add_library(sanitized-reader STATIC ${format_sources} ${reader_sources} ${names_sources}
                                    ${PROJECT_SOURCE_DIR}/src/record/chunk_writer.cpp)
set_target_properties(sanitized-reader PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or each source would be linted twice
target_link_libraries(sanitized-reader PUBLIC ${libraries} tsl::robin_map)
get_target_property(common_headers memreel-reader PRECOMPILE_HEADERS)
target_precompile_headers(sanitized-reader PRIVATE ${common_headers})
# Optimising would take longer than the tests run.
target_compile_options(sanitized-reader PUBLIC -O0 -gline-tables-only -UNDEBUG -D_GLIBCXX_ASSERTIONS
                                               -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
# This check looks for a signature in front of each function that is called, which generated code does not have.
target_compile_options(sanitized-reader PUBLIC -fno-sanitize=function)
target_link_options(sanitized-reader PUBLIC -fsanitize=fuzzer,address,undefined)

foreach(name IN ITEMS file replay)
  add_executable(fuzz-${name} fuzz_${name}.cpp)
  target_link_libraries(fuzz-${name} PRIVATE sanitized-reader)
  add_test(NAME fuzz-${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${name} -seed=1 -runs=1500)
endforeach()
