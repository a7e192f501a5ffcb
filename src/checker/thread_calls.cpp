// Carries shadows through calls and returns, and works out what untraced code has been given.
#include "checker/thread_checker.h"
#include "format/abi.h"

#include <csignal>
#include <ranges>

namespace memreel::checker {
namespace {

using format::Opcode;
using format::Operand;
using replay::Op;

bool usesHeap(const format::Callee *callee, format::AllocatorRole role) {
  return callee && (callee->allocatorRoles & role) && callee->family != format::AllocatorFamily::Mapping;
}

bool leadsTo(const Op &call, const format::Point &point) {
  const Op &next = (&call)[1];
  return &next == &call.function->ops[point.instruction] ||
         (next.opcode == Opcode::Jump && next.target == point.instruction);
}

} // namespace

const format::Callee *ThreadChecker::calleeAt(Position note) const {
  return call_.op && call_.tick + 1 == note.tick ? call_.op->site->callee : nullptr;
}

void ThreadChecker::call(const Op &op, const Operands &operands) {
  CheckedFrame &frame = stack_.top();
  const bool isTail = op.flags & format::kTail;
  call_.op = &op;
  call_.tick = machine_->tick();
  call_.target = op.operands[0] ? *operands.values(op.operands[0]) : 0;
  call_.isUnresolved = true;
  call_.resultGoesToCaller = !isTail || frame.returnsToCaller;
  call_.arguments.clear();
  for (const uint32_t entry : op.function->entries(op.list)) {
    const Operand argument = op.function->linked(Operand::decode(entry));
    call_.arguments.push_back({*operands.values(argument), *operands.shadowsOf(argument)});
  }
  call_.scalars.swap(passedScalars_);
  passedScalars_.clear();
  hasReturned_ = false;
  lastAllocation_ = 0;
  if (op.operands[0] && operands.shadowsOf(op.operands[0])->undefined != 0)
    reportUninitialized(op, "calls through {}", operands.shadowsOf(op.operands[0])->tag);
  if (!op.operands[0] && !(op.flags & format::kDirect))
    resolveAsUntraced();
  frame.waitingIn = &op;
  if (isTail)
    stack_.pop(position());
}

void ThreadChecker::leave(const Op &op, const Operands &operands) {
  const CheckedFrame &frame = stack_.top();
  returned_.clear();
  bool returnsAllocation = false;
  for (uint32_t i = 0; i < op.size; ++i) {
    returned_.push_back({operands.values(op.operands[0])[i], operands.shadowsOf(op.operands[0])[i]});
    returnsAllocation |= returned_.back().shadow.tag == frame.lastAllocation;
  }
  hasReturned_ = frame.returnsToCaller;
  if (!hasReturned_)
    for (const Word &word : returned_)
      process_.expose(word.shadow.tag, kFullyExposed);
  lastAllocation_ = returnsAllocation ? frame.lastAllocation : 0;
  // Its pointer may never have been in memory.
  if (const TrackedObject *block = process_.objects.find(frame.lastAllocation);
      block && !returnsAllocation && block->lastLoss.bits() == 0)
    process_.noteLoss(frame.lastAllocation, position());
  stack_.pop(position());
}

bool ThreadChecker::callsQuickly(const Op &call, const replay::Function &callee) {
  const CheckedFunction &code = *stack_.top().code;
  const size_t callers = stack_.top().shadows;
  const auto isForUntracedCode = [](const format::Hint &hint) {
    return hint.kind == format::HintKind::Passes || hint.kind == format::HintKind::PassesField;
  };
  if ((call.flags & format::kTail) || call.list.count != callee.parameterWords ||
      !std::ranges::all_of(code.hintsOf(call), isForUntracedCode) ||
      operandsOf(nullptr).shadowsOf(call.operands[0])->undefined != 0)
    return false;
  stack_.top().waitingIn = &call;
  call_.op = nullptr;
  call_.isUnresolved = hasReturned_ = false;
  passedScalars_.clear();
  lastAllocation_ = 0;
  CheckedFrame &frame = stack_.push(process_.prepared(callee));
  frame.returnsToCaller = true;
  Shadow *parameter = stack_.shadowsOf(frame);
  const Operands operands{nullptr, parameter - (frame.shadows - callers), nullptr, code.constantShadows.data()};
  for (const uint32_t entry : code.function.entries(call.list))
    *++parameter = *operands.shadowsOf(code.function.linked(Operand::decode(entry)));
  return true;
}

bool ThreadChecker::returnsQuickly(const Op &op, const Op &call) {
  const std::span<CheckedFrame> frames = stack_.frames();
  const CheckedFrame &frame = frames.back();
  if (!frame.returnsToCaller || frame.lastAllocation != 0 || frames.size() < 2 || frames.end()[-2].waitingIn != &call ||
      call.size > op.size)
    return false;
  const Operands operands = operandsOf(nullptr);
  const auto endsScope = [](const format::Hint &hint) { return hint.kind == format::HintKind::ScopeEnds; };
  if (!std::ranges::all_of(frame.code->hintsOf(op), endsScope))
    return false;
  CheckedFrame &caller = frames.end()[-2];
  for (uint32_t i = 0; i < call.size; ++i)
    stack_.shadowsOf(caller)[call.result + i] = operands.shadowsOf(op.operands[0])[i];
  caller.waitingIn = nullptr;
  lastAllocation_ = 0;
  stack_.pop(position());
  return true;
}

bool ThreadChecker::isCallee(const replay::Function &function) {
  const Op &op = *call_.op;
  if (op.flags & format::kDirect)
    return true;
  const uint64_t token = abi::callToken(call_.target, op.immediate);
  auto &[knownToken, id] = recentCallees_[support::hashToBits(token, 8)];
  if (knownToken != token) {
    const replay::FunctionEntry *entry = process_.names().trace().contents().catalog().byToken(process_.id(), token);
    knownToken = token;
    id = entry ? entry->definition.id : 0;
  }
  return id == function.id;
}

void ThreadChecker::checkRelease(const Op &op, const Word &pointer) {
  if (pointer.value == 0 || pointer.shadow.undefined != 0 || process_.hasOwnAllocator)
    return;
  const Tag tag = pointer.shadow.tag;
  const TrackedObject *object = process_.objects.find(tag);
  if (object && regionOf(tag) == Region::Heap && object->start == pointer.value)
    return;
  scan::Block block;
  const bool isInBlock = process_.heap().find(pointer.value, block);
  const bool isBlock = isInBlock && block.address == pointer.value;
  const bool hasEnded = isPointer(tag) && !object && process_.objects.hasEnded(tag);
  if (isPooled(tag) || (isBlock && (!hasEnded || process_.objects[process_.slotOfBlock(block)].isFromLibrary)))
    return;
  if (regionOf(tag) == Region::Heap ? hasEnded : !isPointer(tag) && process_.heap().isFreed(pointer.value))
    run_.reporter().doubleFree(process_, culprit(op), pointer.value, hasEnded ? tag : 0);
  else if (object || hasEnded)
    run_.reporter().invalidFree(process_, culprit(op), pointer.value, tag);
  else if (const Tag around = isInBlock ? process_.adopt(pointer.value) : 0)
    run_.reporter().invalidFree(process_, culprit(op), pointer.value, around);
}

/// What a call of untraced code accesses is recorded once it returns, so one that crashes is judged by its pointers.
void ThreadChecker::checkArgumentsAtCrash() {
  const bool hasCrashed = stream_.signal == SIGSEGV || stream_.signal == SIGBUS || stream_.signal == SIGABRT;
  const bool isInCall = call_.op && call_.tick + 1 == machine_->tick() && call_.op->site->callee;
  if (!hasCrashed || !isInCall || usesHeap(call_.op->site->callee, format::kReleasesBlock))
    return;
  for (const format::PointerArgument &argument : call_.op->site->callee->pointers)
    if (const auto &[value, shadow] = call_.arguments[argument.entry]; isPointer(shadow.tag))
      if (const TrackedObject *object = process_.objects.find(shadow.tag); !object || !object->holds(value, 0))
        judgeSlowly(*call_.op, shadow, {value, 0, (argument.uses & format::kMayWrite) != 0});
}

void ThreadChecker::resolveAsUntraced() {
  if (!std::exchange(call_.isUnresolved, false) || !call_.op->site->callee)
    return;
  const Op &op = *call_.op;
  const format::Callee &callee = *op.site->callee;
  const std::string_view use = callee.name.empty() ? "passes {} to untraced code" : "passes {} to {}";
  hasCalledExit_ |= callee.name == "exit";
  for (const Shadow &scalar : call_.scalars) {
    if (scalar.undefined != 0)
      reportUninitialized(op, use, scalar.tag);
    process_.expose(scalar.tag, kFullyExposed);
  }
  for (const format::PointerArgument &argument : callee.pointers) {
    const auto &[value, shadow] = call_.arguments[argument.entry];
    if (shadow.undefined != 0)
      reportUninitialized(op, use, shadow.tag);
    const uint8_t exposure =
        (argument.uses & format::kMayWrite ? kMayBeWritten : 0) | (argument.uses & format::kMayKeep ? kMayBeKept : 0);
    if (exposure != 0)
      process_.expose(isPointer(shadow.tag) ? shadow.tag : process_.adopt(value), exposure);
  }
  if (usesHeap(&callee, format::kReleasesBlock) && !callee.pointers.empty())
    checkRelease(op, call_.arguments[callee.pointers.front().entry]);
}

/// Untraced code mostly returns a new block, or a pointer into one of its arguments.
Tag ThreadChecker::tagOfResult(uint64_t value) {
  if (TrackedObject *block = process_.objects.find(lastAllocation_); block && block->start == value) {
    block->isSeen = true;
    return stack_.top().lastAllocation = block->tag;
  }
  for (const Word &argument : call_.arguments)
    if (const TrackedObject *object = process_.objects.find(argument.shadow.tag); object && object->holds(value, 1))
      return object->tag;
  return process_.adopt(value);
}

/// An annotation returns nothing, so whatever points at the new block in the pool's function now has its provenance.
void ThreadChecker::tagPoolBlock(const uint64_t *registers) {
  const TrackedObject *block = process_.objects.find(lastAllocation_);
  if (!block)
    return;
  const CheckedFrame &frame = stack_.top();
  const auto retag = [block](Shadow &shadow, uint64_t value) {
    if (value == block->start && shadow.undefined == 0)
      shadow.tag = block->tag;
  };
  for (uint32_t i = 0; i < frame.code->function.registers; ++i)
    retag(stack_.shadowsOf(frame)[i], registers[i]);
  if (frame.address != 0)
    process_.memory.forEachWord(frame.address + frame.code->low, frame.code->high - frame.code->low,
                                [&](uint64_t, ShadowMemory::Word &word) { retag(word, word.value); });
}

void ThreadChecker::comeBack(const Op &call, const uint64_t *registers) {
  if (stack_.empty() || &stack_.top().code->function != call.function) {
    stack_.forgetFrom(0);
    stack_.clearShadows(stack_.push(process_.prepared(*call.function)));
  }
  CheckedFrame &frame = stack_.top();
  frame.waitingIn = nullptr;
  Shadow *result = stack_.shadowsOf(frame) + call.result;
  const uint64_t *values = registers + call.result;
  if (std::exchange(hasReturned_, false)) {
    for (uint32_t i = 0; i < call.size; ++i)
      result[i] = i < returned_.size() && returned_[i].value == values[i] ? returned_[i].shadow : Shadow{};
    frame.lastAllocation = lastAllocation_ != 0 ? lastAllocation_ : frame.lastAllocation;
    return;
  }
  resolveAsUntraced();
  run_.catchUp({stamp_, stream_.id, machine_->tick()});
  const format::Callee *callee = call.site->callee;
  if (usesHeap(callee, format::kAllocatesBlock) && callee->pointers.empty()) {
    if (TrackedObject *block = process_.objects.find(lastAllocation_))
      block->isSeen = true;
    else if (call.size > 0 && *values != 0)
      process_.hasOwnAllocator = true;
  }
  if (isPooled(lastAllocation_))
    tagPoolBlock(registers);
  for (uint32_t i = 0; i < call.size; ++i)
    result[i] = {0, tagOfResult(values[i])};
  // Callbacks may have made calls since, and what hints said of this one's arguments still holds.
  call_.op = &call;
}

void ThreadChecker::losesCallers() {
  resolveAsUntraced();
  run_.catchUp({stamp_, stream_.id, machine_->tick()});
  stack_.forgetFrom(0);
}

/// The machine does not follow a call that takes an epoch's last tick, so nobody has run the callee up to its first.
void ThreadChecker::catchUpWithCallee(const replay::Function &function) {
  std::vector<uint64_t> registers(function.registers);
  for (size_t i = 0; i < std::min<size_t>(function.parameterWords, call_.arguments.size()); ++i)
    registers[1 + i] = call_.arguments[i].value;
  enters(function, registers.data(), nullptr);
  stack_.top().spansEpochs = true;
  for (const Op *op = function.ops.data(); op->opcode < Opcode::Load || format::isControl(op->opcode);) {
    if (op->opcode == Opcode::Unreachable)
      return;
    before(*op, registers.data(), 0);
    if (op->opcode < Opcode::Load)
      replay::evaluate(*op++, registers.data());
    else
      op = replay::jumpTarget(*op, registers.data());
  }
}

/// The shadows of the function's registers are kept only if it surely goes on from where it stood.
void ThreadChecker::resume(const replay::Function &function, const uint64_t *registers, const format::Point &point) {
  if (call_.isUnresolved && call_.tick + 1 == machine_->epoch().epoch.firstTick && call_.tick + 1 == machine_->tick() &&
      isCallee(function))
    catchUpWithCallee(function);
  const uint64_t address = registers[0];
  const std::span<CheckedFrame> frames = stack_.frames();
  size_t kept = frames.size();
  while (kept > 0 && (&frames[kept - 1].code->function != &function ||
                      (frames[kept - 1].address != 0 && frames[kept - 1].address != address)))
    --kept;
  const Op *call = kept > 0 ? frames[kept - 1].waitingIn : nullptr;
  const bool goesOn = kept > 0 && kept == frames.size() && (!call || leadsTo(*call, point)) &&
                      (frames.back().spansEpochs || frames.back().address != 0);
  if (goesOn && call)
    return comeBack(*call, registers);
  if (goesOn)
    return;
  resolveAsUntraced();
  run_.catchUp({stamp_, stream_.id, machine_->tick()});
  hasReturned_ = false;
  // Whatever the lost registers pointed to may still be freed.
  for (const CheckedFrame &frame : frames.subspan(kept > 0 ? kept - 1 : 0))
    for (const Shadow &shadow : std::span(stack_.shadowsOf(frame), frame.code->function.recipe->firstLocal))
      process_.expose(shadow.tag, kMayBeKept);
  if (kept > 0 && frames[kept - 1].address != 0)
    stack_.unwindTo(kept, position());
  stack_.forgetFrom(kept);
  for (CheckedFrame &frame : std::views::reverse(stack_.frames()))
    if (!std::exchange(frame.spansEpochs, false))
      break;
  CheckedFrame &frame = kept > 0 ? stack_.top() : stack_.push(process_.prepared(function));
  frame.address = address;
  frame.shadowBias = process_.memory.biasOf(address + frame.code->low, address + frame.code->high);
  frame.waitingIn = nullptr;
  stack_.clearShadows(frame);
}

void ThreadChecker::enters(const replay::Function &function, const uint64_t *registers, const format::Point *resumed) {
  if (resumed)
    return resume(function, registers, *resumed);
  const bool isCalled = call_.isUnresolved && isCallee(function);
  if (!isCalled) {
    resolveAsUntraced();
    run_.catchUp({stamp_, stream_.id, machine_->tick()});
  }
  call_.isUnresolved = hasReturned_ = false;
  CheckedFrame &frame = stack_.push(process_.prepared(function));
  frame.returnsToCaller = isCalled && call_.resultGoesToCaller;
  Shadow *parameters = stack_.shadowsOf(frame) + 1;
  for (uint32_t i = 0; i < function.parameterWords; ++i) {
    const bool isPassed = isCalled && i < call_.arguments.size() && call_.arguments[i].value == registers[1 + i];
    parameters[i] = isPassed ? call_.arguments[i].shadow : Shadow{0, process_.adopt(registers[1 + i])};
  }
}

} // namespace memreel::checker
