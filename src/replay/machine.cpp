#include "replay/machine.h"

#include "format/limits.h"
#include "replay/float_mode.h"
#include "replay/native/compiler.h"

#include <algorithm>
#include <fmt/format.h>

namespace memreel::replay {
namespace {

using format::Opcode;
using format::StopKind;

/// Records that are only counted take no room in the cache, so compiled code can run for longer.
constexpr size_t kCountedBatchRecords = 64U << 10;
constexpr SourceLocation kNowhere;

std::optional<format::Stop> stopOf(const TraceFile &file, const Epoch &epoch) {
  const auto &end = file.index().streams.at(epoch.stream).end;
  return end && end->tick == epoch.endTick ? std::optional(end->stop) : std::nullopt;
}

} // namespace

const ReplaySite kIdleSite{{.location = &kNowhere}};

void throwFailure(const Epoch &epoch, std::string_view cause) {
  throw Error(fmt::format("the epoch from {} to {} does not replay: {}",
                          Position{epoch.stream, epoch.firstTick}.toString(),
                          Position{epoch.stream, epoch.endTick}.toString(), cause));
}

Machine::Machine(const TraceFile &file, std::shared_ptr<Program> program, const EpochEntry &epoch)
    : epoch_(epoch), program_(std::move(program)), onlyCounts_(program_->yield() == Yield::Counts),
      stop_(stopOf(file, epoch.epoch)), endTick_(epoch.epoch.endTick), carefulFrom_(endTick_), nativeUntil_(endTick_),
      events_(file, epoch, core_.events), mirror_(isWorthHugePages(epoch)), snapshots_(program_->catalog()),
      records_(onlyCounts_ ? std::make_unique_for_overwrite<Record[]>(kCountedBatchRecords + kBatchCapacity)
                           : std::make_unique<Record[]>(2 * kBatchCapacity)),
      batchEnd_(records_.get() + (onlyCounts_ ? kCountedBatchRecords : kBatchRecords)),
      wideValues_(onlyCounts_ ? 0 : kBatchCapacity * kUncheckedValueBytes + 2 * format::kRangePieceBytes),
      tickOfFirstRecord_(epoch.epoch.firstTick), stamp_(epoch.stamp), checkedUntil_(epoch.epoch.firstTick) {
  if (endTick_ - epoch.epoch.firstTick > format::kMaxEpochTicks || endTick_ > kNever / 2)
    throwMalformed(fmt::format("an epoch of more than {} ticks", format::kMaxEpochTicks));
  if (stop_ && stop_->kind != StopKind::Settled)
    carefulFrom_ -= std::min<uint64_t>(endTick_, format::kMaxSegmentTicks);
  nativeUntil_ = carefulFrom_;
  core_.mirror = mirror_.bytes();
  core_.out = records_.get();
  core_.machine = this;
  core_.runAccess = [](Core &core, const Op &op) { return core.machine->runAccessForNative(op); };
}

/// Compiled code also runs the operations that lead up to a tick, so it has to stop one tick early.
void Machine::watch(Watcher &watcher, uint64_t from) {
  watcher_ = &watcher;
  watchFrom_ = from;
  nativeUntil_ = std::min(carefulFrom_, std::max<uint64_t>(from, 1) - 1);
}

std::span<const Record> Machine::nextBatch() {
  tickOfFirstRecord_ = tick();
  core_.out = records_.get();
  core_.wide = wideValues_.data();
  batchIsFull_ = false;
  try {
    const FloatModeScope scope(floatMode_);
    fillBatch();
  } catch (const Error &error) {
    // A stream can be killed while it fills in an event, but then no tick depends on that event.
    const bool harmless = stop_ && tick() == endTick_ && !failedMirrorSum_;
    state_ = State::Done;
    if (!harmless)
      throwFailure(epoch_.epoch,
                   fmt::format("at {}, {}", Position{epoch_.epoch.stream, tick()}.toString(), error.what()));
  }
  return {records_.get(), core_.out};
}

EpochSummary Machine::summarize() {
  while (state_ != State::Done)
    nextBatch();
  const uint64_t accesses = accessesCounted();
  return {.reads = accesses - core_.writes,
          .writes = core_.writes,
          .uncertain = uncertainFrom_ == kNever ? 0 : accesses - certainAccesses_,
          .library = core_.libraryAccesses,
          .checkpoints = checkpoints_,
          .unchecked = accesses - checkedAccesses_};
}

void Machine::fillBatch() {
  while (state_ != State::Done && !batchIsFull_) {
    // Whether the last segment happened is only known at its end.
    if (core_.out >= batchEnd_ + (tick() > carefulFrom_ ? format::kMaxSegmentTicks : 0))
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
    if (op_->native && tick() < nativeUntil_)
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
      op_ = jumpTarget(op);
    } else if (op.opcode < Opcode::Load) {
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
    return emit(0, 0, op.site);
  default:
    return rangePiece(op);
  }
}

void Machine::runNative() {
  const uint64_t now = tick();
  const uint64_t room = core_.out < batchEnd_ ? batchEnd_ - core_.out : 0;
  core_.stopTick = std::min(now + room, nativeUntil_);
  core_.stop = core_.out + (core_.stopTick - now);
  setNativeLimit();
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
  const bool isRange = format::isRange(op.opcode);
  op_ = &op;
  if (const uint64_t length = isRange && rangePiecesDone_ == 0 ? *words(op.operands[2]) : 0;
      length - 1 < format::kRangePieceBytes / 2 && core_.out + 2 <= core_.limit && hasRoomForWideValue()) {
    wholeRange(op, length);
    return true;
  }
  try {
    do {
      if (core_.out >= core_.stop || (events_.tick() == tick() && events_.code() > format::EventCode::MissAt) ||
          !hasRoomForWideValue())
        return false;
      if (rangePiecesDone_ == 0)
        core_.instructions += op.counted;
      if (isRange && *words(op.operands[2]) == 0)
        return true;
      isRange ? rangePiece(op) : access(op);
    } while (op_ == &op);
  } catch (...) {
    nativeFailure_ = std::current_exception();
    return false;
  }
  setNativeLimit();
  return true;
}

/// Wide values have their room reserved, but for large ones.
bool Machine::hasRoomForWideValue() const {
  if (onlyCounts_)
    return true;
  const size_t reserved = (records_.get() + kBatchCapacity - core_.out) * kUncheckedValueBytes;
  return core_.wide + reserved + format::kRangePieceBytes + 2 * sizeof(uint64_t) <=
         wideValues_.data() + wideValues_.size();
}

const Op *Machine::jumpTarget(const Op &op) const {
  const Op *code = op.function->ops.data();
  if (op.opcode == Opcode::Jump)
    return code + op.target;
  const uint64_t value = *words(op.operands[0]);
  if (op.opcode == Opcode::Branch)
    return value != 0 ? code + op.target : &op + 1;
  const auto cases = std::span(op.function->cases).subspan(op.list.first, op.list.count);
  const auto found = std::ranges::lower_bound(cases, value, {}, &SwitchCase::value);
  return found != cases.end() && found->value == value ? code + found->target : &op + 1;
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
  batchIsFull_ = !hasRoomForWideValue();
  if (!batchIsFull_ && tick() >= carefulFrom_ && op_->ahead != 0 && tick() + op_->ahead == endTick_ &&
      uncertainFrom_ == kNever)
    doubtFromHere();
  return !batchIsFull_;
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
  emit(address, value, &site);
  --tickOfFirstRecord_;
}

} // namespace memreel::replay
