// The types of a traced program. They live as long as their Names, and equal types of different modules are one object.
#pragma once

#include "memreel/trace.h"

namespace memreel::names {

struct Type;

enum class TypeKind : uint8_t { Signed, Unsigned, Bool, Char, Float, Pointer, Enum, Array, Struct, Union, Opaque };

struct Field {
  std::string_view name;      // empty for a base class or an anonymous member
  const Type *type = nullptr; // never null
  uint64_t offset = 0;
  uint32_t bitOffset = 0; // from the lowest bit of the byte at `offset`
  uint32_t bitSize = 0;   // zero unless it is a bit-field
  bool isBase = false;

  /// The bytes from `offset` on that hold it.
  uint64_t size() const;
};

struct Enumerator {
  std::string_view name;
  int64_t value = 0;
};

struct Type {
  TypeKind kind = TypeKind::Opaque;
  std::string name; // as in the source: "unsigned int", "Node *", "char[16]", "std::vector<int>"
  uint64_t size = 0;
  uint64_t alignment = 1;
  const Type *element = nullptr; // of an array, or what a pointer points at if that is known
  uint64_t count = 0;            // of an array; zero if it is flexible
  std::vector<Field> fields;     // by offset
  std::vector<Enumerator> enumerators;
  const SourceLocation *declared = nullptr;
  /// If it has virtual bases, the same without them, since they lie elsewhere when it is a base itself.
  const Type *asBase = nullptr;
  bool isX87 = false; // a Float of which only the first 10 bytes count

  bool isNarrowChar() const { return kind == TypeKind::Char && size == 1; }
};

inline uint64_t Field::size() const { return bitSize ? (uint64_t{bitOffset} + bitSize + 7) / 8 : type->size; }

} // namespace memreel::names
