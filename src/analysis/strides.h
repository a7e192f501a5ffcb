// Follows the steps from one address to the next, for each place in the code.
#pragma once

#include "analysis/contexts.h"

#include <deque>
#include <map>

namespace memreel::analysis {

enum class Step : uint8_t { Unknown, Constant, Strided, Irregular };

/// The addresses of one place in the code. Its first step sets its stride. After that it takes the same step twice in a
/// row to change the stride, so the end of an inner loop does not.
class Walk {
public:
  /// Unknown for the first address, and for the first step unless that is zero.
  Step moveTo(uint64_t address) {
    const int64_t step = stepTo(address);
    return step == stride_ ? takeStride(address) : moveOffStride(address);
  }
  int64_t stride() const { return stride_; }
  int64_t lastStep() const { return lastStep_; }
  bool isNew() const { return last_ == kNowhere; }

private:
  // No step equals these, since no program has addresses so high.
  static constexpr uint64_t kNowhere = uint64_t{1} << 63;
  static constexpr int64_t kNoStride = int64_t{1} << 62;

  int64_t stepTo(uint64_t address) const { return static_cast<int64_t>(address - last_); }
  Step takeStride(uint64_t address) {
    last_ = address;
    lastStep_ = stride_;
    return Step::Strided;
  }
  Step moveOffStride(uint64_t address) {
    const int64_t step = stepTo(address);
    const uint64_t from = std::exchange(last_, address);
    const bool repeats = std::exchange(lastStep_, step) == step;
    if (step == 0)
      return Step::Constant;
    if (stride_ != kNoStride && !repeats) [[likely]]
      return Step::Irregular;
    if (from != kNowhere)
      stride_ = step;
    return repeats ? Step::Strided : Step::Unknown;
  }

  uint64_t last_ = kNowhere;
  int64_t stride_ = kNoStride;
  int64_t lastStep_ = 0;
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
  size_t size() const { return ids_.size(); }

private:
  std::vector<Pair> pairs_;
  std::map<std::tuple<const void *, const SourceLocation *, SiteKind>, uint32_t> ids_;
};

/// A State, which holds a Walk, for each walker and thread. Those of the running thread lie in one table, and the
/// others are set aside, so memory grows only with the pairs that occur.
template <class State>
class WalkerStates {
public:
  void resize(size_t walkers) { running_.resize(walkers); }
  /// It never moves. While it is new, call `resume` before using it.
  State &operator[](uint32_t walker) { return running_[walker]; }

  /// Gives the state back what it was when the running thread last ran, if anything.
  void resume(uint32_t walker) {
    inUse_.push_back(walker);
    if (const auto saved = own_->find(walker); saved != own_->end())
      running_[walker] = saved->second;
  }
  /// Makes every state new.
  void switchTo(uint32_t thread) {
    Saved *next = &saved_[thread];
    if (next == own_)
      return;
    for (const uint32_t walker : inUse_)
      (*own_)[walker] = std::exchange(running_[walker], {});
    inUse_.clear();
    own_ = next;
  }
  /// Drops all that is known of the running thread. Follow it with `switchTo`.
  void forgetRunning() {
    for (const uint32_t walker : inUse_)
      running_[walker] = {};
    inUse_.clear();
    if (own_)
      *own_ = Saved();
  }

private:
  using Saved = tsl::robin_map<uint32_t, State>;

  std::deque<State> running_;
  std::vector<uint32_t> inUse_;
  std::map<uint32_t, Saved> saved_;
  Saved *own_ = nullptr;
};

/// How often each stride was seen.
class Strides {
public:
  struct Entry {
    int64_t bytes = 0;
    uint64_t count = 0;
  };

  void add(int64_t bytes) {
    if (latest_.bytes != bytes) [[unlikely]]
      turnTo(bytes);
    ++latest_.count;
  }
  Strides &operator+=(const Strides &other);
  uint64_t total() const;
  /// Up to eight, the most common first.
  std::vector<Entry> mostCommon() const;

private:
  void turnTo(int64_t bytes);
  std::map<int64_t, uint64_t> all() const;

  Entry latest_;
  Entry previous_;
  std::map<int64_t, uint64_t> earlier_;
};

} // namespace memreel::analysis
