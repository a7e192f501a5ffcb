// The events that are no misses: where untraced code led, and checkpoints.
#include "replay/float_mode.h"
#include "replay/machine.h"

#include <fmt/format.h>

namespace memreel::replay {
namespace {

using format::EventCode;

[[noreturn]] void failCheckpoint(std::string_view what) {
  throw Error(fmt::format("a checkpoint finds that {} in the replay not what the program had; unless the program "
                          "corrupted its own stack or log, this is a bug in memreel, so please report it",
                          what));
}

} // namespace

/// These hold whatever the thread is doing.
bool Machine::takeSideEvent() {
  switch (events_.code()) {
  case EventCode::Stamp:
    events_.open();
    loggedStamp_ += events_.take<uint64_t>();
    announceStamp(loggedStamp_);
    break;
  case EventCode::FloatMode:
    events_.open();
    floatMode_ = events_.take<uint32_t>();
    FloatModeScope::set(floatMode_);
    break;
  case EventCode::MirrorSum:
    takeMirrorSum();
    break;
  default:
    return false;
  }
  events_.advance();
  return true;
}

const Function &Machine::functionById(uint32_t id) {
  auto &[knownId, function] = recentFunctions_[id % recentFunctions_.size()];
  if (knownId != id || !function) {
    function = &program_->byId(id);
    knownId = id;
  }
  return *function;
}

void Machine::takeControlEvent() {
  if (events_.code() == EventCode::Enter || events_.code() == EventCode::Reenter)
    return takeEntry(events_.code() == EventCode::Reenter);
  if (events_.code() != EventCode::Return)
    return takeStack();
  const Op *call = popCall();
  if (!call)
    throw Error("untraced code returns to no call");
  notice(kNotices.leave);
  events_.open();
  returnTo(*call, events_.takeBytes(call->size * sizeof(uint64_t)), call->size);
  events_.advance();
}

void Machine::takeEntry(bool isCheckpoint) {
  events_.open();
  const Function &function = functionById(events_.take<uint64_t>());
  enter(function);
  const size_t bytes = function.parameterWords * sizeof(uint64_t);
  const uint8_t *parameters = events_.takeBytes(bytes);
  if (isCheckpoint && std::memcmp(core_.registers + 1, parameters, bytes) != 0)
    failCheckpoint("the arguments of a call are");
  if (isCheckpoint)
    passCheckpoint();
  std::memcpy(core_.registers + 1, parameters, bytes);
  pushCall(nullptr);
  notice(kNotices.enter);
  if (isWatched()) [[unlikely]]
    watcher_->enters(function, core_.registers, nullptr);
  events_.advance();
}

/// The stack is followed by the entry of a function under it, or by the live values of its innermost frame.
void Machine::takeStack() {
  if (events_.code() != EventCode::Stack)
    throw Error("the log has an event that the recipes do not expect");
  snapshots_->read(events_);
  core_.calls = calls_.data();
  core_.registers = registers_.data();
  rangePiecesDone_ = 0;
  state_ = State::Outside;
  if (!nextIs(EventCode::Resume) && orderedWatcher_ && !snapshots_->innermost())
    orderedWatcher_->losesCallers();
  if (!nextIs(EventCode::Resume))
    return notice(kNotices.newStack, reinterpret_cast<uint64_t>(snapshots_->innermost()));

  const format::StackFrame *frame = snapshots_->innermostFrame();
  if (!frame)
    throw Error("a frame that the program has overwritten goes on running");
  const Function &function = functionById(frame->function);
  if (frame->point >= function.recipe->points.size())
    throw Error("a function resumes at a point that it does not have");
  const format::Point &point = function.recipe->points[frame->point];
  enter(function);
  core_.registers[0] = frame->address;
  events_.open();
  for (const uint32_t live : function.entries(point.live))
    core_.registers[live & ~format::kLooseRegister] = events_.take<uint64_t>();
  op_ += point.instruction;
  pushCall(nullptr);
  notice(kNotices.newStack, reinterpret_cast<uint64_t>(snapshots_->innermost()->caller));
  notice(kNotices.enter, frame->address, function.id);
  if (isWatched()) [[unlikely]]
    watcher_->enters(function, core_.registers, &point);
  events_.advance();
}

void Machine::takeCheck() {
  const Function &function = *op_->function;
  events_.open();
  const auto index = events_.take<uint32_t>();
  const Op *op =
      index < function.recipe->points.size() ? &function.ops[function.recipe->points[index].instruction] : nullptr;
  while (op && op->opcode < format::Opcode::Load)
    ++op;
  if (op != op_)
    failCheckpoint("the path is");
  if (events_.take<uint32_t>() != core_.missSum)
    failCheckpoint("the addresses of loads are");
  for (const uint32_t live : function.entries(function.recipe->points[index].live))
    if (const auto logged = events_.take<uint64_t>();
        !(live & format::kLooseRegister) && core_.registers[live] != logged)
      failCheckpoint("a value in a loop is");
  passCheckpoint();
  events_.advance();
}

void Machine::takeMirrorSum() {
  events_.open();
  const auto sum = events_.take<uint64_t>();
  const auto missSum = events_.take<uint32_t>();
  const bool memoryAgrees = sum == mirror_->sum(events_.takeBytes(format::kMirrorPageMapBytes));
  failedMirrorSum_ = !memoryAgrees || missSum != core_.missSum;
  if (failedMirrorSum_)
    failCheckpoint(memoryAgrees ? "the addresses of loads are" : "the contents of memory are");
  passCheckpoint();
}

void Machine::passCheckpoint() {
  ++checkpoints_;
  checkedUntil_ = tick();
  checkedAccesses_ = accessesCounted();
  // A batch that ends here needs no later one to tell whether its ticks are certain.
  if (sifts_ && tick() <= carefulFrom_)
    batchIsFull_ = core_.kept >= kept_.get() + kFewSiftedRecords || tick() - batchFirstTick_ >= kSiftedBatchTicks;
}

} // namespace memreel::replay
