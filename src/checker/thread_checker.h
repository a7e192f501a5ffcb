// Follows one stream operation by operation, keeps its shadows, and judges what it does.
//
// The machine shows it each operation: calls and returns (thread_calls.cpp), accesses, ranges and notes
// (thread_accesses.cpp), and the rest (propagation.cpp). Compiled code does the common cases itself: see shortcuts.h.
#pragma once

#include "checker/checked_stack.h"
#include "checker/propagation.h"
#include "checker/reporter.h"
#include "replay/watcher.h"

namespace memreel::checker {

/// What the checkers of all streams share.
class CheckedRun {
public:
  virtual ~CheckedRun() = default;
  virtual Reporter &reporter() = 0;
  /// Applies the heap's changes up to here.
  virtual void catchUp(scan::Instant now) = 0;
  virtual void beginEpoch(const replay::Machine &machine) = 0;
  virtual void endEpoch(const replay::Machine &machine) = 0;
  /// Why a value that looks uninitialised may not be, or nothing.
  virtual std::string_view doubtOfInitialisation() const = 0;
};

class ThreadChecker final : public replay::OrderedWatcher {
public:
  ThreadChecker(CheckedRun &run, CheckedProcess &process, const Stream &stream);

  CheckedStack &stack() { return stack_; }
  /// The library function whose call has led to a heap note, if traced code called it by name.
  const format::Callee *calleeAt(Position note) const;
  Culprit culpritAt(Position position, const SourceLocation *location);
  /// The heap has a new block, which the call that the stream is in may return.
  void noteAllocation(Tag tag) { lastAllocation_ = tag; }
  bool hasCalledExit() const { return hasCalledExit_; }

  void beginsEpoch(const replay::Machine &machine) override;
  void endsEpoch() override;
  void takesStamp(uint64_t stamp) override { stamp_ = stamp; }
  void losesCallers() override;
  bool callsQuickly(const replay::Op &call, const replay::Function &callee) override;
  bool returnsQuickly(const replay::Op &op, const replay::Op &call) override;
  void prepareShortcuts(replay::Core &core) override;
  void before(const replay::Op &op, const uint64_t *registers, uint64_t piece) override;
  void after(const replay::Op &op, const uint64_t *registers) override;
  void enters(const replay::Function &function, const uint64_t *registers, const format::Point *resumed) override;
  void stopsAt(const replay::Op &op, const uint64_t *registers) override;

private:
  struct Word {
    uint64_t value;
    Shadow shadow;
  };
  /// The stream's last call.
  struct Call {
    const replay::Op *op = nullptr;
    uint64_t tick = 0;
    uint64_t target = 0;
    bool isUnresolved = false; // it is not yet known whether its callee is traced
    bool resultGoesToCaller = false;
    std::vector<Word> arguments;
    std::vector<Shadow> scalars; // those that hints name, if they are not plain
  };
  struct FieldRoom {
    uint64_t address;
    uint64_t bytes;
  };

  // thread_checker.cpp
  Position position() const;
  Culprit culprit(const replay::Op &op);
  Operands operandsOf(const uint64_t *registers) {
    const CheckedFrame &frame = stack_.top();
    return {registers, stack_.shadowsOf(frame), frame.code->function.constants.data(),
            frame.code->constantShadows.data()};
  }
  void applyHints(const replay::Op &op, const Operands &operands);
  void decide(const replay::Op &op, const Operands &operands);
  void predicted(const replay::Op &op, const uint64_t *registers);
  void reportUninitialized(const replay::Op &op, std::string_view use, Tag origin);

