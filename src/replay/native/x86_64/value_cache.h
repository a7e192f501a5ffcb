// Keeps recipe registers in the processor's within straight-line code. Results go to the frame at once, but for those
// in local registers, which go there only if something has to read them from it.
#pragma once

#include "replay/native/x86_64/assembler.h"

namespace memreel::replay::x86 {

inline Xbyak::RegExp frameWord(uint32_t index) { return kRegisters + size_t{8} * index; }

class ValueCache {
public:
  /// With `isWatched`, the operands of hints count as read too.
  ValueCache(Assembler &assembler, const Function &function, bool isWatched);

  /// Call before each operation.
  void moveTo(uint32_t position) { position_ = position; }

  // What these give stays valid while an operation asks for a few more.
  Xbyak::Reg64 word(format::Operand operand);
  Xbyak::Reg64 freeWord();
  /// One word, zero-extended, or two.
  Xbyak::Xmm vector(format::Operand operand, uint32_t words);
  Xbyak::Xmm freeVector();
  /// Sixteen bytes that are kept beside the code.
  Xbyak::Address pooled(uint64_t low, uint64_t high);

  /// Stores a result that was computed in a free register.
  void define(uint32_t index, const Xbyak::Reg64 &value);
  void define(uint32_t index, uint32_t words, const Xbyak::Xmm &value);
  void forgetAll();

  struct Entry {
    int reg = 0;
    uint32_t index = 0;
    uint32_t words = 0; // zero if it holds no recipe register
    uint64_t lastUse = 0;
    uint32_t unsavedUntil = 0; // if the frame lacks it: one past the last operation that reads it
  };
  struct Contents {
    std::array<Entry, 6> words;
    std::array<Entry, 14> vectors;
  };
  const Contents &contents() const { return contents_; }
  /// For code that is reached only from where these were the contents.
  void assume(const Contents &contents) { contents_ = contents; }
  /// Completes the frame for the interpreter, which goes on at `position`.
  void save(const Contents &contents, uint32_t position);
  /// Fills the processor's registers as they were at some point, for code that comes in from the interpreter.
  void reload(const Contents &contents);
  void emitPool();

private:
  void findLastReads(bool isWatched);
  void store(const Entry &entry, bool isVector);
  void saveOverlapping(uint32_t index, uint32_t words, bool overwritten);
  void defineIn(std::span<Entry> entries, int reg, uint32_t index, uint32_t words);
  bool holdsVectors(std::span<const Entry> entries) const { return entries.data() == contents_.vectors.data(); }
  Entry &pick(std::span<Entry> entries);
  Entry *find(std::span<Entry> entries, uint32_t index, uint32_t words);
  void note(std::span<Entry> entries, int reg, uint32_t index, uint32_t words);
  void loadVector(const Xbyak::Xmm &to, uint32_t index, uint32_t words);

  Assembler &a_;
  const Function &function_;
  Contents contents_;
  uint64_t clock_ = 0;
  uint32_t position_ = 0;
  std::vector<uint32_t> readUntil_; // for each operation, one past the last that reads its result, if that is local
  std::map<std::pair<uint64_t, uint64_t>, Xbyak::Label> pool_;
};

} // namespace memreel::replay::x86
