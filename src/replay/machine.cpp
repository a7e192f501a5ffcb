#include "replay/machine.h"

#include "format/limits.h"
#include "replay/float_mode.h"
#include "replay/native/compiler.h"

#include <algorithm>
#include <csignal>
#include <fmt/format.h>

namespace memreel::replay {
namespace {

using format::Opcode;
using format::StopKind;

/// Ticks that leave no record take no room in the cache, so compiled code can run for longer.
constexpr size_t kCountedRunTicks = 32U << 10;
constexpr size_t kSiftedRunTicks = 16U << 10;
constexpr SourceLocation kNowhere;

std::optional<format::Stop> stopOf(const TraceFile &file, const Epoch &epoch) {
  const auto &end = file.index().streams.at(epoch.stream).end;
  return end && end->tick == epoch.endTick ? std::optional(end->stop) : std::nullopt;
}

bool isIntegerDivision(const Op &op) {
  return op.opcode >= Opcode::Divide && op.opcode <= Opcode::RemainderSigned && op.lanes == 1 && op.bits <= 64;
}

} // namespace

const ReplaySite kIdleSite{{.location = &kNowhere}};

Machine::Machine(const TraceFile &file, std::shared_ptr<Program> program, const EpochEntry &epoch,
                 WatchedAddresses watched)
    : epoch_(epoch), program_(std::move(program)), onlyCounts_(program_->yield() == Yield::Counts),
      sifts_(program_->yield() == Yield::Sifted), watched_(watched), stop_(stopOf(file, epoch.epoch)),
      endTick_(epoch.epoch.endTick), carefulFrom_(endTick_), events_(file, epoch, core_.events),
      snapshots_(std::make_shared<StackSnapshots>(program_->catalog())), tickOfFirstRecord_(epoch.epoch.firstTick),
      loggedStamp_(epoch.stamp), announcedStamp_(epoch.stamp), checkedUntil_(epoch.epoch.firstTick) {
  if (stop_ && stop_->kind != StopKind::Settled)
    carefulFrom_ -= std::min<uint64_t>(endTick_, format::kMaxSegmentTicks);
  nativeUntil_ = carefulFrom_;
  core_.machine = this;
  core_.runAccess = [](Core &core, const Op &op) { return core.machine->runAccessForNative(op); };
  core_.show = [](Core &core, uintptr_t request) { return core.machine->showForNative(request); };

  constexpr size_t kSpareRecords = kBatchCapacity - kBatchRecords;
  const size_t runTicks = onlyCounts_ ? kCountedRunTicks : sifts_ ? kSiftedRunTicks : kBatchRecords;
  records_ = std::make_unique_for_overwrite<Record[]>(runTicks + kSpareRecords);
  core_.out = records_.get();
  batchEnd_ = core_.out + runTicks;
  if (onlyCounts_)
    return;
  const size_t capacity = sifts_ ? kMaxSiftedRecords + runTicks + kSpareRecords : kBatchCapacity;
  if (sifts_)
    kept_ = std::make_unique_for_overwrite<Record[]>(capacity);
  capacityEnd_ = (sifts_ ? kept_ : records_).get() + capacity;
  const size_t wideBytes = capacity * kUncheckedValueBytes + size_t{sifts_ ? 16U : 2U} * format::kRangePieceBytes;
  wideValues_ = std::make_unique_for_overwrite<uint8_t[]>(wideBytes);
  wideEnd_ = wideValues_.get() + wideBytes;

  // Of the signals before the epoch, only the last can matter.
  interruptionsLeft_ = file.index().streams.at(epoch.epoch.stream).interruptions;
  const auto earlier = std::ranges::lower_bound(interruptionsLeft_, tick(), {}, &format::InterruptionDefinition::tick) -
                       interruptionsLeft_.begin();
  interruptionsLeft_ = interruptionsLeft_.subspan(earlier > 0 ? earlier - 1 : 0);
  nextInterruption_ = interruptionsLeft_.empty() ? kNever : interruptionsLeft_.front().tick;
}

void Machine::start() {
  if (endTick_ - epoch_.epoch.firstTick > format::kMaxEpochTicks || endTick_ > kNever / 2)
    throwMalformed(fmt::format("an epoch of more than {} ticks", format::kMaxEpochTicks));
  core_.mirror = mirror_.emplace(isWorthHugePages(epoch_)).bytes();
  if (sifts_)
    prepareSieve();
  events_.begin();
  state_ = State::Outside;
}

/// Compiled code also runs the operations that lead up to a tick, so it has to stop one tick early.
void Machine::watch(Watcher &watcher, uint64_t from) {
  watcher_ = &watcher;
  watchFrom_ = from;
  nativeUntil_ = std::min(carefulFrom_, std::max<uint64_t>(from, 1) - 1);
}

void Machine::watchInOrder(OrderedWatcher &watcher) {
  watcher_ = orderedWatcher_ = &watcher;
  watchFrom_ = 0;
}

void Machine::restartOut() {
  tickOfFirstRecord_ = tick();
  core_.out = records_.get();
  core_.clockBias =
      (tickOfFirstRecord_ - epoch_.epoch.firstTick) * sizeof(Record) - reinterpret_cast<uintptr_t>(core_.out);
}

RecordBatch Machine::run() {
  restartOut();
  batchFirstTick_ = tick();
  core_.kept = core_.neededUntil = kept_.get();
  core_.wide = wideValues_.get();
  batchIsFull_ = false;
  try {
    const FloatModeScope scope(floatMode_);
    if (state_ == State::Starting && orderedWatcher_)
      orderedWatcher_->beginsEpoch(*this);
    if (state_ == State::Starting)
      start();
    fillBatch();
  } catch (const Error &error) {
    // A stream can be killed while it fills in an event, but then no tick depends on that event.
    const bool harmless = stop_ && tick() == endTick_ && !failedMirrorSum_ && state_ != State::Starting;
    if (!harmless)
      fail(error.what());
    state_ = State::Done;
  }
  if (state_ == State::Done && orderedWatcher_)
    std::exchange(orderedWatcher_, nullptr)->endsEpoch();
  return {.records = sifts_ ? std::span(kept_.get(), core_.kept) : std::span(records_.get(), core_.out),
          .firstTick = batchFirstTick_,
          .endTick = tick(),
          .uncertainFrom = uncertainFrom(),
          .checkedUntil = checkedUntil_,
          .endsEpoch = state_ == State::Done};
}

void Machine::fail(std::string_view cause) {
  const auto at = [this](uint64_t tick) { return Position{epoch_.epoch.stream, tick}.toString(); };
  std::string sentence = fmt::format("the epoch from {} to {} does not replay: at {}, {}", at(epoch_.epoch.firstTick),
                                     at(endTick_), at(tick()), cause);
  if (checkedUntil_ < tick())
    sentence += fmt::format("; its accesses before that are kept, and are uncertain from {} on", at(checkedUntil_));
  failure_ = {epoch_.epoch, checkedUntil_, tick(), std::move(sentence)};
}

std::span<const Record> Machine::nextBatch() {
  const std::span<const Record> records = run().records;
  if (records.empty() && failure_)
    throw Error(failure_->sentence);
  return records;
}

EpochSummary Machine::summarize() {
  while (state_ != State::Done)
    run();
  const uint64_t accesses = accessesCounted();
  const uint64_t certain =
      std::min(uncertainFrom_ == kNever ? accesses : certainAccesses_, failure_ ? checkedAccesses_ : accesses);
  return {.reads = accesses - core_.writes,
          .writes = core_.writes,
          .uncertain = accesses - certain,
          .library = core_.libraryAccesses,
          .checkpoints = checkpoints_,
          .unchecked = accesses - checkedAccesses_};
}

bool Machine::isBatchLongEnough() {
  // Whether the last segment happened is only known at its end.
  const size_t overrun = tick() > carefulFrom_ ? format::kMaxSegmentTicks : 0;
  if (!sifts_)
    return core_.out >= batchEnd_ + overrun;
  if (core_.out >= batchEnd_)
    restartOut();
  return core_.kept >= kept_.get() + kMaxSiftedRecords && (overrun == 0 || core_.kept + 2 * overrun >= capacityEnd_);
}

void Machine::fillBatch() {
  while (state_ != State::Done && !batchIsFull_) {
    if (isBatchLongEnough())
      return;
    // A watcher is also shown what follows the last tick, which may be what failed.
    if (tick() >= endTick_ && carefulFrom_ != endTick_ && !(watcher_ && state_ == State::Running))
      return finish();
    if (events_.tick() < tick())
      throw Error("the log has an event that the recipes do not expect");
    if (events_.tick() == tick() && takeSideEvent())
      continue;
    if (state_ == State::Running)
      runUntilEvent();
    else if (state_ == State::Calling)
      resolveCall();
    else if (events_.tick() == tick())
      takeControlEvent();
    else if (tick() >= endTick_)
      finish();
    else
      throw Error("the log does not say how untraced code went on");
  }
}

/// Runs compiled code as far as it gets, and then interprets up to one tick.
void Machine::runUntilEvent() {
  while (true) {
    if (op_->native && tick() < std::min(nativeUntil_, nextInterruption_))
      runNative();
    const Op &op = *op_;
    if (isWatched() && (op.opcode < Opcode::Load || format::isControl(op.opcode))) [[unlikely]]
      watcher_->before(op, core_.registers, 0);
    if (op.opcode == Opcode::Unreachable) {
      state_ = State::Outside;
      return;
    }
    if (format::isControl(op.opcode)) {
      core_.instructions += op.counted;
      op_ = jumpTarget(op, core_.registers);
    } else if (op.opcode < Opcode::Load) {
      // The accesses before the division that was fatal have happened. The backend may have moved later ones ahead of
      // it.
      if (uncertainFrom_ < tick() && stop_->signal == SIGFPE && isIntegerDivision(op) && *words(op.operands[1]) == 0)
          [[unlikely]] {
        stop_->signal = 0;
        doubtFromHere();
      }
      evaluate(op, core_.registers);
      if (isWatched()) [[unlikely]]
        watcher_->after(op, core_.registers);
      ++op_;
    } else {
      break;
    }
  }
  const Op &op = *op_;
  if (format::isRange(op.opcode) && *words(op.operands[2]) == 0) {
    if (isWatched()) [[unlikely]]
      watcher_->before(op, core_.registers, 0);
    core_.instructions += op.counted;
    ++op_;
    return;
  }
  if (!beginTick())
    return;
  if (isWatched()) [[unlikely]]
    watcher_->before(op, core_.registers, rangePiecesDone_);
  if (rangePiecesDone_ == 0)
    core_.instructions += op.counted;
  switch (op.opcode) {
  case Opcode::Load:
  case Opcode::Store:
    return access(op);
  case Opcode::Predict:
  case Opcode::Pin:
    return predict(op);
  case Opcode::Call:
    return call(op);
  case Opcode::Return:
    return leave(op);
  case Opcode::Tick:
    ++op_;
    return emit(op.operands[0] ? *words(op.operands[0]) : 0, op.operands[1] ? *words(op.operands[1]) : 0, op.site);
  default:
    return rangePiece(op);
  }
}

void Machine::runNative() {
  const uint64_t now = tick();
  const uint64_t room = core_.out < batchEnd_ ? batchEnd_ - core_.out : 0;
  core_.stopTick = std::min({now + room, nativeUntil_, nextInterruption_});
  core_.stop = core_.out + (core_.stopTick - now);
  setNativeLimit();
  if (orderedWatcher_)
    orderedWatcher_->prepareShortcuts(core_);
  op_ = program_->compiler()->run(core_, *op_);
  if (nativeFailure_) [[unlikely]]
    std::rethrow_exception(nativeFailure_);
}

void Machine::setNativeLimit() {
  const uint64_t now = tick();
  core_.limit = core_.out + (std::min(core_.stopTick, std::max(events_.tick(), now)) - now);
}

/// Leaving compiled code would drop its calls from the processor's stack, and each of their returns would mispredict.
bool Machine::runAccessForNative(const Op &op) noexcept {
  op_ = &op;
  try {
    if (const uint64_t length = format::isRange(op.opcode) && rangePiecesDone_ == 0 ? *words(op.operands[2]) : 0;
        length - 1 < format::kRangePieceBytes / 2 && core_.out + 2 <= core_.limit && hasRoomForWideValue()) {
      if (orderedWatcher_)
        orderedWatcher_->before(op, core_.registers, 0);
      wholeRange(op, length);
    } else if (!runPiecesForNative(op)) {
      return false;
    }
    if (orderedWatcher_)
      orderedWatcher_->prepareShortcuts(core_);
    return true;
  } catch (...) {
    nativeFailure_ = std::current_exception();
    return false;
  }
}

bool Machine::runPiecesForNative(const Op &op) {
  const bool isRange = format::isRange(op.opcode);
  do {
    if (core_.out >= core_.stop || (events_.tick() == tick() && events_.code() > format::EventCode::MissAt) ||
        !hasRoomForWideValue())
      return false;
    if (orderedWatcher_)
      orderedWatcher_->before(op, core_.registers, rangePiecesDone_);
    if (rangePiecesDone_ == 0)
      core_.instructions += op.counted;
    if (isRange && *words(op.operands[2]) == 0)
      return true;
    isRange ? rangePiece(op) : access(op);
  } while (op_ == &op);
  setNativeLimit();
  return true;
}

bool Machine::showForNative(uintptr_t request) noexcept {
  const auto shown = static_cast<Shown>(request % alignof(Op));
  const Op &op = *reinterpret_cast<const Op *>(request - request % alignof(Op));
  try {
    switch (shown) {
    case Shown::Call:
      if (!orderedWatcher_->callsQuickly(op, *core_.callee))
        showCall(op, *core_.callee);
      break;
    case Shown::Return:
      if (!orderedWatcher_->returnsQuickly(op, *core_.calls[-1]))
        showReturn(op, *core_.calls[-1]);
      break;
    case Shown::Entry:
      orderedWatcher_->enters(*op.function, core_.registers, nullptr);
      break;
    case Shown::Operation:
      orderedWatcher_->before(op, core_.registers, 0);
      if (op.opcode != Opcode::Load && op.opcode != Opcode::Predict)
        break;
      previewResult(op);
      [[fallthrough]];
    case Shown::Result:
      orderedWatcher_->after(op, core_.registers);
    }
    orderedWatcher_->prepareShortcuts(core_);
    return true;
  } catch (...) {
    nativeFailure_ = std::current_exception();
    return false;
  }
}

/// Wide values have their room reserved, but for large ones.
bool Machine::hasRoomForWideValue() const {
  if (onlyCounts_)
    return true;
  const size_t reserved = (capacityEnd_ - (sifts_ ? core_.kept : core_.out)) * kUncheckedValueBytes;
  return core_.wide + reserved + format::kRangePieceBytes + 2 * sizeof(uint64_t) <= wideEnd_;
}

/// Returns false if something comes before the tick of `op_`.
bool Machine::beginTick() {
  if (events_.tick() == tick() && events_.code() > format::EventCode::MissAt) {
    if (events_.code() == format::EventCode::Check)
      takeCheck();
    else if (!takeSideEvent())
      takeStack();
    return false;
  }
  if (tick() >= endTick_) {
    finish();
    return false;
  }
  if (tick() >= nextInterruption_) {
    takeInterruptions();
    return false;
  }
  batchIsFull_ = !hasRoomForWideValue();
  if (!batchIsFull_ && tick() >= carefulFrom_ && op_->ahead != 0 && tick() + op_->ahead == endTick_ &&
      uncertainFrom_ == kNever)
    doubtFromHere();
  return !batchIsFull_;
}

/// A signal handler ran here, so the stream goes on no earlier than the stamp with which the handler ended.
void Machine::takeInterruptions() {
  uint64_t stamp = 0;
  for (; !interruptionsLeft_.empty() && interruptionsLeft_.front().tick <= tick();
       interruptionsLeft_ = interruptionsLeft_.subspan(1))
    stamp = std::max(stamp, interruptionsLeft_.front().stamp);
  nextInterruption_ = interruptionsLeft_.empty() ? kNever : interruptionsLeft_.front().tick;
  announceStamp(stamp);
}

void Machine::announceStamp(uint64_t stamp) {
  if (stamp <= announcedStamp_)
    return;
  announcedStamp_ = stamp;
  if (orderedWatcher_) {
    orderedWatcher_->takesStamp(stamp);
    batchIsFull_ = true;
  }
  const Op *next = state_ == State::Running ? op_ : nullptr;
  while (next && next->opcode < Opcode::Load)
    ++next;
  notice(kNotices.stamp, stamp, reinterpret_cast<uint64_t>(next && next->site ? next->site->location : nullptr));
}

void Machine::doubtFromHere() {
  uncertainFrom_ = tick();
  certainAccesses_ = accessesCounted();
}

void Machine::finish() {
  if (isWatched() && state_ == State::Running)
    watcher_->stopsAt(*op_, core_.registers);
  state_ = State::Done;
}

void Machine::notice(const ReplaySite &site, uint64_t value, uint64_t address) {
  if (onlyCounts_)
    return;
  if (sifts_)
    return keep(address, value, &site, true);
  emit(address, value, &site);
  --tickOfFirstRecord_;
}

} // namespace memreel::replay
