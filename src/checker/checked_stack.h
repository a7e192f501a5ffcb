// The calls that one stream is in, with the shadows of their registers and the lives of their variables.
#pragma once

#include "checker/checked_process.h"

namespace memreel::checker {

struct CheckedFrame {
  const CheckedFunction *code = nullptr;
  size_t shadows = 0;      // where its own start, in the stack's
  size_t variables = 0;    // likewise
  uint64_t address = 0;    // zero until it is known
  uint64_t shadowBias = 0; // of its variables: see ShadowMemory::biasOf
  const replay::Op *waitingIn = nullptr;
  const CallPath *path = nullptr; // once asked for
  Tag lastAllocation = 0;         // the last new block that a call has returned to it
  bool hasLiveVariables = false;  // their bytes have shadows that must not outlast it
  bool returnsToCaller = false;   // rather than to untraced code
  bool spansEpochs = false;       // so the next epoch takes it up where it stood
};

class CheckedStack {
public:
  explicit CheckedStack(CheckedProcess &process) : process_(process) {}

  bool empty() const { return frames_.empty(); }
  CheckedFrame &top() { return frames_.back(); }
  std::span<CheckedFrame> frames() { return frames_; }
  /// Valid until the next push.
  Shadow *shadowsOf(const CheckedFrame &frame) { return shadows_.data() + frame.shadows; }
  /// The slots of the top frame's variables, in the ObjectTable.
  const uint32_t *variableSlots() { return slots_.data() + top().variables; }

  /// Its registers' shadows are whatever an earlier call left, until they are written.
  CheckedFrame &push(const CheckedFunction &code);
  void clearShadows(const CheckedFrame &frame) {
    std::fill_n(shadowsOf(frame), frame.code->function.registers, Shadow{});
  }
  /// The top function has just started, and its frame is here.
  void placeNewFrame(uint64_t address);
  /// The top function returns, so its variables end.
  void pop(Position when);
  /// Drops the frames from this many on. They were jumped over, or belong to a fiber that may go on.
  void forgetFrom(size_t kept);
  /// An exception or a jump has led back to the last of so many frames. Those that it called have ended, but those
  /// under untraced code may belong to a fiber.
  void unwindTo(size_t kept, Position when);
  /// The stream has ended, and another may get its stack. Its pointers stay, as roots.
  void abandon();

  /// A pointer to a variable of the top frame.
  Tag tagOf(uint32_t variable) {
    const uint32_t slot = slots_[top().variables + variable];
    return slot != ObjectTable::kUntakenSlot ? process_.objects[slot].tag : takeAddress(variable);
  }
  void beginScope(uint32_t variable);
  void endScope(uint32_t variable, Position when);
  /// For `alloca` and arrays of variable length.
  Tag allocate(const StackVariable &site, uint64_t address, uint64_t size);
  /// Some of those have been given back, for calls to use.
  void restoreStack();

  /// The calls that led to the top frame.
  const CallPath &path();
  /// The process has started again, so every slot here is stale.
  void dropAll();

private:
  Tag takeAddress(uint32_t variable);
  std::span<uint32_t> slotsOf(const CheckedFrame &frame);
  void forget(CheckedFrame &frame);

  CheckedProcess &process_;
  std::vector<CheckedFrame> frames_;
  std::vector<Shadow> shadows_;
  std::vector<uint32_t> slots_; // for each frame: one for each variable, and then those of what it has allocated
};

} // namespace memreel::checker
