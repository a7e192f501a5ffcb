// What lies at an address: variables, heap blocks and their fields.
#pragma once

#include "names/types.h"

namespace memreel::names {

enum class ObjectKind : uint8_t { Global, ThreadLocal, Stack, Heap, Mapping };

/// What the instances of a variable, or the blocks of one allocation site, have in common. Lives as long as its Names.
struct Declaration {
  uint32_t id = 0; // small and dense, from 1
  ObjectKind kind = ObjectKind::Global;
  std::string name;                         // "config", "main::conn", "heap@list.c:12"
  const SourceLocation *location = nullptr; // of the declaration or the allocating call, if known
  std::string holder{};                     // of blocks: the variable or field that gets them there, if that is known
};

/// One instance, with its own address and lifetime.
struct Object {
  const Declaration *declaration = nullptr;
  uint32_t process = 0;
  uint64_t address = 0;
  uint64_t size = 0;
  const Type *type = nullptr;       // null if unknown. A block that is larger than its type may be an array of it
  uint64_t serial = 0;              // of a block among those of its Declaration, from 1
  std::optional<Position> born;     // of a block, or of a stack variable whose call was seen to start
  std::optional<Position> released; // only in a Place, if that was before the position asked about
  const SourceLocation *releasedBy = nullptr;
  const CallPath *allocatedBy = nullptr; // see Scene::onHeapChange
  uint64_t count = 1;                    // how many values of `type` it holds; other bytes may follow them
  uint64_t offset = 0;                   // of `address` in `type`, if the optimiser has split the variable into parts
  uint32_t thread = 0;                   // whose stack variable or thread-local it is, if that is known
  uint32_t slot = 0;                     // of a block that a Scene gave: see scan::Block::slot
  bool byLibrary = false;                // untraced code allocated the block, during the call at its site
};

/// A field of a struct, whichever instance it is in. Lives as long as its Names.
struct Member {
  uint32_t id = 0;              // small and dense, from 1
  std::string name;             // "Node.next", "Body.position.x", "Conn.buffer[]"
  const Type *record = nullptr; // the outermost struct, or else that of the innermost array of structs
  const Field *field = nullptr; // of `record`, which holds the member or is it
  uint64_t offset = 0;          // in `record`
  uint64_t size = 0;
};

/// What an access touches, at its first byte. Each part is null if it is not known.
struct Target {
  const Object *object = nullptr; // valid until the cursor moves
  const Member *member = nullptr;
  uint64_t recordAddress = 0; // of the instance of `member->record`
};

/// Some bytes of a process, and what they are.
struct Place {
  uint32_t process = 0;
  uint64_t address = 0;
  uint64_t size = 0;
  std::string name;           // "conn.buffer[16]", which Names::locate takes back; empty if it has none
  const Type *type = nullptr; // only if the bytes are exactly one value of it
  uint32_t bitOffset = 0;
  uint32_t bitSize = 0; // zero unless it is a bit-field
  std::optional<Object> object;
};

} // namespace memreel::names
