// Tells from records alone, and so at the speed of compiled code, where a function may last have set a register.
#pragma once

#include "replay/call_depth.h"

namespace memreel::replay {

bool setsRegister(const Op &op, uint32_t index);

class RegisterLookout {
public:
  /// Looks at `function` while `depth` others wait under it.
  RegisterLookout(const Function &function, uint32_t depth, uint32_t index);

  void beginEpoch(uint64_t firstTick, uint64_t untilTick);
  void take(std::span<const Record> batch);
  uint64_t untilTick() const { return untilTick_; }
  /// The last tick just before or at which the register may have been set, or the function began or resumed.
  std::optional<uint64_t> lastCandidate() const { return lastCandidate_; }

private:
  enum Mark : uint8_t {
    kLeadsToSetter = 1, // with no tick in between
    kFollowsSetter = 2,
    kAlways = 4, // it is a setter, or what follows it is not known
    kLeaves = 8,
  };
  void mark(const Op &op, Mark with);
  void look(const Record &record);

  const ReplaySite *firstSite_ = nullptr;
  std::vector<uint8_t> marks_; // for each of the function's sites
  uint32_t wantedDepth_;

  CallDepth depth_;
  uint64_t tick_ = 0;
  uint64_t untilTick_ = 0;
  uint8_t previous_ = kLeaves; // the marks of the last tick at that depth
  bool runsAnother_ = false;
  std::optional<uint64_t> lastCandidate_;
};

} // namespace memreel::replay
