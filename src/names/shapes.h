// What the instances of a variable or of an allocation site have in common, and how an Object is made from that.
#pragma once

#include "names/objects.h"

#include <atomic>

namespace memreel::scan {
struct Block;
} // namespace memreel::scan

namespace memreel::names {

struct Layout;

struct Shape {
  const Declaration *declaration = nullptr;
  const Type *type = nullptr;
  uint64_t offset = 0;  // in `type`
  bool isArray = false; // a block holds as many of `type` as fit
  bool byLibrary = false;
  // Of an allocation site: see scan::AllocationSites::Numbers.
  uint32_t site = 0;
  uint32_t counter = 0;
  mutable std::atomic<const Layout *> layout = nullptr;
};

/// A global or, with its distance from the thread pointer as its address, a thread-local.
struct StaticVariable {
  uint64_t address = 0;
  uint64_t size = 0;
  const Shape *shape = nullptr;

  bool contains(uint64_t byte) const { return byte - address < size; }
};

inline Object objectOf(const Shape &shape, uint32_t process, uint64_t address, uint64_t size) {
  Object object;
  object.declaration = shape.declaration;
  object.process = process;
  object.address = address;
  object.size = size;
  object.type = shape.type;
  object.offset = shape.offset;
  object.byLibrary = shape.byLibrary;
  return object;
}

inline Object objectOf(const StaticVariable &variable, uint32_t process, uint64_t threadPointer = 0,
                       uint32_t thread = 0) {
  Object object = objectOf(*variable.shape, process, variable.address + threadPointer, variable.size);
  object.thread = thread;
  return object;
}

Object objectOf(const scan::Block &block, const Shape &shape, uint32_t process);

} // namespace memreel::names
