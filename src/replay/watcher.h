// Sees a replay operation by operation, which compiled code cannot show.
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
class OrderedWatcher : public Watcher {
public:
  virtual void beginsEpoch(const Machine &machine) = 0;
  virtual void endsEpoch() = 0;
  virtual void takesStamp(uint64_t stamp) = 0;
  /// What is entered next has no traced caller, whatever the stream was in.
  virtual void losesCallers() = 0;
  /// Takes the place of compiled code: runs operations from `first` on, but no tick at or past `core.limit`, and
  /// returns the next one. They are not shown to `before` or `after`, and a tick leaves no record.
  virtual const Op *runAhead(Core &core, const Op &first) = 0;
};

} // namespace memreel::replay
