#include "replay/native/x86_64/value_cache.h"

#include "replay/recipe_check.h"

#include <algorithm>
#include <utility>

namespace memreel::replay::x86 {

using namespace Xbyak::util;
using Xbyak::Reg64;
using Xbyak::Xmm;

ValueCache::ValueCache(Assembler &assembler, const Function &function, bool isWatched)
    : a_(assembler), function_(function) {
  for (size_t i = 0; i < contents_.words.size(); ++i)
    contents_.words[i].reg = rsi.getIdx() + static_cast<int>(i);
  for (size_t i = 0; i < contents_.vectors.size(); ++i)
    contents_.vectors[i].reg = xmm2.getIdx() + static_cast<int>(i);
  findLastReads(isWatched);
}

void ValueCache::findLastReads(bool isWatched) {
  std::multimap<uint32_t, format::Operand> hinted;
  for (const format::Hint &hint : function_.recipe->hints)
    if (isWatched && hint.hasOperand())
      hinted.emplace(hint.instruction, format::Operand::decode(hint.a));
  std::vector<uint32_t> untilByRegister(function_.registers);
  const auto registersOf = [&](uint32_t first, uint32_t words) {
    return std::span(untilByRegister)
        .subspan(std::min(first, function_.registers))
        .first(std::min(words, function_.registers - std::min(first, function_.registers)));
  };
  readUntil_.resize(function_.ops.size());
  for (uint32_t position = function_.ops.size(); position-- > 0;) {
    const Op &op = function_.ops[position];
    for (uint32_t &until : registersOf(op.result, wordsWritten(op)))
      readUntil_[position] = std::max(readUntil_[position], std::exchange(until, 0));
    const auto reads = [&](format::Operand operand, uint32_t words) {
      if (operand.kind() == format::Operand::Register)
        for (uint32_t &until : registersOf(operand.index(), words))
          until = std::max(until, position + 1);
    };
    for (unsigned i = 0; i < op.operands.size(); ++i)
      reads(op.operands[i], wordsRead(op, i));
    for (auto [hint, end] = hinted.equal_range(position); hint != end; ++hint)
      reads(hint->second, 1);
    if (op.opcode == format::Opcode::Pin)
      reads({format::Operand::Register, op.result}, format::wordsFor(op.size));
    if (op.opcode == format::Opcode::Call)
      for (const uint32_t argument : function_.entries(op.list))
        reads(format::Operand::decode(argument), 1);
  }
}

ValueCache::Entry &ValueCache::pick(std::span<Entry> entries) {
  // Values that were read for the last time make way first.
  Entry &oldest = *std::ranges::min_element(entries, {}, [this](const Entry &entry) {
    return entry.words != 0 && entry.unsavedUntil != 0 && entry.unsavedUntil <= position_ ? 0 : entry.lastUse;
  });
  if (oldest.words != 0 && oldest.unsavedUntil > position_)
    store(oldest, holdsVectors(entries));
  oldest.words = 0;
  oldest.lastUse = ++clock_;
  return oldest;
}

ValueCache::Entry *ValueCache::find(std::span<Entry> entries, uint32_t index, uint32_t words) {
  for (Entry &entry : entries) {
    if (entry.index == index && entry.words == words) {
      entry.lastUse = ++clock_;
      return &entry;
    }
  }
  return nullptr;
}

void ValueCache::note(std::span<Entry> entries, int reg, uint32_t index, uint32_t words) {
  entries[reg - entries.front().reg] = {reg, index, words, ++clock_};
}

Reg64 ValueCache::freeWord() { return Reg64(pick(contents_.words).reg); }
Xmm ValueCache::freeVector() { return Xmm(pick(contents_.vectors).reg); }

Reg64 ValueCache::word(format::Operand operand) {
  if (const Entry *entry = operand.isConstant() ? nullptr : find(contents_.words, operand.index(), 1))
    return Reg64(entry->reg);
  const Reg64 reg = freeWord();
  if (operand.isConstant()) {
    a_.mov(reg, function_.constants[operand.index()]);
  } else {
    if (const Entry *asVector = find(contents_.vectors, operand.index(), 1)) {
      a_.vmovq(reg, Xmm(asVector->reg));
    } else {
      saveOverlapping(operand.index(), 1, false);
      a_.mov(reg, qword[frameWord(operand.index())]);
    }
    note(contents_.words, reg.getIdx(), operand.index(), 1);
  }
  return reg;
}

void ValueCache::loadVector(const Xmm &to, uint32_t index, uint32_t words) {
  if (words == 1)
    a_.vmovq(to, qword[frameWord(index)]);
  else
    a_.vmovups(to, ptr[frameWord(index)]);
}

Xmm ValueCache::vector(format::Operand operand, uint32_t words) {
  const uint32_t index = operand.index();
  if (const Entry *entry = operand.isConstant() ? nullptr : find(contents_.vectors, index, words))
    return Xmm(entry->reg);
  const Xmm reg = freeVector();
  if (operand.isConstant()) {
    a_.vmovups(reg, pooled(function_.constants[index], words > 1 ? function_.constants[index + 1] : 0));
    return reg;
  }
  if (const Entry *asWord = words == 1 ? find(contents_.words, index, 1) : nullptr) {
    a_.vmovq(reg, Reg64(asWord->reg));
  } else {
    saveOverlapping(index, words, false);
    loadVector(reg, index, words);
  }
  note(contents_.vectors, reg.getIdx(), index, words);
  return reg;
}

Xbyak::Address ValueCache::pooled(uint64_t low, uint64_t high) { return ptr[rip + pool_[{low, high}]]; }

void ValueCache::emitPool() {
  a_.align(16);
  for (auto &[value, label] : pool_) {
    a_.L(label);
    a_.dq(value.first);
    a_.dq(value.second);
  }
}

void ValueCache::store(const Entry &entry, bool isVector) {
  if (!isVector)
    a_.mov(qword[frameWord(entry.index)], Reg64(entry.reg));
  else if (entry.words == 1)
    a_.vmovq(qword[frameWord(entry.index)], Xmm(entry.reg));
  else
    a_.vmovups(ptr[frameWord(entry.index)], Xmm(entry.reg));
}

void ValueCache::saveOverlapping(uint32_t index, uint32_t words, bool overwritten) {
  for (const std::span<Entry> entries : {std::span<Entry>(contents_.words), std::span<Entry>(contents_.vectors)}) {
    for (Entry &entry : entries) {
      if (entry.words == 0 || entry.index >= index + words || index >= entry.index + entry.words)
        continue;
      const bool isReplaced = overwritten && entry.index >= index && entry.index + entry.words <= index + words;
      if (std::exchange(entry.unsavedUntil, 0) > position_ && !isReplaced)
        store(entry, holdsVectors(entries));
      if (overwritten)
        entry.words = 0;
    }
  }
}

void ValueCache::defineIn(std::span<Entry> entries, int reg, uint32_t index, uint32_t words) {
  saveOverlapping(index, words, true);
  note(entries, reg, index, words);
  Entry &entry = entries[reg - entries.front().reg];
  if (index < function_.recipe->firstLocal)
    store(entry, holdsVectors(entries));
  else
    entry.unsavedUntil = readUntil_[position_];
}

void ValueCache::define(uint32_t index, const Reg64 &value) { defineIn(contents_.words, value.getIdx(), index, 1); }

void ValueCache::define(uint32_t index, uint32_t words, const Xmm &value) {
  defineIn(contents_.vectors, value.getIdx(), index, words);
}

void ValueCache::forgetAll() {
  for (const std::span<Entry> entries : {std::span<Entry>(contents_.words), std::span<Entry>(contents_.vectors)})
    for (Entry &entry : entries)
      entry = {.reg = entry.reg};
}

void ValueCache::save(const Contents &contents, uint32_t position) {
  for (const Entry &entry : contents.words)
    if (entry.words != 0 && entry.unsavedUntil > position)
      store(entry, false);
  for (const Entry &entry : contents.vectors)
    if (entry.words != 0 && entry.unsavedUntil > position)
      store(entry, true);
}

void ValueCache::reload(const Contents &contents) {
  for (const Entry &entry : contents.words)
    if (entry.words != 0)
      a_.mov(Reg64(entry.reg), qword[frameWord(entry.index)]);
  for (const Entry &entry : contents.vectors)
    if (entry.words != 0)
      loadVector(Xmm(entry.reg), entry.index, entry.words);
}

} // namespace memreel::replay::x86
