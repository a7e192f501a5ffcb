// Judges an access by what its pointer was made from: was that still there, and did the access stay within it?
#pragma once

#include "names/names.h"
#include "query/origin/provenance.h"
#include "scan/heap_timeline.h"

namespace memreel::query {

class MisuseFinder {
public:
  MisuseFinder(BackwardSlicer &slicer, const names::Names &names) : slicer_(slicer), names_(names) {}

  /// `input` of `step` is the pointer, and `victim` is the part of the access that is of interest. For a call, only
  /// the pointer is judged.
  void inspect(const StepRef &step, uint32_t input, const names::Place &victim);
  /// `read` is the load or copy that took the bytes of `unset`, which nothing had written.
  void addUninitialised(const StepRef &read, const names::Place &unset);

  const std::vector<Misuse> &found() const { return found_; }
  bool checkedAll() const { return checkedAll_; }

private:
  std::optional<names::Object> objectAtRoot(const Provenance &provenance, const names::Place &victim);
  std::optional<scan::BlockLife> lifeOf(const names::Object &block, uint32_t process, Position until) const;
  bool isAllocatorsCopy(const StepRef &step, uint32_t process) const;
  std::optional<names::Object> asReleased(const names::Object &block, uint32_t process, Position at) const;
  std::optional<names::Object> asReturned(const names::Object &variable, const StepRef &root, Position at) const;
  std::optional<names::Place> arrayLeft(const StepRef &step, const Provenance &provenance, const Misuse &access) const;
  CallStack stackOfEvent(std::optional<Position> position);
  void add(Misuse misuse, MisuseKind kind, names::Place own);

  BackwardSlicer &slicer_;
  const names::Names &names_;
  std::vector<Misuse> found_;
  uint64_t effortSpent_ = 0;
  bool checkedAll_ = true;
};

/// Named as itself, also if it has only one field.
names::Place wholeOf(const names::Object &object);
bool isSameInstance(const names::Object &one, const names::Object &other);

} // namespace memreel::query
