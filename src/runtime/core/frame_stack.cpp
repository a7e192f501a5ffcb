#include "runtime/core/frame_stack.h"

#include "runtime/core/stream.h"

namespace memreel::runtime {
namespace {

using abi::Frame;

constexpr uint64_t kOutsideTracedCode = abi::kForeign | abi::kLost;

/// A sparse array with a Frame for each 16 bytes of address space. No two live functions share those.
class ParkedFrames {
public:
  enum class IfAbsent : bool { Null, Map };

  Frame *at(uint64_t address, IfAbsent ifAbsent) {
    const uint64_t index = address >> kGranuleBits;
    Directory *root = follow(root_, ifAbsent);
    Table *table = root ? follow((*root)[index >> (kLeafBits + kTableBits) & kTableMask], ifAbsent) : nullptr;
    Leaf *leaf = table ? follow((*table)[index >> kLeafBits & kTableMask], ifAbsent) : nullptr;
    return leaf ? &(*leaf)[index % (1U << kLeafBits)] : nullptr;
  }

private:
  static constexpr unsigned kGranuleBits = 4;
  static constexpr unsigned kLeafBits = 14;
  static constexpr unsigned kTableBits = 15;
  static constexpr uint64_t kTableMask = (1U << kTableBits) - 1;
  using Leaf = Frame[1U << kLeafBits];
  using Table = std::atomic<Leaf *>[1U << kTableBits];
  using Directory = std::atomic<Table *>[1U << kTableBits];

  template <class Node>
  static Node *follow(std::atomic<Node *> &pointer, IfAbsent ifAbsent) {
    Node *node = pointer.load(std::memory_order_acquire);
    if (node || ifAbsent == IfAbsent::Null)
      return node;
    auto *mapped = reinterpret_cast<Node *>(mapPrivate(sizeof(Node)));
    return pointer.compare_exchange_strong(node, mapped) ? mapped : node;
  }

  std::atomic<Directory *> root_;
};

using enum ParkedFrames::IfAbsent;

constinit ParkedFrames parkedFrames{};
constinit Frame unknownCallers{};
/// Counts the times that a stream took up a function which was not among its Frames.
std::atomic<uint32_t> adoptions;
/// Memory ran out, so the table does not show every adoption.
std::atomic<bool> adoptionsAreMissing;

void setParkedCaller(FrameStack &stack, Frame *caller) {
  stack.parkedCaller = caller;
  stack.bottom->address = caller ? caller->address : 0;
}

/// If they go on, those above a Frame that is kept were a fiber of their own.
void parkFramesAbove(Thread &thread, Frame *kept) {
  FrameStack &stack = thread.frames;
  Frame *const top = frameOf(thread.head().top);
  if (top <= kept)
    return;
  Frame *caller = kept == stack.bottom ? stack.parkedCaller : nullptr;
  for (const Frame *frame = kept + 1; frame <= top; ++frame) {
    Frame *place = parkedFrames.at(frame->address, Map);
    if (place) {
      copyBytes(place, frame, offsetof(Frame, adoption));
      place->link = reinterpret_cast<uint64_t>(caller);
    }
    caller = place ? place : &unknownCallers;
  }
}

Frame *findFrame(Thread &thread, uint64_t address, uint32_t function) {
  for (Frame *frame = frameOf(thread.head().top); frame > thread.frames.bottom; --frame)
    if (frame->address == address)
      return frame->function == function && !mayHaveRunElsewhere(thread, address) ? frame : nullptr;
  return nullptr;
}

/// Starts the stack afresh with a function that was parked, or that the runtime has lost sight of.
Frame &adoptFrame(Thread &thread, uint64_t address, uint32_t function) {
  FrameStack &stack = thread.frames;
  // Read the parked Frame first: one that this stream has at the same address is out of date.
  const Frame *parked = parkedFrames.at(address, Null);
  const bool wasParked = parked && parked->address == address && parked->function == function;
  Frame *caller = wasParked ? frameOf(parked->link) : &unknownCallers;
  const uint32_t listedIn = wasParked ? parked->listedIn : 0;
  leaveAllFrames(thread);
  stack.adoptionsBefore = ++adoptions;
  if (Frame *place = parkedFrames.at(address, Map)) {
    place->function = 0;
    place->adoption = stack.adoptionsBefore;
  } else {
    adoptionsAreMissing = true;
  }
  setParkedCaller(stack, caller);
  Frame &frame = stack.bottom[1];
  frame.link = reinterpret_cast<uint64_t>(stack.bottom) | kOutsideTracedCode;
  frame.address = address;
  frame.function = function;
  frame.listedIn = listedIn;
  return frame;
}

} // namespace

void resetFrames(Thread &thread) {
  FrameStack &stack = thread.frames;
  if (!stack.bottom) {
    stack.bottom = stack.first;
    stack.capacity = FrameStack::kFirstCapacity;
  }
  // A function that has lost its Frame, as under a signal handler that the runtime did not install, pops this one.
  stack.bottom->link = reinterpret_cast<uint64_t>(stack.bottom) | kOutsideTracedCode;
  setParkedCaller(stack, nullptr);
  stack.adoptionsBefore = adoptions.load(std::memory_order_relaxed);
  thread.head().top = stack.bottom->link;
}

void leaveAllFrames(Thread &thread) {
  parkFramesAbove(thread, thread.frames.bottom);
  resetFrames(thread);
}

void ensureFrameRoom(Thread &thread) {
  FrameStack &stack = thread.frames;
  const size_t used = frameOf(thread.head().top) - stack.bottom + 1;
  if (used + kMaxPollInterval + abi::kMaxCallsWithoutPoll < stack.capacity) [[likely]]
    return;
  const BlockedSignals blocked;
  // The old Frames stay mapped, since a handler that the runtime did not install may have interrupted a use of them.
  auto *larger = reinterpret_cast<Frame *>(mapPrivate(4 * stack.capacity * sizeof(Frame)));
  if (!larger) {
    derail(thread);
    resetFrames(thread);
    return;
  }
  const uint64_t distance = reinterpret_cast<uint64_t>(larger) - reinterpret_cast<uint64_t>(stack.bottom);
  copyBytes(larger, stack.bottom, used * sizeof(Frame));
  for (Frame *frame = larger; frame < larger + used; ++frame)
    frame->link += distance;
  thread.head().top += distance;
  stack.bottom = larger;
  stack.capacity *= 4;
}

Frame &returnToFrame(Thread &thread, uint64_t address, uint32_t function) {
  Frame *frame = findFrame(thread, address, function);
  if (frame)
    parkFramesAbove(thread, frame);
  else
    frame = &adoptFrame(thread, address, function);
  thread.head().top = reinterpret_cast<uint64_t>(frame);
  return *frame;
}

bool mayHaveRunElsewhere(Thread &thread, uint64_t address) {
  const Frame *place = parkedFrames.at(address, Null);
  const uint32_t adoption = place ? place->adoption : 0;
  return (adoption != 0 && static_cast<int32_t>(adoption - thread.frames.adoptionsBefore) > 0) || adoptionsAreMissing;
}

} // namespace memreel::runtime
