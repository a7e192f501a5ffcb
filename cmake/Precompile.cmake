# Headers take most of the time to compile a typical file, so the larger targets parse them once: the libraries' that
# all of them use, and the project's own that a third of a target's files include.

function(memreel_precompile target)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/ REGEX "^[^<]")
  target_precompile_headers(${target} PRIVATE <algorithm> <atomic> <cmath> <deque> <fmt/format.h> <functional> <map>
                            <memory> <mutex> <optional> <set> <span> <string> <unordered_map> <vector> ${ARGN})
endfunction()

memreel_precompile(memreel-record)
memreel_precompile(memreel-reader replay/contents.h)
memreel_precompile(memreel-names names/names.h)
memreel_precompile(memreel-checker checker/checked_stack.h checker/reporter.h)
memreel_precompile(memreel-query names/names.h scan/scan.h query/memory/memory_index.h)
memreel_precompile(memreel-errors errors/moments.h scan/walker.h)
memreel_precompile(memreel-debugger debugger/expressions/expression.h scan/scan.h)
memreel_precompile(memreel-debugger-commands debugger/session/session.h)
memreel_precompile(memreel-output output/json.h output/text.h scan/walker.h)
memreel_precompile(memreel-analysis output/json.h analysis/run.h analysis/wording.h)
memreel_precompile(memreel-export export/record_formats.h)
memreel_precompile(memreel <filesystem> output/json.h output/text.h cli/commands.h cli/console.h cli/reading.h)
memreel_precompile(guard-host <filesystem> <nlohmann/json.hpp>)
memreel_precompile(memreel-guard <filesystem> <nlohmann/json.hpp>)
