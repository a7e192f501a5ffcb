// What the memory checker tells its user. `errors` puts all of it into words, while `crash` and `origin` keep what lies
// on their trail.
//
// The checker waits during each call, so `process` is as it was at the error.
#pragma once

#include "checker/checked_process.h"
#include "replay/core.h"

namespace memreel::checker {

/// Where a thread stands as it goes wrong.
struct Culprit {
  Position position;
  const SourceLocation *location = nullptr;
  const CallPath *path = nullptr;
  std::string_view callee{}; // the library function that does it, if any
  std::string_view doubt{};
};

struct BadAccess {
  uint64_t address = 0;
  uint64_t size = 0; // zero if the pointer was only passed to a call, in which the thread crashed
  bool isWrite = false;
};

/// The blocks of one site that nothing reaches.
struct Leak {
  scan::Block block;
  PackedPosition born;
  PackedPosition lost;
  uint64_t indirectBlocks = 0; // that only this one leads to
  uint64_t indirectBytes = 0;
};

class Reporter {
public:
  virtual ~Reporter() = default;

  /// The pointer's object is live, and the access leaves it.
  virtual void overflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access,
                        const TrackedObject &object) = 0;
  /// The access stays within its object, but leaves the array of `bytes` at `field`.
  virtual void fieldOverflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag,
                             uint64_t field, uint64_t bytes) = 0;
  /// `tag` is zero if the pointer's provenance is lost.
  virtual void useAfterFree(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag) = 0;
  /// The variable's function has returned, or its scope has ended.
  virtual void useAfterReturn(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag) = 0;
  /// `use` has the uninitialised value as "{}": "branches on {}".
  virtual void uninitialized(CheckedProcess &process, const Culprit &culprit, std::string_view use, Tag origin) = 0;
  virtual void doubleFree(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag) = 0;
  virtual void invalidFree(CheckedProcess &, const Culprit &, uint64_t /*address*/, Tag) {}
  virtual void mismatchedFree(const Culprit &, const TrackedObject &, format::HeapFamily /*releasedBy*/) {}
  virtual void leak(uint32_t /*process*/, const Leak &, std::string_view /*doubt*/) {}

  /// A sentence that says what could not be judged, and why.
  virtual void addGap(std::string sentence) = 0;
  /// What has been reported of the epoch since its last checkpoint may not have happened.
  virtual void noteFailure(const replay::EpochFailure &) {}
};

} // namespace memreel::checker
