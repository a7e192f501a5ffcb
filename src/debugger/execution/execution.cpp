#include "debugger/execution/execution.h"

#include "scan/stacks.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::debugger {
namespace {

constexpr size_t kRecentStacks = 64;

class Snapshotter : public Visitor {
public:
  explicit Snapshotter(Moment wanted) : wanted_(wanted) {}

  std::shared_ptr<Stack> stack;

private:
  void passes(Follower &follower, Moment moment) override {
    if (moment == wanted_)
      take(follower, follower.instant());
  }

  void operates(Follower &follower, const replay::Op &op, const uint64_t * /*registers*/) override {
    if (follower.instant().tick != wanted_.tick || wanted_.order != Moment::kAtOperation)
      return;
    take(follower, follower.instant().next());
    if (op.site && op.site->location->line != 0)
      stack->calls.back().location = op.site->location;
  }

  void take(Follower &follower, scan::Instant instant) {
    stack = std::make_shared<Stack>(
        Stack{wanted_, instant, {follower.calls().begin(), follower.calls().end()}, follower.isCut()});
    for (Activation &call : stack->calls) {
      if (!call.function || !call.hasGap)
        continue;
      call.closeGap(call.function->callAt(call.location));
      const format::DebugAction *statement = call.function->statementAt(call.instruction);
      call.scope = statement ? statement->source : 0;
    }
    follower.finish();
  }

  Moment wanted_;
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
  const auto epochs = symbols_.trace().contents().epochsOf(epoch.epoch.stream);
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
  poll_();
  Follower follower(symbols_, epoch, callsBefore(epoch), visitor, shadow);
  follower.run(planWatching(symbols_.trace(), epoch, interest), true, poll_);
  return follower.failure();
}

std::string Walk::visitAll(const replay::EpochEntry &epoch, Visitor &visitor, ShadowMemory *shadow) {
  poll_();
  const bool carries = effort_ != Effort::ThisEpoch && !callsAfter_.contains(&epoch) &&
                       symbols_.trace().contents().epochsOf(epoch.epoch.stream).back() != &epoch;
  Follower follower(symbols_, epoch, callsBefore(epoch), visitor, shadow);
  const Interest interest{
      .functions = functions_, .depth = depth_, .openCalls = carries ? openCalls() : OpenCalls::None};
  follower.run(planWatching(symbols_.trace(), epoch, interest), !carries, poll_);
  if (carries && !follower.isFinished()) {
    const std::span<const Activation> open =
        follower.failure().empty() ? follower.calls() : std::span<const Activation>();
    callsAfter_[&epoch].assign(open.begin(), open.end());
  }
  return follower.failure();
}

Execution::Execution(DebugSymbols &symbols) : symbols_(symbols) {
  for (const Effort effort : {Effort::ThisEpoch, Effort::AllEpochs, Effort::EveryTick})
    walks_.emplace_back(symbols, nullptr, effort, poll);
}

std::shared_ptr<const Stack> Execution::find(const replay::EpochEntry &epoch, Moment moment, Effort effort) {
  Walk &walk = walks_[static_cast<size_t>(effort)];
  Snapshotter snapshotter(moment);
  const std::string failure =
      walk.visit(epoch, {.endTick = moment.tick + 1, .openCalls = walk.openCalls()}, snapshotter);
  if (!snapshotter.stack && !failure.empty())
    throw Error(failure);
  return snapshotter.stack;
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
    if (std::shared_ptr<const Stack> stack = find(*epoch, moment, effort)) {
      if (recent_.size() == kRecentStacks)
        recent_.clear();
      return recent_[{moment, effort}] = std::move(stack);
    }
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
