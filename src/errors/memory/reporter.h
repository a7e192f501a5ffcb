// Puts the memory checker's findings into words, with the names of the objects and the moments that explain them.
#pragma once

#include "errors/error.h"
#include "errors/memory/checked_process.h"

namespace memreel::errors {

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
  uint64_t size = 0;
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
  Reporter(const names::Names &names, Collector &collector) : names_(names), collector_(collector) {}

  /// The pointer's object is live, and the access leaves it.
  void overflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, const TrackedObject &object);
  /// The access stays within its object, but leaves the array of `bytes` at `field`.
  void fieldOverflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag, uint64_t field,
                     uint64_t bytes);
  /// `tag` is zero if the pointer's provenance is lost.
  void useAfterFree(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag);
  /// The variable's function has returned, or its scope has ended.
  void useAfterReturn(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag);
  /// `use` has the uninitialised value as "{}": "branches on {}".
  void uninitialized(CheckedProcess &process, const Culprit &culprit, std::string_view use, Tag origin);

  void doubleFree(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag);
  void invalidFree(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag);
  void mismatchedFree(const Culprit &culprit, const TrackedObject &object, format::HeapFamily releasedBy);
  void leak(uint32_t process, const Leak &leak, std::string_view doubt);

  /// What a live object is, as far as the trace's symbols say.
  std::optional<names::Object> describe(CheckedProcess &process, const TrackedObject &object) const;

private:
  template <class Describe>
  void report(Kind kind, const Culprit &culprit, const void *other, const Describe &describe);
  std::string nameOf(CheckedProcess &process, const TrackedObject &object) const;
  std::string nameOf(const StackVariable *variable) const;
  Related birthOf(CheckedProcess &process, const TrackedObject &object) const;
  void addWhatWasHit(CheckedProcess &process, const Culprit &culprit, uint64_t address, Finding &finding) const;
  /// Adds the allocation and release of the block that a pointer was made from, and returns a phrase for it.
  std::string addLifeOfBlock(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag,
                             Finding &finding) const;

  const names::Names &names_;
  Collector &collector_;
};

} // namespace memreel::errors
