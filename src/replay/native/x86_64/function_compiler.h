// Compiles one function. Its rare paths follow the rest, and most of them hand over to the interpreter.
#pragma once

#include "replay/native/compiler.h"
#include "replay/native/x86_64/value_cache.h"

#include <deque>
#include <functional>

namespace memreel::replay::x86 {

class FunctionCompiler {
public:
  FunctionCompiler(Assembler &assembler, Function &function, Shortcuts *shortcuts);

  void compile();

private:
  struct Target;

  // function_compiler.cpp
  void findTargets();
  void compileOp(Op &op);
  void countInstructions(const Op &op);
  void compilePure(const Op &op);
  void copyWords(uint32_t result, format::Operand from, uint32_t words);
  void choose(const Op &op);
  void branch(const Op &op);
  void dispatch(const Op &op);
  void search(const Xbyak::Reg64 &value, std::span<const SwitchCase> cases, Xbyak::Label &otherwise);
  bool feedsBranch(const Op &op) const;
  Xbyak::Label &jumpTo(uint32_t target);
  void arriveAt(Op &op, Target &target);
  void offerEntry(Op &op);
  /// Emits `code` later, at the returned label.
  Xbyak::Label &rarely(std::function<void()> code);
  Xbyak::Label &exitAt(const Op &op);
  void leaveTo(const Op &op, const ValueCache::Contents &contents);
  uint32_t positionOf(const Op &op) const { return &op - function_.ops.data(); }

  // tick_compiler.cpp
  bool compileTick(Op &op);
  bool writesRecords() const { return function_.yield != Yield::Counts && !sifts(); }
  void awaitTick(const Op &op, std::optional<Xbyak::RegExp> loadedPlace = std::nullopt);
  void emitRecord(const Op &op, const ReplaySite *site);
  void takeEvent(format::EventCode code, uint32_t words, Xbyak::Label &otherwise);
  void copyFromEvent(uint32_t words, uint32_t into, uint32_t skipped);
  bool reports(const ReplaySite *site) const;
  Xbyak::Reg64 nextRecord();
  void note(const Op &op);
  void recordPointers(const Op &op, const ValueCache::Contents &contents);
  void callUntraced(const Op &op, const ValueCache::Contents &contents, Xbyak::Label &otherwise);
  void enterAgain(const Op &op, const ValueCache::Contents &contents, Xbyak::Label &otherwise);
  void access(const Op &op);
  void interpretAccess(Op &op);
  void predict(const Op &op);
  void moveBytes(const Op &op, const Xbyak::RegExp &place, format::Operand stored, bool records);
  void call(Op &op);
  void leave(const Op &op);

  // sieve_compiler.cpp
  bool sifts() const { return function_.yield == Yield::Sifted; }
  /// Where an access's address can be had: `base + offset`, or `offset` alone.
  struct AccessAddress {
    std::optional<Xbyak::Reg64> base;
    uint64_t offset;
  };
  void siftAccess(const Op &op, const AccessAddress &address, const Xbyak::RegExp &place);
  void siftOperation(const Op &op, const ReplaySite *site);
  void loadAddress(const AccessAddress &address, uint64_t extra);
  void testValue(const Op &op, const AccessAddress &address, const Xbyak::RegExp &place, Xbyak::Label &passes);
  void keepAccess(const Op &op, const AccessAddress &address, const Xbyak::RegExp &place);
  void finishKept(const Xbyak::Reg64 &record, const ReplaySite *site, bool isNeeded);
  void beforeSiftedCall(const Op &op);
  void afterSiftedCall(const Op &op);

  // watcher_compiler.cpp; these emit nothing without a watcher
  /// Changes rax and the flags.
  void callWatcher(const Op &op, Shown shown, const ValueCache::Contents &contents = {});
  /// Keeps rax, which points at the words of the event that follows.
  void showBeforeEvent(const Op &op, const ValueCache::Contents &contents);
  void showOperation(const Op &op, const Xbyak::RegExp &place = {});

  Assembler &a_;
  Function &function_;
  Shortcuts *shortcuts_;
  ValueCache cache_;
  struct Target {
    Xbyak::Label label;
    uint32_t ways = 0;                            // of getting there
    std::optional<ValueCache::Contents> contents; // if the only way is an earlier jump
  };
  std::unordered_map<uint32_t, Target> targets_;
  std::deque<std::pair<Xbyak::Label, std::function<void()>>> rarePaths_;
  std::deque<Xbyak::Label> labels_;
  unsigned ticksSinceEntry_ = 0;
};

} // namespace memreel::replay::x86
