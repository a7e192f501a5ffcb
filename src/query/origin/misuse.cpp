#include "query/origin/misuse.h"

#include "replay/whereabouts.h"

#include <algorithm>

namespace memreel::query {
namespace {

using format::Opcode;
using names::Object;
using names::ObjectKind;
using names::Place;
using names::Type;
using names::TypeKind;

constexpr uint64_t kEffortForOne = 1'500'000'000;
constexpr uint64_t kEffortForAll = 4 * kEffortForOne;
constexpr unsigned kMostLastRanges = 16;

struct Range {
  uint64_t address = 0;
  uint64_t size = 0;

  bool holds(uint64_t first, uint64_t count = 1) const {
    return first - address < size && count <= address + size - first;
  }
};

Range rangeOf(const Object &object) { return {object.address, object.size}; }
bool isBlock(const Object &object) {
  return object.declaration->kind == ObjectKind::Heap || object.declaration->kind == ObjectKind::Mapping;
}

struct Enclosing {
  const Type *type;
  Range range;
};

/// The arrays and structs around a byte, from the outermost. A union hides what it holds, as any member may be in use.
std::vector<Enclosing> enclosing(const Object &object, uint64_t address) {
  std::vector<Enclosing> found;
  const Type *type = object.type;
  uint64_t start = object.address - object.offset;
  if (!type || type->size == 0 || (address - start) / type->size >= object.count)
    return found;
  start += (address - start) / type->size * type->size;
  while (type && (type->kind == TypeKind::Array || type->kind == TypeKind::Struct)) {
    found.push_back({type, {start, type->size}});
    if (type->kind == TypeKind::Array) {
      type = type->element && type->element->size != 0 ? type->element : nullptr;
      start += type ? (address - start) / type->size * type->size : 0;
      continue;
    }
    const auto field = std::ranges::find_if(
        type->fields, [&](const names::Field &each) { return Range{start + each.offset, each.size()}.holds(address); });
    start += field == type->fields.end() ? 0 : field->offset;
    type = field == type->fields.end() ? nullptr : field->type;
  }
  return found;
}

/// A string may happen to be just as long as the struct that it overflows in.
bool writesString(const Trace &trace, Position position) {
  Cursor cursor = trace.read(position);
  const Access *write = cursor.next();
  return write && std::ranges::find(write->value, 0) == write->value.end() - 1;
}

/// Whole structs are copied and cleared by ranges that begin in their first field, and the optimiser joins the
/// copying or clearing of neighbouring fields.
bool isMeantForMore(const StepRef &step, std::span<const Enclosing> around, Range range) {
  const replay::Op &op = *step->op;
  const bool coversStructs = std::ranges::any_of(around, [&](const Enclosing &each) {
    return each.range.address == range.address && each.type->kind == TypeKind::Struct &&
           range.size % each.range.size == 0;
  });
  const bool clears = op.opcode == Opcode::Fill && op.operands[2].isConstant() && (step.word(1) & 0xff) == 0;
  return coversStructs || clears;
}

} // namespace

bool isSameInstance(const Object &one, const Object &other) {
  return one.declaration == other.declaration && one.address == other.address && one.serial == other.serial;
}

Place wholeOf(const Object &object) {
  Place place;
  place.process = object.process;
  place.address = object.address;
  place.size = object.size;
  place.name = object.declaration->name + (isBlock(object) ? "#" + std::to_string(object.serial) : "");
  place.type = object.type && object.type->size == object.size ? object.type : nullptr;
  place.object = object;
  return place;
}

/// A pointer to the end of one object is also the address of the next.
std::optional<Object> MisuseFinder::objectAtRoot(const Provenance &provenance, const Place &victim) {
  if (!provenance.rootStep)
    return std::nullopt;
  Position at = provenance.rootStep->position();
  at.tick += (*provenance.rootStep)->op->site && (*provenance.rootStep)->kind == replay::StepKind::Run ? 1 : 0;
  if ((*provenance.rootStep)->runs(Opcode::Load) || (*provenance.rootStep)->runs(Opcode::Store))
    at = provenance.rootStep->position();
  const uint32_t process = slicer_.stepper().processOf(*provenance.rootStep);
  if (victim.address < provenance.root)
    if (auto before = names_.describe(process, provenance.root - 1, 1, at).object;
        before && !before->released && rangeOf(*before).holds(victim.address))
      return before;
  const std::optional<Object> object = names_.describe(process, provenance.root, 1, at).object;
  return object && !object->released ? object : std::nullopt;
}

std::optional<Object> MisuseFinder::asReleased(const Object &block, uint32_t process, Position at) const {
  const std::optional<Object> now = names_.describe(process, block.address, 1, at).object;
  if (!now || !now->born || !block.born || isSameInstance(*now, block))
    return now && now->released && isSameInstance(*now, block) ? now : std::nullopt;
  // Another block has its place, unless that was carved from it.
  Object released = block;
  enum : uint8_t { Waiting, Live, Done } state = Waiting;
  names_.trace().forEachHeapEvent([&](const HeapEvent &event) {
    const bool isRelease = event.kind == HeapEventKind::Release || event.kind == HeapEventKind::PoolRelease ||
                           event.kind == HeapEventKind::Unmap;
    if (state == Waiting && !isRelease && event.position == *block.born && event.address == block.address) {
      state = Live;
    } else if (state == Live && !isRelease && event.position == *now->born && event.address == now->address) {
      state = Done;
    } else if (state == Live && isRelease && event.address == block.address &&
               (event.process == process || event.process == block.process)) {
      released.released = event.position;
      released.releasedBy = event.caller;
      state = Done;
    }
  });
  return released.released ? std::optional(released) : std::nullopt;
}

/// An array within a larger object, if the access was meant for that and the victim lies outside it.
std::optional<Place> MisuseFinder::arrayLeft(const StepRef &step, const Provenance &provenance,
                                             const Misuse &access) const {
  const bool isRange = format::isRange(step->op->opcode) || (step->op->flags & format::kRange);
  if (isRange ? access.use != Misuse::Write : !provenance.start)
    return std::nullopt;
  const uint64_t start = isRange ? access.address : *provenance.start;
  const std::optional<Object> object = names_.describe(access.victim.process, start, 1, access.position).object;
  if (!object || object->released)
    return std::nullopt;
  const std::vector<Enclosing> around = enclosing(*object, start);
  const auto isMeant = [&](const Enclosing &each) {
    if (each.type->kind != TypeKind::Array || !each.type->element)
      return false;
    const uint64_t element = each.type->element->size;
    return isRange ? element == 1 || each.type->element->kind == TypeKind::Char
                   : element == (provenance.stride ? provenance.stride : access.size);
  };
  const auto array = std::find_if(around.rbegin(), around.rend(), isMeant);
  if (array == around.rend() || array->type->count <= 1 ||
      array->range.holds(access.victim.address, access.victim.size))
    return std::nullopt;
  if (isRange && isMeantForMore(step, around, {access.address, access.size}) &&
      !writesString(names_.trace(), access.position))
    return std::nullopt;
  // An array of arrays may be walked as one.
  if (array + 1 != around.rend() && array[1].type->kind == TypeKind::Array && !isRange &&
      array[1].range.holds(access.victim.address))
    return std::nullopt;
  // A copy between like fields is part of a copy of what holds them.
  if (step->op->opcode == Opcode::Copy && !(step->op->flags & format::kLibrary) && step->op->operands[2].isConstant()) {
    const uint64_t from = step.word(1) + (access.victim.address - access.address);
    if (access.victim.type &&
        names_.describe(access.victim.process, from, access.victim.size, access.position).type == access.victim.type)
      return std::nullopt;
  }
  return names_.describe(access.victim.process, array->range.address, array->range.size, access.position);
}

void MisuseFinder::inspect(const StepRef &step, uint32_t input, const Place &victim) {
  const replay::Op &op = *step->op;
  Misuse access{.position = step.position(), .location = &slicer_.locate(op), .victim = victim};
  const StepAccess accessed = accessOf(step);
  const bool isRange = format::isRange(op.opcode);
  access.use = op.opcode == Opcode::Call                   ? Misuse::Pass
               : (isRange ? input == 0 : accessed.isWrite) ? Misuse::Write
                                                           : Misuse::Read;
  access.address = isRange || op.opcode == Opcode::Call ? step.word(input) : accessed.address;
  access.size = isRange ? step.word(2) : accessed.size;
  // A block that realloc moves is copied just after its release.
  const bool mayBeMoved = op.opcode == Opcode::Copy && input == 1 && (op.flags & format::kLibrary) && victim.object &&
                          victim.object->releasedBy && victim.object->releasedBy->line == access.location->line;
  if (mayBeMoved)
    return;

  ReverseStepper &stepper = slicer_.stepper();
  const uint64_t effortBefore = stepper.effort();
  const uint64_t allowed = std::min(kEffortForOne, kEffortForAll - std::min(effortSpent_, kEffortForAll));
  const Provenance provenance = findProvenance(slicer_, step, input, effortBefore + allowed);
  effortSpent_ += stepper.effort() - effortBefore;
  checkedAll_ = checkedAll_ && !provenance.gaveUp;

  std::optional<Object> own = objectAtRoot(provenance, victim);
  if (own && isBlock(*own))
    if (const std::optional<Object> released = asReleased(*own, victim.process, access.position))
      return add(access, MisuseKind::Freed, wholeOf(*released));
  const bool isInFreed = victim.object && victim.object->released && isBlock(*victim.object);
  if (!own && isInFreed)
    return add(access, MisuseKind::Freed, wholeOf(*victim.object));
  if (access.use == Misuse::Pass)
    return;
  if (const std::optional<Place> array = arrayLeft(step, provenance, access))
    return add(access, MisuseKind::Overrun, *array);
  if (!own && isRange)
    own = names_.describe(victim.process, access.address, 1, access.position).object;
  if (own && !own->released && !rangeOf(*own).holds(victim.address, victim.size))
    add(access, MisuseKind::Overrun, wholeOf(*own));
  else if (isInFreed)
    add(access, MisuseKind::Freed, wholeOf(*victim.object));
}

void MisuseFinder::inspectLastRanges(const StepRef &end) {
  const uint32_t process = slicer_.stepper().processOf(end);
  unsigned seen = 0;
  for (StepRef step = end; seen < kMostLastRanges && step.index-- > 0;) {
    if (!format::isRange(step->op->opcode) || !accessOf(step).isWrite)
      continue;
    ++seen;
    const Range range{step.word(0), step.word(2)};
    const std::optional<Object> own = names_.describe(process, range.address, 1, step.position()).object;
    if (!own || own->released || rangeOf(*own).holds(range.address, range.size))
      continue;
    // realloc copies all that the old block could have held.
    if (step->op->opcode == Opcode::Copy && own->born && own->born->tick + 2 >= step->tick - step->part &&
        isBlock(*own))
      continue;
    add({.use = Misuse::Write,
         .position = step.position(),
         .location = &slicer_.locate(*step->op),
         .address = range.address,
         .size = range.size,
         .victim = names_.describe(process, own->address + own->size, 1, step.position())},
        MisuseKind::Overrun, wholeOf(*own));
  }
}

/// Empty unless the call that allocated or released has the tick just before.
CallStack MisuseFinder::stackOfEvent(std::optional<Position> position) {
  const auto call = position ? slicer_.stepper().at({position->stream, position->tick - 1}) : std::nullopt;
  if (!call || !(*call)->runs(Opcode::Call))
    return {};
  return replay::callsBefore(names_.trace().contents(), call->position(), &slicer_.locate(*(*call)->op)).stack;
}

void MisuseFinder::add(Misuse misuse, MisuseKind kind, Place own) {
  const auto isSame = [&](const Misuse &known) {
    return known.kind == kind && known.own.address == own.address && known.location->line == misuse.location->line &&
           known.location->file == misuse.location->file;
  };
  if (std::ranges::any_of(found_, isSame))
    return;
  misuse.kind = kind;
  misuse.own = std::move(own);
  misuse.stack = replay::callsBefore(names_.trace().contents(), misuse.position, misuse.location).stack;
  if (const std::optional<Object> &object = misuse.own.object; object && isBlock(*object)) {
    misuse.allocationStack = stackOfEvent(object->born);
    // A block is named after the first caller outside the standard library.
    std::vector<const SourceLocation *> &frames = misuse.allocationStack.frames;
    const SourceLocation *site = object->declaration->location;
    frames.erase(frames.begin(), std::ranges::find_if(frames, [&](const SourceLocation *frame) {
                   return site && frame->line == site->line && frame->file == site->file;
                 }));
    misuse.releaseStack = stackOfEvent(object->released);
  }
  found_.push_back(std::move(misuse));
}

} // namespace memreel::query
