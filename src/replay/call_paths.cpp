#include "replay/call_paths.h"

namespace memreel::replay {

const CallPath &CallPaths::root() {
  static constexpr CallPath kRoot;
  return kRoot;
}

const CallPath &CallPaths::extend(const CallPath &caller, const SourceLocation &call) {
  const std::lock_guard lock(mutex_);
  const CallPath *&path = steps_[{&caller, &call}];
  // Unfolded, recursion would have a path for nearly every call that it makes.
  for (const CallPath *outer = &caller; outer && !path; outer = outer->caller)
    if (outer->call == &call)
      path = outer;
  if (!path)
    path = &paths_.emplace_back(CallPath{&call, &caller, static_cast<uint32_t>(paths_.size() + 1)});
  return *path;
}

} // namespace memreel::replay
