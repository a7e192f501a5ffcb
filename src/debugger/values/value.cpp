#include "debugger/values/value.h"

#include <algorithm>
#include <cstring>
#include <sstream>

namespace memreel::debugger {
namespace {

using names::Type;
using names::TypeKind;

Type basicType(TypeKind kind, const char *name, uint64_t size) {
  Type type;
  type.kind = kind;
  type.name = name;
  type.size = type.alignment = size;
  return type;
}

template <class Number>
Value ofBytes(const Type &type, Number number) {
  Value value{.type = &type, .bytes = {type.size, Knowledge::Known}};
  std::memcpy(value.bytes.values.data(), &number, std::min<size_t>(sizeof number, type.size));
  return value;
}

/// "long unsigned int" becomes "unsigned long".
std::string usualSpelling(std::string_view name) {
  std::istringstream words{std::string(name)};
  std::string sign;
  std::string rest;
  bool saysInt = false;
  for (std::string word; words >> word;) {
    if (word == "unsigned" || word == "signed")
      sign = word + " ";
    else if (word == "int")
      saysInt = true;
    else if (word != "long" || rest != "long")
      rest += (rest.empty() ? "" : " ") + word;
  }
  if (rest.empty() && (saysInt || !sign.empty()))
    rest = "int";
  return (sign == "signed " && rest != "char" ? "" : sign) + rest;
}

} // namespace

Knowledge Bytes::least() const { return knowledge.empty() ? Knowledge::Known : std::ranges::max(knowledge); }

Bytes Bytes::slice(uint64_t offset, uint64_t size) const {
  Bytes part(size, Knowledge::Unseen);
  for (uint64_t i = 0; i < size && offset < values.size() && i < values.size() - offset; ++i) {
    part.values[i] = values[offset + i];
    part.knowledge[i] = knowledge[offset + i];
  }
  return part;
}

Value Value::part(const names::Field &field) const {
  Value member{.type = field.type, .bitOffset = field.bitOffset, .bitSize = field.bitSize, .lost = lost};
  if (address)
    member.address = *address + field.offset;
  else if (lost == Knowledge::Known && field.size() <= bytes.values.size())
    member.bytes = bytes.slice(field.offset, field.size());
  else if (lost == Knowledge::Known)
    member.lost = Knowledge::Unseen;
  return member;
}

Value Value::ofInteger(const Type &type, Integer number) { return ofBytes(type, number); }

Value Value::ofFloat(const Type &type, long double number) {
  if (type.size == sizeof(float))
    return ofBytes(type, static_cast<float>(number));
  return type.size == sizeof(double) ? ofBytes(type, static_cast<double>(number)) : ofBytes(type, number);
}

const BasicTypes &BasicTypes::get() {
  static const BasicTypes types{
      basicType(TypeKind::Bool, "bool", 1),   basicType(TypeKind::Char, "char", 1),
      basicType(TypeKind::Signed, "int", 4),  basicType(TypeKind::Unsigned, "unsigned int", 4),
      basicType(TypeKind::Signed, "long", 8), basicType(TypeKind::Unsigned, "unsigned long", 8),
      basicType(TypeKind::Float, "double", 8)};
  return types;
}

const Type *BasicTypes::find(std::string_view name) {
  static const std::vector<Type> others = {
      basicType(TypeKind::Signed, "signed char", 1), basicType(TypeKind::Unsigned, "unsigned char", 1),
      basicType(TypeKind::Signed, "short", 2),       basicType(TypeKind::Unsigned, "unsigned short", 2),
      basicType(TypeKind::Signed, "int8_t", 1),      basicType(TypeKind::Unsigned, "uint8_t", 1),
      basicType(TypeKind::Signed, "int16_t", 2),     basicType(TypeKind::Unsigned, "uint16_t", 2),
      basicType(TypeKind::Signed, "int32_t", 4),     basicType(TypeKind::Unsigned, "uint32_t", 4),
      basicType(TypeKind::Signed, "int64_t", 8),     basicType(TypeKind::Unsigned, "uint64_t", 8),
      basicType(TypeKind::Signed, "intptr_t", 8),    basicType(TypeKind::Unsigned, "uintptr_t", 8),
      basicType(TypeKind::Unsigned, "size_t", 8),    basicType(TypeKind::Float, "float", 4)};
  const std::string wanted = usualSpelling(name);
  const BasicTypes &main = get();
  for (const Type *type : {&main.boolean, &main.character, &main.signedInt, &main.unsignedInt, &main.signedLong,
                           &main.unsignedLong, &main.realDouble})
    if (type->name == wanted)
      return type;
  const auto found = std::ranges::find(others, wanted, &Type::name);
  return found == others.end() ? nullptr : &*found;
}

} // namespace memreel::debugger
