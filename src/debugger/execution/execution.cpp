#include "debugger/execution/execution.h"

#include "scan/stacks.h"
#include "support/scheduler.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::debugger {
namespace {

constexpr size_t kRecentStacks = 256;
/// A deeper stack costs too much to copy unless it has been asked for.
constexpr size_t kMostCallsOfExpected = 256;

class Snapshotter : public Visitor {
public:
  /// `expected` are in order, and include the one that is wanted.
  Snapshotter(Moment wanted, std::span<const Moment> expected) : wanted_(wanted), expected_(expected) {}

  std::map<Moment, std::shared_ptr<const Stack>> stacks;

private:
  bool isDue(const Follower &follower, Moment moment) const {
    return moment >= expected_.front() && std::ranges::binary_search(expected_, moment) && !stacks.contains(moment) &&
           (moment == wanted_ || follower.calls().size() <= kMostCallsOfExpected);
  }

  void passes(Follower &follower, Moment moment) override {
    if (isDue(follower, moment))
      take(follower, moment, follower.instant());
  }

  void operates(Follower &follower, const replay::Op &op, const uint64_t * /*registers*/) override {
    const Moment moment{wanted_.stream, follower.instant().tick};
    if (!isDue(follower, moment))
      return;
    Stack &stack = take(follower, moment, follower.instant().next());
    if (op.site && op.site->location->line != 0)
      stack.calls.back().location = op.site->location;
  }

  Stack &take(Follower &follower, Moment moment, scan::Instant instant) {
    const auto stack = std::make_shared<Stack>(
        Stack{moment, instant, {follower.calls().begin(), follower.calls().end()}, follower.isCut()});
    for (Activation &call : stack->calls) {
      if (!call.function || !call.hasGap)
        continue;
      call.closeGap(call.function->callAt(call.location));
      const format::DebugAction *statement = call.function->statementAt(call.instruction);
      call.scope = statement ? statement->source : 0;
    }
    stacks.emplace(moment, stack);
    if (moment == expected_.back())
      follower.finish();
    return *stack;
  }

  Moment wanted_;
  std::span<const Moment> expected_;
};

} // namespace

void appendFrames(std::vector<Frame> &frames, const Activation &call, uint32_t depth) {
  if (!call.function)
    return;
  const FunctionInfo &function = *call.function;
  std::optional<uint32_t> scope = function.debug.scopes.empty() ? std::nullopt : std::optional(call.scope);
  for (const SourceLocation *level = call.location ? call.location : &function.start(); level;
       level = level->inlinedAt) {
    frames.push_back({depth, &function, level, scope});
    if (scope)
      scope = function.debug.scopes[function.functionScopeOf(*scope)].parent;
  }
}

std::vector<Frame> Stack::frames() const {
  std::vector<Frame> all;
  for (auto depth = static_cast<uint32_t>(calls.size()); depth-- > 0;)
    appendFrames(all, calls[depth], depth);
  return all;
}

std::vector<Activation> Walk::callsBefore(const replay::EpochEntry &epoch) {
  if (effort_ == Effort::ThisEpoch)
    return {};
  const auto epochs = execution_.symbols().trace().contents().epochsOf(epoch.epoch.stream);
  const size_t index = std::ranges::find(epochs, &epoch) - epochs.begin();
  const auto continues = [&](size_t next) {
    return next > 0 && epochs[next - 1]->epoch.endTick == epochs[next]->epoch.firstTick;
  };
  if (!continues(index))
    return {};
  size_t first = index;
  while (continues(first) && !callsAfter_.contains(epochs[first - 1]))
    --first;
  for (Visitor none; first < index; ++first)
    visitAll(*epochs[first], none);
  return callsAfter_[epochs[index - 1]];
}

std::string Walk::visit(const replay::EpochEntry &epoch, const Interest &interest, Visitor &visitor,
                        ShadowMemory *shadow) {
  execution_.poll();
  Follower follower(execution_.symbols(), epoch, callsBefore(epoch), visitor, shadow);
  follower.run(planWatching(execution_.symbols().trace(), epoch, interest), true, execution_.poll);
  return follower.failure();
}

bool Walk::carriesFrom(const replay::EpochEntry &epoch) const {
  return effort_ != Effort::ThisEpoch && !callsAfter_.contains(&epoch) &&
         execution_.symbols().trace().contents().epochsOf(epoch.epoch.stream).back() != &epoch;
}

std::vector<TickRange> Walk::planAll(const replay::EpochEntry &epoch) const {
  return planWatching(
      execution_.symbols().trace(), epoch,
      {.functions = functions_, .depth = depth_, .openCalls = carriesFrom(epoch) ? openCalls() : OpenCalls::None});
}

