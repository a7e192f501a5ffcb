#include "export/call_graph.h"

#include <algorithm>
#include <set>

namespace memreel::exporting {
namespace {

using Entry = decltype(CallGraph::functions)::value_type;

/// Spares comparing names for each step of each path.
class Builder {
public:
  explicit Builder(CallGraph &graph) : graph_(graph) {}

  Entry &function(const SourceLocation &location) {
    Entry *&entry = functions_[&location];
    if (!entry) {
      const SourceLocation &outer = outermost(location);
      entry = &*graph_.functions.try_emplace({fullPath(outer), outer.function}).first;
      if (uint32_t &first = entry->second.firstLine; outer.line != 0)
        first = first == 0 ? outer.line : std::min(first, outer.line);
    }
    return *entry;
  }

  CallGraph::Line &line(const SourceLocation &location) {
    CallGraph::Line *&found = lines_[&location];
    if (!found)
      found = &function(location).second.lines[{fullPath(location), location.line}];
    return *found;
  }

  void addToCalls(const CallPath &path, const Entry &innermost, const Costs &costs) {
    std::vector<const SourceLocation *> calls;
    std::vector<const Entry *> running = {&innermost};
    for (const CallPath *step = &path; step->call; step = step->caller) {
      calls.push_back(step->call);
      running.push_back(&function(*step->call));
    }
    for (size_t i = 0; i < calls.size(); ++i)
      if (std::find(running.begin() + i + 1, running.end(), running[i]) == running.end())
        line(*calls[i]).calls[running[i]->first].inclusive += costs;
  }

private:
  CallGraph &graph_;
  support::PointerMap<SourceLocation, Entry *> functions_;
  support::PointerMap<SourceLocation, CallGraph::Line *> lines_;
};

} // namespace

Costs &Costs::operator+=(const Costs &other) {
  for (size_t i = 0; i < size(); ++i)
    (*this)[i] += other[i];
  return *this;
}

std::string fullPath(const SourceLocation &location) {
  const bool isWhole = location.file.empty() || location.file.starts_with('/') || location.directory.empty();
  const std::string_view file = location.file.substr(!isWhole && location.file.starts_with("./") ? 2 : 0);
  return isWhole ? std::string(file) : (std::string(location.directory) += '/').append(file);
}

const SourceLocation &outermost(const SourceLocation &location) {
  const SourceLocation *outer = &location;
  while (outer->inlinedAt)
    outer = outer->inlinedAt;
  return *outer;
}

void CallTally::countCall(const CallPath &path, const SourceLocation &reached) {
  if (path.call)
    ++calls_[{path.call, &reached}];
}

void CallTally::add(const CallTally &other) {
  for (const auto &[key, costs] : other.costs_)
    costs_[key] += costs;
  for (const auto &[key, count] : other.calls_)
    calls_[key] += count;
}

CallGraph CallTally::graph(bool costlessCalls) const {
  CallGraph graph;
  Builder builder(graph);
  std::map<std::pair<const CallPath *, const Entry *>, Costs> activations;
  for (const auto &[key, costs] : costs_) {
    graph.total += costs;
    builder.line(*key.second).own += costs;
    activations[{key.first, &builder.function(*key.second)}] += costs;
  }
  for (const auto &[key, costs] : activations)
    builder.addToCalls(*key.first, *key.second, costs);

  std::set<const Entry *> hasCost;
  for (const Entry &entry : graph.functions)
    hasCost.insert(&entry);
  for (const auto &[key, count] : calls_)
    if (const Entry &callee = builder.function(*key.second); costlessCalls || hasCost.contains(&callee))
      builder.line(*key.first).calls[callee.first].count += count;
  return graph;
}

} // namespace memreel::exporting
