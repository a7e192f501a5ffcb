#include "names/sites.h"

#include <fmt/core.h>

namespace memreel::names {
namespace {

struct Call {
  uint32_t function;
  uint32_t point;
};

Call callOf(uint64_t key, Call same) {
  return key == 0 ? same : Call{static_cast<uint32_t>(key >> 24), static_cast<uint32_t>(key & 0xffffff)};
}

bool endsFlexibly(const Type &type) { return !type.fields.empty() && isFlexible(*type.fields.back().type); }

} // namespace

uint64_t Sites::userKeyOf(const SourceLocation &line) {
  const auto known = std::ranges::find(chosenLines_, &line);
  const size_t index = known - chosenLines_.begin();
  if (known == chosenLines_.end())
    chosenLines_.push_back(&line);
  return index + 1; // no call is in function zero
}

std::string_view Sites::holderOf(const format::HeapNote &note) const {
  const Call user = callOf(note.user, callOf(note.receiver, {note.function, note.point()}));
  return program_.holderAt(user.function, user.point);
}

const SourceLocation *Sites::lineOf(const format::HeapNote &note) const {
  if (note.user - 1 < chosenLines_.size())
    return chosenLines_[note.user - 1];
  const Call user = callOf(note.user, callOf(note.receiver, {note.function, note.point()}));
  const SourceLocation *innermost = program_.contents().catalog().locate(user.function, user.point);
  const Type *type = nullptr;
  const format::AllocationSymbol *symbol = program_.allocationAt(user.function, user.point, type);
  uint32_t depth = 0;
  for (const SourceLocation *at = innermost; at; at = at->inlinedAt, ++depth)
    if (depth >= (symbol ? symbol->wrappers : 0) && !format::isLibrarySource(at->file, at->function))
      return at;
  return innermost;
}

const Shape &Sites::shapeOf(const format::HeapNote &allocation) {
  const std::lock_guard lock(mutex_);
  Shape &shape = shapes_[keyOf(allocation)];
  if (shape.declaration)
    return shape;
  const bool isMapping = allocation.action() == format::HeapAction::Map;
  const SourceLocation *at = lineOf(allocation);
  const std::string name =
      (isMapping ? "mmap@" : "heap@") + (!at                ? "untraced"
                                         : at->file.empty() ? std::string(at->function)
                                                            : fmt::format("{}:{}", baseName(at->file), at->line));
  const auto id = static_cast<uint32_t>(program_.variables().size() + declarations_.size() + 1);
  const Declaration declaration{id, isMapping ? ObjectKind::Mapping : ObjectKind::Heap, name, at,
                                std::string(holderOf(allocation))};
  const SourceLocation place = at ? *at : SourceLocation();
  shape.declaration =
      &declarations_
           .try_emplace({name, std::string(place.file), declaration.holder, std::string(place.function)}, declaration)
           .first->second;
  shape.site = shapesBySite_.size();
  shapesBySite_.push_back(&shape);
  shape.counter = counters_.try_emplace(name, counters_.size()).first->second;

  // An untraced function may allocate any number of blocks besides the one that it returns.
  const Call innermost{allocation.function, allocation.point()};
  const Call receiver = callOf(allocation.receiver, innermost);
  const Type *type = nullptr;
  const format::AllocationSymbol *symbol = program_.allocationAt(innermost.function, innermost.point, type);
  shape.byLibrary = !symbol || !(symbol->flags & (format::kAllocates | format::kIndirect));
  if (!symbol || !(symbol->flags & format::kAllocates))
    return shape;
  symbol = program_.allocationAt(receiver.function, receiver.point, type);
  if (symbol && type && type->size != 0) {
    shape.type = type;
    shape.isArray = (symbol->flags & format::kArray) && !endsFlexibly(*type);
  }
  return shape;
}

const Shape &Sites::shapeOf(uint32_t site) {
  const std::lock_guard lock(mutex_);
  return *shapesBySite_[site];
}

Object objectOf(const scan::Block &block, const Shape &shape, uint32_t process) {
  Object object = objectOf(shape, process, block.address, block.size);
  object.serial = block.serial;
  object.slot = block.slot;
  object.born = block.born.position();
  if (shape.isArray && block.size > shape.type->size && (block.size % shape.type->size == 0 || !isRecord(*shape.type)))
    object.count = block.size / shape.type->size;
  return object;
}

std::vector<const Declaration *> Sites::declarations() {
  const std::lock_guard lock(mutex_);
  std::vector<const Declaration *> list;
  list.reserve(declarations_.size());
  for (const auto &[key, declaration] : declarations_)
    list.push_back(&declaration);
  return list;
}

} // namespace memreel::names
