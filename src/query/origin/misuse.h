// Asks the memory checker about the accesses on a trail, and about the writes that may have led to a crash.
//
// The checker replays the run from its start, so the questions are collected first, and `check` asks them all at once.
#pragma once

#include "names/names.h"
#include "query/origin/backward_slicer.h"
#include "query/origin/misuse_collector.h"

namespace memreel::query {

class MisuseFinder {
public:
  MisuseFinder(BackwardSlicer &slicer, const names::Names &names) : slicer_(slicer), names_(names) {}

  /// `input` of `step` is the pointer, and `victim` is the part of the access that is of interest. For a call, only
  /// the pointer is judged.
  void inspect(const StepRef &step, uint32_t input, const names::Place &victim);
  /// `read` is the load or copy that took the bytes of `unset`, which nothing had written. That counts if the checker
  /// finds an uninitialised value in use at the crash.
  void suspectUninitialised(const StepRef &read, const names::Place &unset);

  /// Returns the errors among those, each line and object once.
  std::vector<Misuse> check(std::optional<Position> crash = std::nullopt);
  /// After `check` with a crash: for each line that wrote outside its object or into a freed block, the latest such
  /// object and the first write to it. The latest come first.
  std::vector<Misuse> badWrites(const std::function<bool(const Misuse &)> &isWanted, size_t most);
  /// A sentence for each part of the run that the checker could not judge.
  const std::vector<std::string> &unchecked() const { return collector_.gaps(); }

private:
  struct Suspect {
    MisuseCollector::AccessKey key;
    Position position;
    names::Place victim;
  };

  std::optional<Misuse> describe(const MisuseCollector::Verdict &verdict);
  void addStacks(Misuse &misuse);
  CallStack stackOfEvent(std::optional<Position> position);

  BackwardSlicer &slicer_;
  const names::Names &names_;
  MisuseCollector collector_;
  std::vector<Suspect> suspects_;
  std::optional<Misuse> unset_;
};

/// Named as itself, also if it has only one field.
names::Place wholeOf(const names::Object &object);
bool isSameInstance(const names::Object &one, const names::Object &other);

} // namespace memreel::query
