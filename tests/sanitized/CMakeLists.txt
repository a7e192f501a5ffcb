# Two more builds of `memreel`, one with ASan and UBSan and one with TSan, and the reading commands under each.
option(MEMREEL_SANITIZED_TESTS "Build memreel again with sanitizers, and test its reading commands" OFF)
if(NOT MEMREEL_SANITIZED_TESTS)
  return()
endif()

# Reading never runs these, so the ordinary build of them will do.
set(plain_libraries memreel-toolchain memreel-compiler memreel-record)

# Collects the sources of `memreel` and of the project's libraries under it, and whatever else those link.
set(queue memreel)
set(sources "")
set(libraries "")
set(seen "")
while(queue)
  list(POP_FRONT queue target)
  if(target IN_LIST seen)
    continue()
  endif()
  list(APPEND seen ${target})
  if(target IN_LIST plain_libraries OR NOT target MATCHES "^memreel")
    list(APPEND libraries ${target})
    continue()
  endif()
  get_target_property(own_sources ${target} SOURCES)
  list(FILTER own_sources INCLUDE REGEX "\\.cpp$")
  list(APPEND sources ${own_sources})
  get_target_property(links ${target} LINK_LIBRARIES)
  list(FILTER links EXCLUDE REGEX "^::@")
  list(APPEND queue ${links})
endwhile()
# It is only data, made by the build.
list(FILTER sources EXCLUDE REGEX "/src/report/page\\.cpp$")

find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

function(memreel_add_sanitized name sanitizers)
  add_executable(memreel-${name} ${ARGN})
  set_target_properties(memreel-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                                   EXPORT_COMPILE_COMMANDS OFF) # or each source would be linted again
  memreel_precompile(memreel-${name} <filesystem> output/json.h output/text.h names/names.h scan/scan.h analysis/run.h
                     query/memory/memory_index.h)
  target_compile_definitions(memreel-${name} PRIVATE MEMREEL_VERSION="${PROJECT_VERSION}")
  # Optimising would take longer than the tests run. The `function` check looks for a signature in front of each
  # function that is called, which generated code does not have.
  target_compile_options(memreel-${name} PRIVATE -O0 -gline-tables-only -UNDEBUG -fsanitize=${sanitizers}
                                                 -fno-sanitize-recover=all -fno-sanitize=function)
  target_link_options(memreel-${name} PRIVATE -fsanitize=${sanitizers})
  target_link_libraries(memreel-${name} PRIVATE ${libraries} memreel-report)
  memreel_add_pytest(sanitized-${name} --sanitized=${CMAKE_CURRENT_BINARY_DIR}/memreel-${name})
endfunction()

memreel_add_sanitized(tsan thread ${sources})

# The fuzzers' library has a part of the sources, with the same sanitizers.
get_target_property(shared_sources sanitized-reader SOURCES)
list(REMOVE_ITEM sources ${shared_sources})
memreel_add_sanitized(asan address,undefined ${sources})
target_sources(memreel-asan PRIVATE "$<FILTER:$<TARGET_OBJECTS:sanitized-reader>,INCLUDE,\\.o$>")
add_dependencies(memreel-asan sanitized-reader)
target_compile_options(memreel-asan PRIVATE -D_GLIBCXX_ASSERTIONS -fsanitize-address-outline-instrumentation)
