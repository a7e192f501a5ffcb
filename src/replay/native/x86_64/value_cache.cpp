#include "replay/native/x86_64/value_cache.h"

#include <algorithm>

namespace memreel::replay::x86 {

using namespace Xbyak::util;
using Xbyak::Reg64;
using Xbyak::Xmm;

ValueCache::ValueCache(Assembler &assembler, const Function &function) : a_(assembler), function_(function) {
  for (size_t i = 0; i < contents_.words.size(); ++i)
    contents_.words[i].reg = rsi.getIdx() + static_cast<int>(i);
  for (size_t i = 0; i < contents_.vectors.size(); ++i)
    contents_.vectors[i].reg = xmm2.getIdx() + static_cast<int>(i);
}

ValueCache::Entry &ValueCache::pick(std::span<Entry> entries) {
  Entry &oldest = *std::ranges::min_element(entries, {}, &Entry::lastUse);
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
    a_.mov(reg, qword[frameWord(operand.index())]);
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
  if (const Entry *asWord = words == 1 ? find(contents_.words, index, 1) : nullptr)
    a_.vmovq(reg, Reg64(asWord->reg));
  else
    loadVector(reg, index, words);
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

void ValueCache::define(uint32_t index, const Reg64 &value) {
  a_.mov(qword[frameWord(index)], value);
  forget(index, 1);
  note(contents_.words, value.getIdx(), index, 1);
}

void ValueCache::define(uint32_t index, uint32_t words, const Xmm &value) {
  if (words == 1)
    a_.vmovq(qword[frameWord(index)], value);
  else
    a_.vmovups(ptr[frameWord(index)], value);
  forget(index, words);
  note(contents_.vectors, value.getIdx(), index, words);
}

void ValueCache::forget(uint32_t index, uint32_t words) {
  for (const std::span<Entry> entries : {std::span<Entry>(contents_.words), std::span<Entry>(contents_.vectors)})
    for (Entry &entry : entries)
      if (entry.index < index + words && index < entry.index + entry.words)
        entry.words = 0;
}

void ValueCache::forgetAll() { forget(0, function_.registers); }

void ValueCache::reload(const Contents &contents) {
  for (const Entry &entry : contents.words)
    if (entry.words != 0)
      a_.mov(Reg64(entry.reg), qword[frameWord(entry.index)]);
  for (const Entry &entry : contents.vectors)
    if (entry.words != 0)
      loadVector(Xmm(entry.reg), entry.index, entry.words);
}

} // namespace memreel::replay::x86
