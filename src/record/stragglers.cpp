#include "record/stragglers.h"

#include "record/proc_files.h"

#include <algorithm>

namespace memreel::record {
namespace {

constexpr int kMaxListings = 8;

} // namespace

StragglerSearch::StragglerSearch(const SharedSession &session) : session_(session), earlierPids_(listPids()) {}

Stragglers StragglerSearch::find() const {
  Stragglers found;
  std::set<uint32_t> seen;
  // A process that has begun to exit by the time it is looked at shows no session any more, and may have left a child
  // that the listing missed.
  bool listAgain = true;
  for (int listings = 0; listAgain && listings < kMaxListings; ++listings) {
    listAgain = false;
    for (uint32_t pid : listPids()) {
      if (std::ranges::binary_search(earlierPids_, pid) || !seen.insert(pid).second)
        continue;
      std::string environment = readProcFile(pid, "environ");
      if (readProcFile(pid, "maps").find(session_.name()) != std::string::npos) {
        found.traced.insert(pid);
        continue;
      }
      listAgain = true;
      if (environment.empty()) // as in the middle of exec
        found.mayStartMore |= !hasExited(pid) && getpgid(static_cast<pid_t>(pid)) == getpgrp();
      else
        found.mayStartMore |= environment.find(session_.environmentEntry()) != std::string::npos;
    }
  }
  return found;
}

} // namespace memreel::record
