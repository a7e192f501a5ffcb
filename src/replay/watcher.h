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

} // namespace memreel::replay
