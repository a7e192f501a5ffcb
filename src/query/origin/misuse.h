// Judges an access by what its pointer was made from: was that still there, and did the access stay within it?
#pragma once

#include "names/names.h"
#include "query/origin/provenance.h"

namespace memreel::query {

class MisuseFinder {
public:
  MisuseFinder(BackwardSlicer &slicer, const names::Names &names) : slicer_(slicer), names_(names) {}

  /// `input` of `step` is the pointer, and `victim` is the part of the access that is of interest. For a call, only
  /// the pointer is judged.
  void inspect(const StepRef &step, uint32_t input, const names::Place &victim);
  /// Looks for a copy or fill, shortly before `end`, that ran out of the object that it began in.
  void inspectLastRanges(const StepRef &end);

  const std::vector<Misuse> &found() const { return found_; }
  bool checkedAll() const { return checkedAll_; }

private:
  std::optional<names::Object> objectAtRoot(const Provenance &provenance, const names::Place &victim);
  std::optional<names::Object> asReleased(const names::Object &block, uint32_t process, Position at) const;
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
