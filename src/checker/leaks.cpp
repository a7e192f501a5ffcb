#include "checker/leaks.h"

#include <algorithm>

namespace memreel::checker {
namespace {

class LeakSearch {
public:
  explicit LeakSearch(CheckedProcess &process) : process_(process), states_(process.objects.all().size(), State::Root) {
    for (const TrackedObject &object : process.objects.all())
      if (regionOf(object.tag) == Region::Heap && !isPooled(object.tag) && object.isSeen &&
          !(object.exposure & kMayBeKept))
        states_[candidates_.emplace_back(slotOf(object.tag))] = State::Unreached;
  }

  std::vector<Leak> run(std::span<const Tag> inRegisters) {
    if (candidates_.empty())
      return {};
    const auto reach = [this](uint32_t slot) { markFrom(slot, State::Reached); };
    for (const Tag tag : inRegisters)
      forEachTarget({{0, tag}}, reach);
    process_.memory.forEachWord(0, ShadowMemory::kAddressSpace, [&](uint64_t address, const ShadowMemory::Word &word) {
      forEachTarget(word, [&](uint32_t slot) {
        if (states_[slotAt(address)] == State::Root)
          reach(slot);
      });
    });
    std::erase_if(candidates_, [this](uint32_t slot) { return states_[slot] != State::Unreached; });
    std::ranges::sort(candidates_, {}, [this](uint32_t slot) { return process_.objects[slot].born.bits(); });

    std::vector<bool> isPointedTo(states_.size());
    for (const uint32_t slot : candidates_)
      forEachTargetIn(slot, [&](uint32_t target) { isPointedTo[target] = isPointedTo[target] || target != slot; });
    std::vector<Leak> leaks;
    for (const bool takesCycles : {false, true})
      for (const uint32_t slot : candidates_)
        if (states_[slot] == State::Unreached && (takesCycles || !isPointedTo[slot]))
          addLeak(slot, leaks);
    return leaks;
  }

private:
  enum class State : uint8_t { Root, Unreached, Reached, Leaked };

  uint32_t slotAt(uint64_t address) const {
    scan::Block block;
    return process_.heap().find(address, block) ? process_.slotOfBlock(block) : ObjectTable::kUnknownSlot;
  }

  /// Visits those that have not been reached yet.
  template <class Visit>
  void forEachTarget(const ShadowMemory::Word &word, const Visit &visit) const {
    const uint64_t address = word.value % ShadowMemory::kAddressSpace;
    for (const uint32_t slot : {process_.objects.find(word.tag) ? slotOf(word.tag) : ObjectTable::kUnknownSlot,
                                address >> 16 != 0 ? slotAt(address) : ObjectTable::kUnknownSlot})
      if (states_[slot] == State::Unreached)
        visit(slot);
  }

  template <class Visit>
  void forEachTargetIn(uint32_t slot, const Visit &visit) const {
    const TrackedObject &object = process_.objects[slot];
    process_.memory.forEachWord(object.start, object.size,
                                [&](uint64_t, const auto &word) { forEachTarget(word, visit); });
  }

  /// Returns how many blocks and bytes that took in.
  std::pair<uint64_t, uint64_t> markFrom(uint32_t first, State state) {
    std::pair<uint64_t, uint64_t> total;
    states_[first] = state;
    for (pending_ = {first}; !pending_.empty();) {
      const uint32_t slot = pending_.back();
      pending_.pop_back();
      total = {total.first + 1, total.second + process_.objects[slot].size};
      forEachTargetIn(slot, [&](uint32_t target) { states_[pending_.emplace_back(target)] = state; });
    }
    return total;
  }

  void addLeak(uint32_t slot, std::vector<Leak> &leaks) {
    const auto [blocks, bytes] = markFrom(slot, State::Leaked);
    const TrackedObject &object = process_.objects[slot];
    if (scan::Block block; process_.heap().find(object.start, block) && block.address == object.start)
      leaks.push_back({block, object.born, object.lastLoss, blocks - 1, bytes - object.size});
  }

  CheckedProcess &process_;
  std::vector<State> states_; // by slot
  std::vector<uint32_t> candidates_;
  std::vector<uint32_t> pending_;
};

} // namespace

std::vector<Leak> findLeaks(CheckedProcess &process, std::span<const Tag> inRegisters) {
  return LeakSearch(process).run(inRegisters);
}

} // namespace memreel::checker
