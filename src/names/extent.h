// Objects in the compact form in which they are kept.
#pragma once

#include "names/objects.h"

#include <atomic>

namespace memreel::names {

struct Layout;

/// What does not change from one instance to the next.
struct Shape {
  const Declaration *declaration = nullptr;
  const Type *type = nullptr;
  uint64_t offset = 0;  // in `type`
  bool isArray = false; // a block holds as many of `type` as fit
  bool byLibrary = false;
  uint32_t counter = 0; // blocks that are spelled alike are numbered together
  mutable std::atomic<const Layout *> layout = nullptr;
};

struct Extent {
  uint64_t address = 0;
  uint64_t size = 0;
  const Shape *shape = nullptr;
  uint32_t process = 0;
  uint32_t stream = 0; // of a block, as are the rest
  uint64_t tick = 0;
  uint64_t stamp = 0;
  uint64_t serial = 0;
  uint64_t count = 1;
  const CallPath *path = nullptr;

  bool contains(uint64_t byte) const { return byte - address < size; }
};

/// Sets all but what only a Place has.
inline void fill(Object &object, const Extent &extent, uint32_t process, uint32_t thread = 0) {
  object.declaration = extent.shape->declaration;
  object.process = process;
  object.address = extent.address;
  object.size = extent.size;
  object.type = extent.shape->type;
  object.serial = extent.serial;
  object.born = extent.stream ? std::optional(Position{extent.stream, extent.tick}) : std::nullopt;
  object.allocatedBy = extent.path;
  object.count = extent.count;
  object.offset = extent.shape->offset;
  object.thread = thread;
  object.byLibrary = extent.shape->byLibrary;
}

inline Object objectOf(const Extent &extent, uint32_t process, uint32_t thread = 0) {
  Object object;
  fill(object, extent, process, thread);
  return object;
}

} // namespace memreel::names
