// Chooses the ticks of an epoch that are worth interpreting. All others run as native code, some thirty times faster.
//
// A variable in a register depends only on what its own call has done, never on the calls that this made. So to know
// the variables of some calls, it is enough to interpret the ticks at which those were the innermost.
#pragma once

#include "debugger/execution/function_info.h"
#include "replay/contents.h"

namespace memreel::debugger {

/// Some functions, which can tell their own records.
class FunctionSet {
public:
  void add(const FunctionInfo &function);
  bool empty() const { return sites_.empty(); }
  bool contains(const replay::ReplaySite &site) const { return site.id < sites_.size() && sites_[site.id]; }

private:
  std::vector<bool> sites_;
};

/// How much to interpret of the calls that are still open at the last tick.
enum class OpenCalls : uint8_t {
  None,
  Starts, // just enough to know when each began
  Ends,   // the first and the last ticks of each: they give most variables, in a bounded time
  Whole,
};

struct Interest {
  uint64_t firstTick = 0;
  uint64_t endTick = replay::kNever;
  // Between those, the ticks of every call of these functions, and of every call under so many others or fewer.
  const FunctionSet *functions = nullptr;
  std::optional<uint32_t> depth{};
  OpenCalls openCalls = OpenCalls::None;
  uint64_t thenAllBefore = 0; // and every tick from `endTick` up to this one
};
inline constexpr uint32_t kAnyDepth = UINT32_MAX;

/// Ticks, counted from the epoch's first.
struct TickRange {
  uint32_t first;
  uint32_t end;
};

/// In order, and none overlaps another. Those chosen for `functions` end where the innermost call changes. Most plans
/// take a replay of the epoch.
std::vector<TickRange> planWatching(const Trace &trace, const replay::EpochEntry &epoch, const Interest &interest);

} // namespace memreel::debugger
