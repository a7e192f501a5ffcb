#include "query/origin/reverse_stepper.h"

#include "replay/control_flow.h"
#include "replay/register_lookout.h"

#include <algorithm>

namespace memreel::query {
namespace {

using format::Opcode;
using replay::EpochEntry;
using replay::Op;
using replay::Step;
using replay::StepKind;

constexpr uint64_t kFirstWindowTicks = 8U << 10;
constexpr uint64_t kLongestWindowTicks = 256U << 10;
// A trail may go round many threads, each with its own window.
constexpr size_t kMostWindows = 256;
constexpr size_t kMostKeptSteps = 2U << 20;
constexpr uint64_t kEffortOfKeptTick = 50;
constexpr uint64_t kEffortOfStart = 200'000;

/// Past the steps that follow the last tick.
uint64_t endOf(const EpochEntry &epoch) { return epoch.epoch.endTick + 1; }

std::span<const uint32_t> liveAt(const Step &resume) {
  return resume.function().entries(resume.function().recipe->points[resume.part].live);
}

bool sets(const Step &step, uint32_t index) {
  return (step.kind == StepKind::Result || (step.kind == StepKind::Run && step.op->opcode != Opcode::Call)) &&
         replay::setsRegister(*step.op, index);
}

/// Fibers may run one function at one depth, and then only the value tells their frames apart.
bool agrees(const StepRef &setter, const StepRef &resume, uint32_t index) {
  const size_t live = *liveIndexOf(*resume, index);
  const size_t word = index - (setter->kind == StepKind::Entry ? 1 : setter->op->result);
  return word < setter.result().size() &&
         ((liveAt(*resume)[live] & format::kLooseRegister) || setter.result()[word] == resume.result()[live]);
}

} // namespace

std::optional<size_t> liveIndexOf(const Step &resume, uint32_t index) {
  const auto live = liveAt(resume);
  const auto found = std::ranges::find(live, index, [](uint32_t each) { return each & ~format::kLooseRegister; });
  return found == live.end() ? std::nullopt : std::optional<size_t>(found - live.begin());
}

uint32_t ReverseStepper::processOf(const StepRef &moment) const {
  return trace_.contents().stream(moment.position().stream).process;
}

/// A window that goes on where another began is twice as long, as the walk is then likely to go on further.
ReverseStepper::Window ReverseStepper::windowUpTo(const EpochEntry &epoch, uint64_t to,
                                                  replay::RegisterLookout *lookout) {
  uint64_t ticks = kFirstWindowTicks;
  for (const Window &known : recent_) {
    if (&known->epoch() != &epoch)
      continue;
    if (!lookout && known->from() < to && to <= known->to())
      return known;
    if (const uint64_t length = known->to() - known->from(); known->from() - to < length)
      ticks = std::max(ticks, std::min(2 * length, kLongestWindowTicks));
  }
  const uint64_t replayed = to - epoch.epoch.firstTick;
  ticks = std::min(ticks, replayed);
  for (; recent_.size() == kMostWindows || keptSteps_ > kMostKeptSteps; recent_.pop_back())
    keptSteps_ -= recent_.back()->steps().size();
  recent_.push_front(std::make_shared<replay::StepWindow>(trace_.contents(), epoch, to - ticks, to, lookout));
  keptSteps_ += recent_.front()->steps().size();
  if (const replay::EpochFailure *failure = recent_.front()->failure();
      failure && std::ranges::count(failures_, failure->sentence) == 0)
    failures_.push_back(failure->sentence);
  effort_ += kEffortOfStart + replayed + ticks * kEffortOfKeptTick;
  if (progress_)
    progress_(replayed);
  return recent_.front();
}

/// Null after a pause, or damage.
const EpochEntry *ReverseStepper::epochBefore(const EpochEntry &epoch) {
  const auto epochs = trace_.contents().epochsOf(epoch.epoch.stream);
  const auto found =
      std::ranges::lower_bound(epochs, epoch.epoch.index, {}, [](const EpochEntry *each) { return each->epoch.index; });
  if (found == epochs.begin() || found[-1]->epoch.endTick != epoch.epoch.firstTick)
    return nullptr;
  const std::optional<const replay::EpochFailure *> outcome = trace_.contents().outcomeOf(*found[-1]);
  const replay::EpochFailure *failure = outcome ? *outcome : windowUpTo(*found[-1], endOf(*found[-1]))->failure();
  return failure ? nullptr : found[-1];
}

std::optional<StepRef> ReverseStepper::at(Position position) {
  const auto epochs = trace_.contents().epochsOf(position.stream);
  const auto found =
      std::ranges::upper_bound(epochs, position.tick, {}, [](const EpochEntry *each) { return each->epoch.endTick; });
  if (found == epochs.end() || (*found)->epoch.firstTick > position.tick)
    return std::nullopt;
  const Window window = windowUpTo(**found, position.tick + 1);
  const auto after = std::ranges::upper_bound(window->steps(), position.tick, {}, &Step::tick);
  if (after == window->steps().begin() || after[-1].tick != position.tick || after[-1].kind != StepKind::Run)
    return std::nullopt;
  return StepRef{window, static_cast<size_t>(after - window->steps().begin() - 1)};
}

std::optional<StepRef> ReverseStepper::lastOf(uint32_t stream) {
  const auto epochs = trace_.contents().epochsOf(stream);
  if (epochs.empty())
    return std::nullopt;
  Window window = windowUpTo(*epochs.back(), endOf(*epochs.back()));
  if (const replay::EpochFailure *failure = window->failure())
    window = windowUpTo(*epochs.back(), failure->endTick + 1);
  return previous({window, window->steps().size()});
}

std::optional<StepRef> ReverseStepper::previous(const StepRef &moment) {
  StepRef found = moment;
  while (found.index == 0) {
    const EpochEntry *epoch = &found.window->epoch();
    uint64_t to = found.window->from();
    if (to == epoch->epoch.firstTick) {
      epoch = epochBefore(*epoch);
      if (!epoch)
        return std::nullopt;
      to = endOf(*epoch);
    }
    found.window = windowUpTo(*epoch, to);
    found.index = std::ranges::lower_bound(found.window->steps(), to, {}, &Step::tick) - found.window->steps().begin();
  }
  --found.index;
  return found;
}

/// A loop may start right after a call, and then their points differ only in their locations.
const Op *ReverseStepper::returningCall(const Step &resume) const {
  const std::vector<Op> &ops = resume.function().ops;
  const format::Point &point = resume.function().recipe->points[resume.part];
  for (const Op &op : ops) {
    if (op.opcode != Opcode::Call || op.location != point.location)
      continue;
    const Op &next = (&op)[1];
    if (replay::indexOf(next) == point.instruction || (next.opcode == Opcode::Jump && next.target == point.instruction))
      return &op;
  }
  return nullptr;
}

bool ReverseStepper::isGivenAt(const Step &resume, uint32_t index) const {
  if (const Op *call = returningCall(resume); call && replay::setsRegister(*call, index))
    return true;
  return index > resume.function().parameterWords &&
         std::ranges::none_of(resume.function().ops, [&](const Op &op) { return replay::setsRegister(op, index); });
}

std::optional<StepRef> ReverseStepper::setterOf(const StepRef &use, uint32_t index) {
  const replay::Function &function = use->function();
  std::optional<replay::RegisterLookout> lookout;
  std::optional<StepRef> resume;
  for (StepRef now = use;;) {
    while (now.index-- > 0) {
      const Step &step = *now;
      if (step.depth != use->depth || step.function().id != function.id)
        continue;
      if (step.kind == StepKind::Entry && index - 1 >= function.parameterWords)
        return resume;
      if (step.kind == StepKind::Entry || sets(step, index))
        return !resume || agrees(now, *resume, index) ? now : resume;
      if (step.kind != StepKind::Resume || !liveIndexOf(step, index))
        continue;
      if (resume && now.result()[*liveIndexOf(step, index)] != resume->result()[*liveIndexOf(**resume, index)])
        return resume;
      resume = now;
      if (isGivenAt(step, index))
        return resume;
    }

    const EpochEntry *epoch = &now.window->epoch();
    uint64_t to = now.window->from();
    if (lookout && lookout->untilTick() == to)
      to = lookout->lastCandidate() ? *lookout->lastCandidate() + 1 : epoch->epoch.firstTick;
    if (to == epoch->epoch.firstTick) {
      epoch = epochBefore(*epoch);
      if (!epoch)
        return resume;
      to = endOf(*epoch);
    }
    if (!lookout)
      lookout.emplace(function, use->depth, index);
    now.window = windowUpTo(*epoch, to, &*lookout);
    now.index = now.window->steps().size();
  }
}

} // namespace memreel::query
