// When a stream starts afresh, and the checkpoints that go with that.
#pragma once

#include "runtime/core/thread.h"

namespace memreel::runtime {

/// Called when progress has reached `pollAt`, where the caller can log its live values. Ends and begins epochs as
/// their size and pausing demand. Returns true if one began, so that the reader knows no frame.
bool pollEpoch(Thread &thread);

void logFloatModeChange(Thread &thread);

/// For a thread that has most likely run its last traced code: logs a checkpoint over all that it did.
void settleThread(Thread &thread);

} // namespace memreel::runtime
