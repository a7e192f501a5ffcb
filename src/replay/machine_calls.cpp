// Calls and returns. Arguments and results pass through the reader's own frames, so the log has nothing of them.
#include "format/abi.h"
#include "replay/machine.h"

#include <fmt/format.h>

namespace memreel::replay {
namespace {

using format::EventCode;
using format::Operand;

constexpr size_t kMaxRegisterWords = size_t{1} << 29;
constexpr size_t kArgumentRoom = format::kMaxLiveWords + 1;

} // namespace

void Machine::reserveRegisters(uint32_t count) {
  const size_t used = core_.registers - registers_.data();
  if (used + count + kArgumentRoom <= registers_.size())
    return;
  if (used + count > kMaxRegisterWords)
    throw Error("the frames of its calls take more than 4 GiB");
  registers_.resize(2 * (used + count) + kArgumentRoom);
  core_.registers = registers_.data() + used;
  core_.registersEnd = registers_.data() + registers_.size() - kArgumentRoom;
}

void Machine::pushCall(const Op *call) {
  if (core_.calls == core_.callsEnd) {
    const size_t depth = core_.calls - calls_.data();
    if (depth > format::kMaxStackDepth)
      throw Error(fmt::format("calls nest more than {} deep", format::kMaxStackDepth));
    calls_.resize(2 * depth + 64);
    core_.calls = calls_.data() + depth;
    core_.callsEnd = calls_.data() + calls_.size();
  }
  *core_.calls++ = call;
}

/// A running function always has a call to return from: it was entered, or resumed, with one.
const Op *Machine::popCall() { return core_.calls == calls_.data() ? nullptr : *--core_.calls; }

/// Leaves the arguments where the callee's parameters will be.
void Machine::call(const Op &op) {
  const Function &caller = *op.function;
  uint64_t *argument = core_.registers + caller.registers;
  for (const uint32_t word : caller.entries(op.list))
    *++argument = *words(caller.linked(Operand::decode(word)));
  calledAddress_ = op.operands[0] ? *words(op.operands[0]) : 0;
  if (onlyCounts_ || isTraced(op))
    emit(0, 0, op.site);
  else
    emitUntracedCall(op);
  if (op.flags & format::kTail) {
    std::memmove(core_.registers + 1, core_.registers + caller.registers + 1, op.list.count * sizeof(uint64_t));
  } else {
    core_.registers += caller.registers;
    pushCall(&op);
  }
  state_ = State::Calling;
}

/// The log cannot tell, since a traced function that polls at its entry looks like a callback.
bool Machine::isTraced(const Op &call) {
  if (!call.operands[0])
    return call.flags & format::kDirect;
  const uint64_t token = abi::callToken(calledAddress_, call.immediate);
  const CachedCallee &cached = core_.calleeFor(token);
  return (cached.token == token && cached.function) || program_->defines(token);
}

void Machine::emitUntracedCall(const Op &op) {
  std::array<uint64_t, format::kMaxPointerArguments> pointers{};
  size_t count = 0;
  if (op.site->callee)
    for (const format::PointerArgument &pointer : op.site->callee->pointers)
      pointers[count++] = core_.registers[op.function->registers + 1 + pointer.entry];
  if (count > Record::kPointersInRecord &&
      (!sifts_ || op.function->siftedOf(op.site + kEntersUntraced).action == SiteTest::Keep)) {
    pointers[1] = reinterpret_cast<uint64_t>(std::memcpy(core_.wide, pointers.data(), count * sizeof(uint64_t)));
    core_.wide += count * sizeof(uint64_t);
  }
  emit(pointers[0], pointers[1], op.site + kEntersUntraced);
}

/// A traced callee that was announced logs nothing, and takes a tick before it can return.
void Machine::resolveCall() {
  const bool leftSight =
      events_.tick() == tick() && events_.code() >= EventCode::Enter && events_.code() <= EventCode::Stack;
  if (!leftSight && tick() < endTick_) {
    enter(calleeOf(*op_));
    if (isWatched()) [[unlikely]]
      watcher_->enters(*op_->function, core_.registers, nullptr);
    return;
  }
  state_ = State::Outside;
  // After a tail call, untraced code stands in for the caller.
  if ((op_->flags & format::kTail) && core_.calls[-1] == nullptr) {
    popCall();
    notice(kNotices.leave);
  }
}

const Function &Machine::calleeOf(const Op &op) {
  if (const Function *known = __atomic_load_n(&op.callee, __ATOMIC_ACQUIRE))
    return *known;
  const Function *callee = nullptr;
  if (op.flags & format::kDirect) {
    callee = &program_->byIndex(op.function->module, op.immediate);
  } else {
    const uint64_t token = abi::callToken(calledAddress_, op.immediate);
    CachedCallee &cached = core_.calleeFor(token);
    if (cached.token != token || !cached.function)
      cached = {token, &program_->byToken(token)};
    callee = cached.function;
  }
  if (op.operands[0].kind() != Operand::Register)
    __atomic_store_n(&op.callee, callee, __ATOMIC_RELEASE);
  return *callee;
}

void Machine::enter(const Function &function) {
  reserveRegisters(function.registers);
  op_ = function.ops.data();
  state_ = State::Running;
}

void Machine::leave(const Op &op) {
  emit(0, 0, op.site);
  if (const Op *call = popCall())
    returnTo(*call, op.size > 0 ? words(op.operands[0]) : nullptr, op.size);
  else
    state_ = State::Outside;
}

void Machine::returnTo(const Op &call, const void *result, uint32_t resultWords) {
  core_.registers -= call.function->registers;
  if (const uint32_t count = std::min(call.size, resultWords))
    std::memmove(core_.registers + call.result, result, count * sizeof(uint64_t));
  if (isWatched()) [[unlikely]]
    watcher_->after(call, core_.registers);
  op_ = &call + 1;
  state_ = State::Running;
}

/// Compiled code has put the arguments in place.
void Machine::showCall(const Op &call, const Function &callee) {
  watcher_->before(call, core_.registers, 0);
  watcher_->enters(callee, core_.registers + call.function->registers, nullptr);
}

void Machine::showReturn(const Op &op, const Op &call) {
  watcher_->before(op, core_.registers, 0);
  uint64_t *const caller = core_.registers - call.function->registers;
  if (const uint32_t count = std::min(call.size, op.size))
    std::memmove(caller + call.result, wordsAt(op.operands[0], *op.function, core_.registers),
                 count * sizeof(uint64_t));
  watcher_->after(call, caller);
}

} // namespace memreel::replay
