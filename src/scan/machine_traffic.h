// Where a processor's memory traffic differs from the accesses that a trace lists. Questions need the list as it is,
// while analyses and simulators must count what the machine does.
#pragma once

#include "format/limits.h"
#include "replay/core.h"

namespace memreel::scan {

/// `calloc` and `realloc` define the bytes of a large block by mapping pages, and touch none of them. Such a block
/// starts a page, or follows glibc's header there.
class UntouchedPages {
public:
  /// Ask for each piece of each range of one stream, in order.
  bool holds(const replay::ReplaySite &site, uint64_t address, uint64_t size) {
    if (!site.defines)
      return false;
    const bool startsMapping = size == format::kRangePieceBytes && address % kPageBytes <= kHeaderBytes;
    const bool writesTouchedCopy =
        lastSite_ && &site == lastSite_ + 1 && lastSite_->kind == SiteKind::Read && !isUntouched_;
    if (&site != lastSite_ || address != end_)
      isUntouched_ = startsMapping && !writesTouchedCopy;
    lastSite_ = &site;
    end_ = address + size;
    return isUntouched_;
  }

private:
  static constexpr uint64_t kPageBytes = 4096;
  static constexpr uint64_t kHeaderBytes = 16;

  const replay::ReplaySite *lastSite_ = nullptr;
  uint64_t end_ = 0;
  bool isUntouched_ = false;
};

/// Taking or releasing a lock writes its first word.
inline bool writesLock(format::Note note) { return note >= format::Note::Lock && note <= format::Note::Unlock; }
inline constexpr uint64_t kLockWordBytes = 4;

} // namespace memreel::scan
