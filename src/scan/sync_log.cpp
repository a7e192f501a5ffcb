#include "scan/sync_log.h"

#include "format/abi.h"
#include "scan/walker.h"

namespace memreel::scan {
namespace {

using format::Note;

constexpr size_t kMostEntries = 4U << 20;

bool synchronises(const replay::ReplaySite &site) {
  return site.atomic || (site.note != Note::None && site.note != Note::MayWrite && site.note != Note::Output);
}

uint8_t orderingOf(const replay::ReplaySite &call) {
  return call.callee ? call.callee->ordering : +format::kAnyOrdering;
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

class LogReader {
public:
  LogReader(const Replayer &replayer, size_t epoch)
      : catalog_(replayer.trace().contents().catalog()), walker_(replayer, epoch) {
    const Trace &trace = replayer.trace();
    const auto isEarlierStream = [this](const Stream &other) {
      return other.thread == walker_.stream().thread && other.id < walker_.stream().id;
    };
    startsThread_ = trace.epochs()[epoch].index == 0 && std::ranges::none_of(trace.streams(), isEarlierStream);
  }

  SyncLog read() {
    for (Event event; log_.isComplete && (event = walker_.advance()) != Event::End;) {
      if (event == Event::Tick)
        takeTick(walker_.takeRecord());
      else if (event == Event::Enter)
        enter(walker_.hasResumed());
      else if (event == Event::Leave)
        leave();
      else if (event == Event::NewStack)
        forgetCalls();
      log_.isComplete = log_.entries.size() < kMostEntries && !(event == Event::EpochEnd && walker_.failure());
    }
    return std::move(log_);
  }

private:
  /// Each has format::CalleeOrdering bits.
  struct Call {
    std::optional<uint8_t> ofUntracedCaller;
    std::optional<uint8_t> ofUntracedCallee;
  };

  void add(const SyncEvent &event) { log_.entries.push_back({walker_.stamp(), walker_.instant().tick, event}); }
  void add(SyncEvent::Kind kind) { add(SyncEvent{kind}); }
  void mayAcquire(uint8_t ordering) {
    if (ordering & format::kMayAcquire)
      add(SyncEvent::MayAcquire);
  }
  void mayRelease(uint8_t ordering) {
    if (ordering & format::kMayRelease)
      add(SyncEvent::MayRelease);
  }

  void takeTick(const Record &record) {
    const replay::ReplaySite &site = *record.site;
    if (synchronises(site)) {
      // OpenMP's runtime has called this function, and the note says all that it has ordered.
      if ((site.note == Note::TeamBegin || site.note == Note::TaskBegin) && log_.entries.size() == sizeAfterEntry_ &&
          !calls_.empty() && calls_.back().ofUntracedCaller) {
        log_.entries.resize(sizeBeforeEntry_);
        calls_.back().ofUntracedCaller = 0;
      }
      add(SyncEvent::of(record));
    } else if (site.callsUntraced) {
      callUntraced(site);
    } else if (site.kind == SiteKind::Call) {
      calls_.emplace_back();
    } else if (site.kind == SiteKind::Return) {
      returnFrom(popCall());
    } else if (site.isCalledAgain) {
      returnFrom(popCall());
      enter(false);
    }
  }

  void callUntraced(const replay::ReplaySite &site) {
    mayRelease(orderingOf(site));
    if (site.kind == SiteKind::Call)
      calls_.emplace_back().ofUntracedCallee = orderingOf(site);
    else if (!site.isTailCall)
      mayAcquire(orderingOf(site));
    else if (!calls_.empty())
      calls_.back().ofUntracedCallee = orderingOf(site);
  }

  Call popCall() {
    if (calls_.empty())
      return {format::kAnyOrdering, format::kAnyOrdering};
    const Call call = calls_.back();
    calls_.pop_back();
    return call;
  }

  /// Control comes back by a new stack to a function whose values the replay does not hold.
  void forgetCalls() {
    if (!calls_.empty())
      leftBehind_ = calls_.back().ofUntracedCallee;
    mayAcquire(std::exchange(leftBehind_, std::nullopt).value_or(0));
    calls_.clear();
  }

  /// A function that resumes, or polls as traced code calls it, comes here too, but has acquired nothing.
  void enter(bool resumes) {
    const std::optional<uint8_t> caller =
        calls_.empty() ? orderingOfCallIn(catalog_, walker_.stream().process, walker_.calls().listedCaller())
                       : calls_.back().ofUntracedCallee;
    sizeBeforeEntry_ = log_.entries.size();
    if (std::exchange(startsThread_, false))
      add(SyncEvent::Started);
    else if (caller && !resumes)
      mayAcquire(*caller);
    sizeAfterEntry_ = log_.entries.size();
    calls_.push_back({caller, std::nullopt});
  }

  void leave() {
    const Call call = popCall();
    mayAcquire(call.ofUntracedCallee.value_or(0));
    returnFrom(call); // after a tail call
  }

  void returnFrom(const Call &call) {
    leftBehind_ = call.ofUntracedCaller;
    if (!call.ofUntracedCaller)
      return;
    // Of the millions from a comparison that qsort calls, the last says all.
    if (!log_.entries.empty() && log_.entries.back().event.kind == SyncEvent::Returned &&
        log_.entries.back().stamp == walker_.stamp())
      log_.entries.pop_back();
    add(SyncEvent::Returned);
    mayRelease(*call.ofUntracedCaller);
  }

  const replay::Catalog &catalog_;
  Walker walker_;
  SyncLog log_;
  std::vector<Call> calls_;
  std::optional<uint8_t> leftBehind_; // the ordering of the untraced code that a function last returned to
  bool startsThread_ = false;
  size_t sizeBeforeEntry_ = 0;
  size_t sizeAfterEntry_ = 0;
};

} // namespace

Sieve synchronisationSieve() {
  return {[](const replay::ReplaySite &site) {
    const bool isPassedQuietly = site.kind == SiteKind::Other && !site.isTailCall && orderingOf(site) == 0;
    const bool matters = synchronises(site) || site.isCalledAgain || (site.callsUntraced && !isPassedQuietly);
    return SiteTest{matters ? SiteTest::Keep : SiteTest::Drop};
  }};
}

SyncLog readSyncLog(const Replayer &replayer, size_t epoch) { return LogReader(replayer, epoch).read(); }

} // namespace memreel::scan
