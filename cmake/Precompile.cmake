# Library headers take most of the time to compile a typical file, so the larger targets parse them once.

foreach(target IN ITEMS memreel-reader memreel-names memreel-checker memreel-query memreel-errors memreel-analysis
                        memreel-output memreel-record memreel guard-host memreel-guard)
  target_precompile_headers(${target} PRIVATE <algorithm> <atomic> <cmath> <deque> <fmt/format.h> <functional> <map>
                            <memory> <mutex> <optional> <span> <string> <unordered_map> <vector>)
endforeach()
foreach(target IN ITEMS memreel guard-host memreel-guard)
  target_precompile_headers(${target} PRIVATE <filesystem> <nlohmann/json.hpp>)
endforeach()
# This one also instantiates the JSON type.
foreach(target IN ITEMS memreel-output memreel-analysis memreel)
  target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src/output/json.h)
endforeach()
