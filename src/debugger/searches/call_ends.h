// Where a call begins and ends, and what it returns.
#pragma once

#include "debugger/values/context.h"

namespace memreel::debugger {

struct CallEnd {
  Moment moment; // its return, or else the first operation after it was unwound
  bool hasReturned = false;
  CallResult result{};
};

/// Of the call that is open at that depth at `from`. Nothing if the stream ends first.
std::optional<CallEnd> findCallEnd(Debuggee &debuggee, Moment from, uint32_t depth);

/// Nothing for a function that returns void, or that has no debug information.
std::optional<Value> resultOf(const FunctionInfo &function, const CallResult &result);

} // namespace memreel::debugger
