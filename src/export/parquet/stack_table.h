// The calls that led to the accesses of an export: a row for each call, which points to that of its caller.
#pragma once

#include "memreel/trace.h"

#include <map>
#include <mutex>

namespace memreel::exporting {

/// Any thread may use it.
class StackTable {
public:
  static constexpr uint64_t kNoCaller = 0;

  /// The same in every shard. It adds the path and its callers to the table.
  uint64_t idOf(const CallPath &path);
  void write(const std::string &path) const;

private:
  struct Row {
    uint64_t caller;
    const SourceLocation *call;
  };
  uint64_t addCall(uint64_t caller, const SourceLocation &call);

  std::mutex mutex_;
  std::vector<uint64_t> ids_; // by the id of a path
  std::map<uint64_t, Row> rows_;
};

} // namespace memreel::exporting
