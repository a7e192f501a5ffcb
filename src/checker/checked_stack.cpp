#include "checker/checked_stack.h"

namespace memreel::checker {

CheckedFrame &CheckedStack::push(const CheckedFunction &code) {
  const size_t first = empty() ? 0 : top().shadows + top().code->function.registers;
  if (first + code.function.registers > shadows_.size())
    shadows_.resize(2 * (first + code.function.registers));
  shadows_[first] = {};
  frames_.push_back({.code = &code, .shadows = first, .variables = slots_.size()});
  for (size_t i = 0; i < code.variables.size(); ++i)
    slots_.push_back(ObjectTable::kUntakenSlot);
  return top();
}

std::span<uint32_t> CheckedStack::slotsOf(const CheckedFrame &frame) {
  const size_t end = &frame == &top() ? slots_.size() : (&frame)[1].variables;
  return std::span(slots_).subspan(frame.variables, end - frame.variables);
}

void CheckedStack::placeNewFrame(uint64_t address) {
  CheckedFrame &frame = top();
  frame.address = address;
  frame.hasLiveVariables = true;
  // Untraced code may have jumped out of its callback, and then called this one in the same part of the stack.
  if (!frame.returnsToCaller)
    for (size_t i = frames_.size() - 1; i > 0 && frames_[i - 1].address <= address; --i)
      forget(frames_[i - 1]);
  for (const StackVariable *variable : frame.code->variables)
    if (!variable->hasScope)
      process_.memory.fill(address + variable->offset, variable->size, origin::ofVariable(variable->index));
  frame.shadowBias = process_.memory.biasOf(address + frame.code->low, address + frame.code->high);
}

void CheckedStack::pop(Position when) {
  CheckedFrame &frame = top();
  if (slots_.size() == frame.variables)
    return frames_.pop_back();
  const ShadowMemory::PointerVisitor lost = [this, &when](Tag tag) { process_.noteLoss(tag, when); };
  size_t index = 0;
  for (const uint32_t slot : slotsOf(frame)) {
    const bool isAllocated = index++ >= frame.code->variables.size();
    if (slot == ObjectTable::kUntakenSlot)
      continue;
    const TrackedObject &object = process_.objects[slot];
    if (isAllocated)
      process_.memory.fill(object.start, object.size, 0, &lost);
    process_.endVariable(slot, when);
  }
  if (frame.hasLiveVariables)
    process_.memory.fill(frame.address + frame.code->low, frame.code->high - frame.code->low, 0, &lost);
  slots_.resize(frame.variables);
  frames_.pop_back();
}

/// A fiber's variables may still hold pointers, so those stay.
void CheckedStack::forget(CheckedFrame &frame) {
  frame.shadowBias = 0;
  for (uint32_t &slot : slotsOf(frame)) {
    if (slot == ObjectTable::kUntakenSlot)
      continue;
    process_.memory.define(process_.objects[slot].start, process_.objects[slot].size);
    process_.objects.forget(std::exchange(slot, ObjectTable::kUntakenSlot));
  }
  if (std::exchange(frame.hasLiveVariables, false))
    process_.memory.define(frame.address + frame.code->low, frame.code->high - frame.code->low);
}

void CheckedStack::forgetFrom(size_t kept) {
  for (; frames_.size() > kept; frames_.pop_back()) {
    forget(top());
    slots_.resize(top().variables);
  }
}

void CheckedStack::unwindTo(size_t kept, Position when) {
  size_t called = kept;
  while (kept > 0 && called < frames_.size() && frames_[called].returnsToCaller)
    ++called;
  forgetFrom(called);
  while (frames_.size() > kept)
    pop(when);
}

void CheckedStack::abandon() {
  for (CheckedFrame &frame : frames_)
    forget(frame);
}

void CheckedStack::dropAll() {
  for (uint32_t &slot : slots_)
    slot = ObjectTable::kUntakenSlot;
  for (CheckedFrame &frame : frames_) {
    frame.hasLiveVariables = false;
    frame.shadowBias = 0;
  }
  std::ranges::fill(shadows_, Shadow{});
}

Tag CheckedStack::takeAddress(uint32_t variable) {
  const CheckedFrame &frame = top();
  if (frame.address == 0)
    return 0;
  const StackVariable &taken = *frame.code->variables[variable];
  const Tag tag = process_.objects.add(Region::Stack, taken.index, frame.address + taken.offset, taken.size).tag;
  slots_[frame.variables + variable] = slotOf(tag);
  return tag;
}

void CheckedStack::beginScope(uint32_t variable) {
  CheckedFrame &frame = top();
  if (frame.address == 0)
    return;
  const StackVariable &begun = *frame.code->variables[variable];
  frame.hasLiveVariables = true;
  process_.memory.fill(frame.address + begun.offset, begun.size, origin::ofVariable(begun.index));
  if (const uint32_t slot = slots_[frame.variables + variable]; slot != ObjectTable::kUntakenSlot) {
    TrackedObject &object = process_.objects[slot];
    object.size = begun.size;
    object.isOutOfScope = false;
    object.exposure = 0;
  }
}

void CheckedStack::endScope(uint32_t variable, Position when) {
  const CheckedFrame &frame = top();
  if (frame.address == 0)
    return;
  const StackVariable &ended = *frame.code->variables[variable];
  const uint32_t slot = slots_[frame.variables + variable];
  if (slot == ObjectTable::kUntakenSlot || !ended.hasScope || process_.objects[slot].isOutOfScope)
    return;
  TrackedObject &object = process_.objects[slot];
  object.size = 0;
  object.isOutOfScope = true;
  object.lastLoss = PackedPosition(when);
}

Tag CheckedStack::allocate(const StackVariable &site, uint64_t address, uint64_t size) {
  // The stack grows down, so those that do not lie above the new one have been given back.
  const size_t first = top().variables + top().code->variables.size();
  for (; slots_.size() > first; slots_.pop_back()) {
    const uint32_t slot = slots_.back();
    if (slot == ObjectTable::kUntakenSlot)
      continue;
    if (process_.objects[slot].start >= address + size)
      break;
    process_.memory.fill(process_.objects[slot].start, process_.objects[slot].size, 0);
    process_.objects.forget(slot);
  }
  process_.memory.fill(address, size, origin::ofVariable(site.index));
  const Tag tag = process_.objects.add(Region::Stack, site.index, address, size).tag;
  slots_.push_back(slotOf(tag));
  return tag;
}

void CheckedStack::restoreStack() {
  for (const uint32_t slot : slotsOf(top()).subspan(top().code->variables.size()))
    if (slot != ObjectTable::kUntakenSlot)
      process_.memory.define(process_.objects[slot].start, process_.objects[slot].size);
}

const CallPath &CheckedStack::path() {
  size_t known = frames_.size();
  while (known > 0 && !frames_[known - 1].path)
    --known;
  replay::CallPaths &paths = process_.names().trace().contents().callPaths();
  for (size_t i = known; i < frames_.size(); ++i) {
    const CheckedFrame *caller = i > 0 ? &frames_[i - 1] : nullptr;
    frames_[i].path = !caller             ? &replay::CallPaths::root()
                      : caller->waitingIn ? &paths.extend(*caller->path, *caller->waitingIn->site->location)
                                          : caller->path;
  }
  return empty() ? replay::CallPaths::root() : *top().path;
}

} // namespace memreel::checker
