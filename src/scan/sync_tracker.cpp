#include "scan/sync_tracker.h"

#include "format/abi.h"

namespace memreel::scan {
namespace {

using format::Note;

bool synchronises(const replay::ReplaySite &site) {
  return site.atomic || (site.note != Note::None && site.note != Note::MayWrite && site.note != Note::Output &&
                         site.note != Note::Prefetch);
}

/// The call after which a function goes on at that point, or null.
const format::Instruction *callBefore(const format::Recipe &recipe, const format::Point &point) {
  for (uint32_t index = 0; index + 1 < recipe.instructions.size(); ++index) {
    const format::Instruction &call = recipe.instructions[index];
    const format::Instruction &next = recipe.instructions[index + 1];
    if (call.opcode == format::Opcode::Call && call.location == point.location &&
        (index + 1 == point.instruction || (next.opcode == format::Opcode::Jump && next.target == point.instruction)))
      return &call;
  }
  return nullptr;
}

/// For a frame whose call was made before the epoch began. Nothing if the callee is traced.
std::optional<uint8_t> orderingOfCallIn(const replay::Catalog &catalog, uint32_t process,
                                        const replay::StackNode *frame) {
  const replay::FunctionEntry *function = frame && frame->location ? catalog.byId(frame->function) : nullptr;
  if (!function)
    return format::kAnyOrdering;
  const replay::Module &module = catalog.module(function->definition.module);
  const format::Recipe &recipe = module.function(function->definition.index).recipe;
  const format::Instruction *call = callBefore(recipe, recipe.points.at(frame->point));
  if (!call)
    return format::kAnyOrdering;
  const format::Operand address = call->operands[0];
  if ((call->flags & format::kDirect) ||
      (address.kind() == format::Operand::Linked && address.index() < function->constants.size() &&
       catalog.byToken(process, abi::callToken(function->constants[address.index()], call->immediate))))
    return std::nullopt;
  return call->target != 0 ? module.callee(call->target - 1).ordering : +format::kAnyOrdering;
}

} // namespace

SyncTracker::Ordering SyncTracker::orderingOf(const replay::ReplaySite &call) {
  if (!call.callee)
    return format::kAnyOrdering;
  return call.callee->ordering | (call.callee->ordering == format::kAnyOrdering ? kIsUnknownCode : 0);
}

bool SyncTracker::needs(const replay::ReplaySite &site) {
  const bool isPassedQuietly = site.kind == SiteKind::Other && !site.isTailCall && orderingOf(site) == 0;
  return synchronises(site) || site.isCalledAgain || (site.callsUntraced && !isPassedQuietly);
}

std::optional<SyncEvent> SyncTracker::acquisition(Ordering ordering) {
  if (ordering & kIsUnderNoCall)
    return SyncEvent{SyncEvent::Started};
  if (ordering & format::kMayAcquire)
    return SyncEvent{.kind = SyncEvent::MayAcquire, .isUnknownCode = (ordering & kIsUnknownCode) != 0};
  return std::nullopt;
}

void SyncTracker::mayAcquire(const Walker &walker, Ordering ordering) {
  if (const std::optional<SyncEvent> event = acquisition(ordering))
    emit_(*event, walker.instant());
}

void SyncTracker::mayRelease(const Walker &walker, Ordering ordering) {
  if (ordering & kIsUnderNoCall)
    emit_({SyncEvent::Finished}, walker.instant());
  else if (ordering & format::kMayRelease)
    emit_({.kind = SyncEvent::MayRelease, .isUnknownCode = (ordering & kIsUnknownCode) != 0}, walker.instant());
}

void SyncTracker::takeTick(Walker &walker, const Record &record) {
  const replay::ReplaySite &site = *record.site;
  if (site.givesFrame)
    return;
  // OpenMP's runtime has called this function, and the note says all that it has ordered.
  if (site.note == Note::TeamBegin || site.note == Note::TaskBegin)
    entry_.reset();
  flush();
  if (synchronises(site)) {
    emit_(SyncEvent::of(record), walker.instant());
  } else if (site.callsUntraced) {
    callUntraced(walker, site);
  } else if (site.kind == SiteKind::Call) {
    calls_.emplace_back();
  } else if (site.kind == SiteKind::Return) {
    returnFrom(walker, popCall());
  } else if (site.isCalledAgain) {
    const Call call = popCall();
    returnFrom(walker, call);
    enter(walker, call.ofUntracedCaller, false);
  }
}

void SyncTracker::takeEvent(Walker &walker, Event event) {
  if (event == Event::Pause)
    return;
  flush();
  if (event == Event::Enter) {
    enter(walker, findCaller(walker), walker.hasResumed());
  } else if (event == Event::Leave) {
    const Call call = popCall();
    mayAcquire(walker, call.ofUntracedCallee.value_or(0));
    returnFrom(walker, call); // after a tail call
  } else if (event == Event::NewStack) {
    forgetCalls(walker);
  }
}

void SyncTracker::callUntraced(const Walker &walker, const replay::ReplaySite &site) {
  mayRelease(walker, orderingOf(site));
  if (site.kind == SiteKind::Call)
    calls_.push_back({.location = site.location, .ofUntracedCallee = orderingOf(site)});
  else if (!site.isTailCall)
    mayAcquire(walker, orderingOf(site));
  else if (!calls_.empty())
    calls_.back().ofUntracedCallee = orderingOf(site);
}

SyncTracker::Call SyncTracker::popCall() {
  if (calls_.empty())
    return {nullptr, format::kAnyOrdering, format::kAnyOrdering};
  const Call call = calls_.back();
  calls_.pop_back();
  return call;
}

/// A function that resumes has acquired nothing by that.
void SyncTracker::enter(const Walker &walker, std::optional<Ordering> caller, bool resumes) {
  calls_.push_back({.ofUntracedCaller = caller});
  entry_ = acquisition(resumes ? 0 : caller.value_or(0));
  entryInstant_ = walker.instant();
}

/// Nothing for a traced caller: the entry is then a checkpoint, or a function resumes.
std::optional<SyncTracker::Ordering> SyncTracker::findCaller(Walker &walker) const {
  if (!calls_.empty())
    return calls_.back().ofUntracedCallee;
  const SourceLocation *call = walker.calls().path().call;
  if (!call)
    return kIsUnderNoCall;
  if (const auto listed = listedCalls_.find(call); listed != listedCalls_.end())
    return listed->second;
  return isFromStart_ ? std::nullopt
                      : orderingOfCallIn(catalog_, walker.stream().process, walker.calls().listedCaller());
}

/// If untraced code is running, its caller resumes with no notice of the return.
void SyncTracker::forgetCalls(const Walker &walker) {
  if (!calls_.empty())
    leftBehind_ = calls_.back().ofUntracedCallee;
  mayAcquire(walker, std::exchange(leftBehind_, std::nullopt).value_or(0) & ~kIsUnderNoCall);
  for (const Call &call : calls_)
    if (call.location)
      listedCalls_[call.location] |= call.ofUntracedCallee.value_or(0);
  calls_.clear();
}

void SyncTracker::returnFrom(const Walker &walker, const Call &call) {
  leftBehind_ = call.ofUntracedCaller;
  if (!call.ofUntracedCaller)
    return;
  emit_({SyncEvent::Returned}, walker.instant());
  mayRelease(walker, *call.ofUntracedCaller);
}

} // namespace memreel::scan