  // thread_accesses.cpp
  /// Returns the exposure of the object, or kBadAccess.
  uint8_t judge(const replay::Op &op, Shadow pointer, const BadAccess &access) {
    if (pointer.undefined == 0)
      if (const TrackedObject &object = process_.objects[slotOf(pointer.tag)];
          object.tag == pointer.tag && object.holds(access.address, access.size)) [[likely]]
        return object.exposure;
    return judgeSlowly(op, pointer, access);
  }
  static constexpr uint8_t kBadAccess = 0x80;
  uint8_t judgeSlowly(const replay::Op &op, Shadow pointer, const BadAccess &access);
  void reportEnded(const replay::Op &op, Tag tag, const BadAccess &access);
  Shadow pointerOf(const replay::Op &access, const Operands &operands);
  /// These take up to 8 bytes, and `verdict` is that of `judge`.
  Shadow loadShadow(const replay::Op &op, uint64_t address, uint32_t size, uint64_t value, uint8_t verdict);
  Shadow loadShadowSlowly(const replay::Op &op, uint64_t address, uint32_t size, uint64_t value, uint8_t verdict);
  void storeShadow(const replay::Op &op, uint64_t address, uint32_t size, Word word, uint8_t verdict);
  void storeShadowSlowly(const replay::Op &op, uint64_t address, uint32_t size, Word word, uint8_t verdict);
  void loadShadows(const replay::Op &op, uint64_t address, const uint64_t *values, Shadow *result, uint8_t verdict);
  void storeShadows(const replay::Op &op, uint64_t address, const Operands &operands, uint8_t verdict);
  void beforeAccess(const replay::Op &op, const Operands &operands);
  uint8_t judgeRange(const replay::Op &op, const Operands &operands, unsigned operand, bool isWrite);
  void takeRange(const replay::Op &op, const Operands &operands);
  void takeNote(const replay::Op &op, const Operands &operands);
  void checkField(const replay::Op &op, const Operands &operands, const format::Hint &hint);

  // thread_calls.cpp
  void call(const replay::Op &op, const Operands &operands);
  void leave(const replay::Op &op, const Operands &operands);
  bool isCallee(const replay::Function &function);
  void resolveAsUntraced();
  void checkArgumentsAtCrash();
  void checkRelease(const replay::Op &op, const Word &pointer);
  void comeBack(const replay::Op &call, const uint64_t *registers);
  Tag tagOfResult(uint64_t value);
  void tagPoolBlock(const uint64_t *registers);
  void catchUpWithCallee(const replay::Function &function);
  void resume(const replay::Function &function, const uint64_t *registers, const format::Point &point);

  CheckedRun &run_;
  CheckedProcess &process_;
  const Stream &stream_;
  uint64_t threadPointer_;
  const replay::Machine *machine_ = nullptr;
  uint64_t stamp_ = 0;
  CheckedStack stack_;
  ShadowMemory::PointerVisitor noteLoss_;

  Call call_;
  std::vector<Word> returned_;
  bool hasReturned_ = false; // a traced callee has just returned those to its traced caller
  Tag lastAllocation_ = 0;
  bool hasCalledExit_ = false;
  std::array<std::pair<uint64_t, uint32_t>, 256> recentCallees_{}; // the function of each token

  // What hints have said of operations that are yet to come.
  std::vector<Shadow> passedScalars_;
  std::vector<FieldRoom> fieldRooms_;
  const replay::Op *fieldRoomsAt_ = nullptr;
  std::optional<uint64_t> allocatedBytes_;
  std::unordered_map<const replay::Op *, const StackVariable *> allocationSites_;
  uint64_t lastFrameAddress_ = 0;

  // Of the Load that the machine is running.
  uint64_t loadAddress_ = 0;
  uint8_t loadVerdict_ = 0;
};

inline Shadow ThreadChecker::loadShadow(const replay::Op &op, uint64_t address, uint32_t size, uint64_t value,
                                        uint8_t verdict) {
  const ShadowMemory::Word &word = process_.memory.at(address);
  if (address % 8 + size <= 8) [[likely]] {
    if (size == 8 ? word.undefined == 0 && word.value == value
                  : (word.undefined >> 8 * (address % 8) & lowBytes(size)) == 0) [[likely]]
      return {0, size == 8 ? word.tag : 0};
  }
  return loadShadowSlowly(op, address, size, value, verdict);
}

inline void ThreadChecker::storeShadow(const replay::Op &op, uint64_t address, uint32_t size, Word stored,
                                       uint8_t verdict) {
  ShadowMemory::Word &word = process_.memory.at(address);
  const bool replacesNothing = word.tag < origin::kFreed || (word.tag == stored.shadow.tag && size == 8);
  if (address % 8 + size > 8 || !replacesNothing ||
      (!stored.shadow.isPlain() && (verdict != 0 || size < 8 || stored.shadow.undefined != 0))) [[unlikely]]
    return storeShadowSlowly(op, address, size, stored, verdict);
  if (size == 8) {
    word = {stored.shadow, stored.value};
    return;
  }
  const uint64_t kept = ~(lowBytes(size) << 8 * (address % 8));
  word.value = (word.value & kept) | stored.value << 8 * (address % 8);
  word.undefined &= kept;
  word.tag = word.undefined != 0 ? word.tag : 0;
}

} // namespace memreel::checker