std::string Walk::visitAll(const replay::EpochEntry &epoch, Visitor &visitor, ShadowMemory *shadow) {
  execution_.poll();
  const bool carries = carriesFrom(epoch);
  Follower follower(execution_.symbols(), epoch, callsBefore(epoch), visitor, shadow);
  const std::vector<TickRange> plan =
      std::exchange(plannedAhead_, nullptr) == &epoch ? std::move(planAhead_) : planAll(epoch);
  // The stream's next epoch is planned meanwhile.
  const bool plansAhead = carries && support::threadsFor(execution_.jobs()) > 1;
  support::parallelFor(plansAhead ? 2 : 1, execution_.jobs(), [&](size_t task) {
    if (task == 0)
      return follower.run(plan, !carries, execution_.poll);
    const auto epochs = execution_.symbols().trace().contents().epochsOf(epoch.epoch.stream);
    const replay::EpochEntry *next = std::ranges::find(epochs, &epoch)[1];
    planAhead_ = planAll(*next);
    plannedAhead_ = next;
  });
  if (carries && !follower.isFinished()) {
    const std::span<const Activation> open =
        follower.failure().empty() ? follower.calls() : std::span<const Activation>();
    callsAfter_[&epoch].assign(open.begin(), open.end());
  }
  return follower.failure();
}

Execution::Execution(DebugSymbols &symbols, unsigned jobs) : symbols_(symbols), jobs_(jobs) {
  for (const Effort effort : {Effort::ThisEpoch, Effort::AllEpochs, Effort::EveryTick})
    walks_.emplace_back(*this, nullptr, effort);
}

std::shared_ptr<const Stack> Execution::find(const replay::EpochEntry &epoch, Moment moment, Effort effort) {
  Walk &walk = walks_[static_cast<size_t>(effort)];
  // The statements between two epochs may belong to either, so they are only found when they are asked for.
  std::vector<Moment> moments{moment};
  if (expects(moment)) {
    moments = expected_;
    std::erase_if(moments, [&](Moment other) {
      return other != moment && (other.tick <= epoch.epoch.firstTick || other.tick >= epoch.epoch.endTick);
    });
  }
  Snapshotter snapshotter(moment, moments);
  const std::string failure = walk.visit(
      epoch,
      {.endTick = moments.front().tick + 1, .openCalls = walk.openCalls(), .thenAllBefore = moments.back().tick + 1},
      snapshotter);
  if (!snapshotter.stacks.contains(moment))
    return failure.empty() ? nullptr : throw Error(failure);
  if (recent_.size() >= kRecentStacks)
    recent_.clear();
  for (const auto &[found, stack] : snapshotter.stacks)
    recent_[{found, effort}] = stack;
  return snapshotter.stacks[moment];
}

std::shared_ptr<const Stack> Execution::stackAt(Moment moment, Effort effort) {
  if (const auto known = recent_.find({moment, effort}); known != recent_.end())
    return known->second;
  // The statements between two epochs may belong to either.
  const auto epochs = symbols_.trace().contents().epochsOf(moment.stream);
  for (const replay::EpochEntry *epoch : epochs) {
    const bool mayEndAtIt = moment.order != Moment::kAtOperation || epoch == epochs.back();
    if (moment.tick < epoch->epoch.firstTick || moment.tick >= epoch->epoch.endTick + mayEndAtIt)
      continue;
    if (std::shared_ptr<const Stack> stack = find(*epoch, moment, effort))
      return stack;
  }
  throw Error(
      fmt::format("the trace does not have {}; `memreel info` lists its streams", moment.position().toString()));
}

std::optional<Moment> Execution::endOf(uint32_t stream) {
  const auto [entry, isNew] = ends_.try_emplace(stream);
  const Trace::Contents &contents = symbols_.trace().contents();
  const auto epochs = contents.epochsOf(stream);
  for (auto epoch = epochs.rbegin(); isNew && epoch != epochs.rend(); ++epoch) {
    const std::unique_ptr<replay::Machine> machine = contents.startReplay(**epoch, replay::Yield::Counts);
    machine->summarize();
    const uint64_t reached = std::min(machine->tick(), machine->uncertainFrom());
    if (contents.stream(stream).ending == Ending::Fault && !machine->failure() &&
        find(**epoch, {stream, reached}, Effort::ThisEpoch))
      return entry->second = {stream, reached};
    if (reached > (*epoch)->epoch.firstTick)
      return entry->second = {stream, reached - 1};
  }
  return entry->second;
}

std::optional<Moment> Execution::waitingAt(uint32_t stream, scan::Instant now) {
  scan::StackFollower follower(symbols_.trace());
  const scan::Walker *walker = follower.waitingAt(stream, now);
  const std::optional<Moment> end = walker ? endOf(stream) : std::nullopt;
  if (!end)
    return std::nullopt;
  const uint64_t next = walker->instant().tick;
  if (!walker->isDone() && next <= symbols_.trace().contents().epochsOf(stream).front()->epoch.firstTick)
    return std::nullopt;
  const Moment moment = walker->isDone() ? *end : std::min(Moment{stream, next - 1}, *end);
  const std::shared_ptr<const Stack> stack = stackAt(moment);
  const Activation &last = stack->calls.back();
  const bool returns = last.function->code.recipe.instructions[last.instruction].opcode == format::Opcode::Return;
  return returns && stack->calls.size() == 1 ? std::nullopt : std::optional(moment);
}

} // namespace memreel::debugger
