// The value of a variable or of an expression.
#pragma once

#include "debugger/execution/activation.h"

namespace memreel::debugger {

using Integer = __int128;

/// Some bytes, with what is known of each.
struct Bytes {
  std::vector<uint8_t> values;
  std::vector<Knowledge> knowledge;

  Bytes() = default;
  Bytes(size_t size, Knowledge ofEach) : values(size), knowledge(size, ofEach) {}

  /// That of the least known byte.
  Knowledge least() const;
  /// Whatever lies outside is unseen.
  Bytes slice(uint64_t offset, uint64_t size) const;
};

struct Value {
  const names::Type *type = nullptr; // never null
  /// If it lies in memory, which is read only when it is needed. Otherwise `bytes` hold it.
  std::optional<uint64_t> address{};
  Bytes bytes{};
  uint32_t bitOffset = 0;
  uint32_t bitSize = 0; // zero unless it is a bit-field
  /// With no address and no bytes: it lies in memory, but the trace lacks the address.
  Knowledge lost = Knowledge::Known;
  std::optional<Assignment> assignment{}; // only of a whole variable in registers

  uint64_t size() const { return bitSize ? (uint64_t{bitOffset} + bitSize + 7) / 8 : type->size; }
  /// A member, or anything else that lies in it.
  Value part(const names::Field &field) const;

  static Value at(const names::Type &type, uint64_t address) { return {&type, address}; }
  static Value unknown(const names::Type &type, Knowledge why) { return {.type = &type, .lost = why}; }
  static Value ofInteger(const names::Type &type, Integer number);
  /// `type` is float, double, or long double as this machine has it.
  static Value ofFloat(const names::Type &type, long double number);
};

/// The types of C, which a trace need not have.
struct BasicTypes {
  names::Type boolean, character, signedInt, unsignedInt, signedLong, unsignedLong, realDouble;

  /// By its name, in any of C's spellings. Null if there is no such type.
  static const names::Type *find(std::string_view name);
  static const BasicTypes &get();
};

} // namespace memreel::debugger
