// The profile format of Valgrind's Callgrind, which callgrind_annotate and KCachegrind read.
#pragma once

#include "query/call_graph.h"

namespace memreel::output {

struct CallgrindEvent {
  std::string_view name;
  std::string_view description;
};

/// `events` say what the first of the graph's costs count. Each of `notes` is "TOPIC: TEXT".
std::string callgrindProfile(const query::CallGraph &graph, std::span<const CallgrindEvent> events,
                             const std::vector<std::string> &command, const std::vector<std::string> &notes);

} // namespace memreel::output
