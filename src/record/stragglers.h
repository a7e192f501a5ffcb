// Finds what the command has left running and has yet to log anything, such as a daemon just after its fork.
//
// Becoming a subreaper would be simpler, but programs could tell, by their parent's pid.
#pragma once

#include "record/shared_session.h"

#include <set>
#include <vector>

namespace memreel::record {

struct Stragglers {
  std::set<uint32_t> traced; // the pids that have the shared memory mapped
  bool mayStartMore = false; // there are others, such as a shell's background job that has yet to call exec
};

class StragglerSearch {
public:
  /// Must be made before the command starts.
  explicit StragglerSearch(const SharedSession &session);

  Stragglers find() const;

private:
  const SharedSession &session_;
  std::vector<uint32_t> earlierPids_;
};

} // namespace memreel::record
