// Finds a trace's functions the ways that logs and recipes refer to them.
#pragma once

#include "replay/module.h"
#include "replay/trace_file.h"

namespace memreel::replay {

class Catalog {
public:
  explicit Catalog(const TraceIndex &index);

  // These give null if there is none. A forked process also has the functions of its ancestors.
  const FunctionEntry *byId(uint32_t id) const;
  const FunctionEntry *byToken(uint32_t process, uint64_t token) const;
  const FunctionEntry *byIndex(uint32_t process, uint32_t module, uint32_t index) const;

  const Module &module(uint32_t id) const;
  /// Where a frame stood, or null if the function or the point is unknown.
  const SourceLocation *locate(uint32_t function, uint32_t point) const;
  std::vector<UntracedCode> untracedCode() const;
  /// Above the id of every site so far.
  uint32_t siteCount() const { return siteCount_; }

private:
  using Table = std::unordered_map<uint64_t, const FunctionEntry *>;
  struct ProcessFunctions {
    uint32_t forkedFrom = 0;
    Table byToken;
    Table byIndex;
  };

  const FunctionEntry *inherited(uint32_t process, Table ProcessFunctions::*table, uint64_t key) const;

  const TraceIndex &index_;
  std::unordered_map<uint32_t, ProcessFunctions> processes_;
  mutable std::atomic<uint32_t> siteCount_ = 1; // zero is the id of notices and of the idle site
  mutable std::mutex mutex_;
  mutable std::unordered_map<const void *, std::unique_ptr<Module>> modules_; // by their bytes, which modules share
};

} // namespace memreel::replay
