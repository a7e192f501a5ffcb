// Sees a replay operation by operation.
#pragma once

#include "replay/core.h"

namespace memreel::replay {

/// `registers` are those of the function in question, and are valid during the call.
class Watcher {
public:
  virtual ~Watcher() = default;

  /// A range comes once for each of its ticks, or once if it is empty.
  virtual void before(const Op &op, const uint64_t *registers, uint64_t piece) = 0;
  /// The operation has set its result. For a Call, that is when control is back.
  virtual void after(const Op & /*op*/, const uint64_t * /*registers*/) {}
  /// A function starts with its parameters, or goes on at `resumed` with its live values.
  virtual void enters(const Function & /*function*/, const uint64_t * /*registers*/,
                      const format::Point * /*resumed*/) {}
  /// The epoch ends where this operation was next, or was the one that faulted.
  virtual void stopsAt(const Op & /*op*/, const uint64_t * /*registers*/) {}
};

/// A watcher of whole epochs, which may share state with those of other streams. The machine ends a batch at each
/// stamp, so under a scan::Reader such watchers see the operations of all streams in the trace's order.
///
/// Compiled code calls it too, wherever it has no Shortcuts, but leaves out `after` for operations that take no tick.
class OrderedWatcher : public Watcher {
public:
  virtual void beginsEpoch(const Machine &machine) = 0;
  virtual void endsEpoch() = 0;
  virtual void takesStamp(uint64_t stamp) = 0;
  /// What is entered next has no traced caller, whatever the stream was in.
  virtual void losesCallers() = 0;
  // Compiled code calls these two in place of `before` and `enters`, and of `before` and `after`, where both functions
  // are traced. If one returns false it has done nothing, and gets those calls after all.
  virtual bool callsQuickly(const Op &call, const Function &callee) = 0;
  virtual bool returnsQuickly(const Op &op, const Op &call) = 0;
  /// Compiled code is about to run or to go on, so the watcher sets the Core::watcherWords that its Shortcuts read.
  virtual void prepareShortcuts(Core &core) = 0;
};

} // namespace memreel::replay
