// Gives each distinct call path of a trace one object.
#pragma once

#include "memreel/trace.h"

#include <deque>
#include <map>
#include <mutex>

namespace memreel::replay {

class CallPaths {
public:
  static const CallPath &root();
  /// Where `caller` leads by way of `call`.
  const CallPath &extend(const CallPath &caller, const SourceLocation &call);

private:
  std::mutex mutex_;
  std::deque<CallPath> paths_;
  std::map<std::pair<const CallPath *, const SourceLocation *>, const CallPath *> steps_;
};

} // namespace memreel::replay
