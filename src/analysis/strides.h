// Follows the steps from one address to the next, for each place in the code.
#pragma once

#include "analysis/contexts.h"

#include <map>

namespace memreel::analysis {

enum class Step : uint8_t { Unknown, Constant, Strided, Irregular };

/// It takes the same step twice in a row to change the stride, so the end of an inner loop does not.
class Walk {
public:
  /// Unknown for the first address, and for the first step unless that is zero.
  Step moveTo(uint64_t address, uint32_t thread) {
    if (thread != thread_) [[unlikely]] {
      *this = {};
      thread_ = thread;
      last_ = address;
      return Step::Unknown;
    }
    const auto step = static_cast<int64_t>(address - last_);
    last_ = address;
    const bool repeats = step == lastStep_;
    lastStep_ = step;
    if (step == 0)
      return Step::Constant;
    if (step == stride_)
      return Step::Strided;
    if (stride_ != 0 && !repeats)
      return Step::Irregular;
    stride_ = step;
    return repeats ? Step::Strided : Step::Unknown;
  }
  int64_t stride() const { return stride_; }
  int64_t lastStep() const { return lastStep_; }

private:
  uint64_t last_ = 0;
  int64_t stride_ = 0;
  int64_t lastStep_ = 0;
  uint32_t thread_ = 0;
};

/// Numbers the places that walk. An instruction is one, and so is an expression of the source, of which unrolling
/// makes several instructions.
class Walkers {
public:
  struct Pair {
    uint32_t instruction;
    uint32_t expression;
  };

  /// Takes in the contexts below `count`.
  void extend(const Contexts &contexts, uint32_t count);
  Pair of(uint32_t context) const { return pairs_[context]; }

  /// A state for each walker of a thread. Threads share them beyond 64, which a Walk notices.
  template <class State>
  std::vector<State> &statesOf(std::vector<std::vector<State>> &byThread, uint32_t thread) const {
    byThread.resize(64);
    std::vector<State> &states = byThread[thread % byThread.size()];
    states.resize(ids_.size());
    return states;
  }

private:
  std::vector<Pair> pairs_;
  std::map<std::tuple<const void *, const SourceLocation *, SiteKind>, uint32_t> ids_;
};

/// The most common strides, with how often each was seen.
class Strides {
public:
  struct Entry {
    int64_t bytes;
    uint64_t count;
  };

  void add(int64_t bytes, uint64_t count = 1) {
    if (!entries_.empty() && entries_.front().bytes == bytes) [[likely]]
      entries_.front().count += count;
    else
      addOther(bytes, count);
  }
  Strides &operator+=(const Strides &other);
  /// The most common first. Beyond eight strides, a new one takes the place of the rarest.
  std::vector<Entry> ranked() const;

private:
  void addOther(int64_t bytes, uint64_t count);

  std::vector<Entry> entries_; // the latest first
};

} // namespace memreel::analysis
