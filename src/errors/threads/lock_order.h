// The order in which a process takes its locks: a graph with an edge from each lock that a thread held to the one that
// it then waited for. A cycle is a deadlock that another schedule could reach, unless a common lock guards it.
#pragma once

#include "errors/error.h"
#include "errors/threads/held_locks.h"
#include "names/names.h"

#include <map>
#include <set>

namespace memreel::errors {

class LockOrder {
public:
  /// `isStuck` says that the thread never got the lock.
  void acquire(uint32_t thread, std::span<const HeldLock> held, const HeldLock &lock, bool isStuck = false);
  /// A lock that is later made in these bytes is another one.
  void forget(uint64_t address, uint64_t size) {
    if (!ids_.empty())
      forgetKnown(address, size);
  }
  void reportCycles(const names::Names &names, uint32_t process, Collector &collector) const;

private:
  using LockId = uint64_t;

  /// All the times that one lock was taken under another, with the one that is likeliest to deadlock as their example.
  struct Edge {
    LockId from = 0;
    LockId to = 0;
    HeldLock held;
    HeldLock taken;
    uint32_t thread = 0;
    uint64_t serial = 0; // rises with the time of the example
    bool hasManyThreads = false;
    bool isStuck = false;
    std::vector<uint64_t> guards{}; // the addresses of the other locks that were held exclusively each time
  };
  using Cycle = std::vector<const Edge *>;

  struct Node {
    std::map<LockId, Edge> out;
    std::set<LockId> in;
  };

  LockId idOf(uint64_t address);
  void forgetKnown(uint64_t address, uint64_t size);
  std::map<LockId, LockId> findComponents() const;
  Cycle findCycle(const Edge &first, const std::map<LockId, LockId> &components, uint64_t &stepsLeft) const;
  static bool canFollow(const Edge &edge, const Edge &next);
  static void report(Cycle cycle, const names::Names &names, uint32_t process, Collector &collector);

  std::map<uint64_t, LockId> ids_; // by address, of the live locks that have an edge
  std::map<LockId, Node> nodes_;
  uint64_t serial_ = 0;
};

} // namespace memreel::errors
