#include "query/origin/misuse.h"

#include "query/memory/memory.h"
#include "query/memory/unseen_writes.h"
#include "query/origin/frame_end.h"
#include "scan/stacks.h"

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
  const scan::Replayer replayer(trace);
  scan::Walker walker(replayer, scan::fromEpochAt(trace, position));
  if (!walker.skipTo(position.tick) || walker.advance() != scan::Event::Tick ||
      walker.takeTick().kind != SiteKind::Write)
    return false;
  const std::span<const uint8_t> value = walker.access().value;
  return std::ranges::find(value, 0) == value.end() - 1;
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

/// Whether the bytes lie in the slack of a block that the program has asked the allocator about.
bool wasGranted(Memory &memory, const Object &block, const Place &bytes, Position access) {
  if (block.declaration->kind != ObjectKind::Heap || !block.born || bytes.address < block.address)
    return false;
  const scan::Timeline &timeline = memory.timeline();
  return bytes.address - block.address + bytes.size <=
         grantedBytes(memory, block, timeline.ofEvent(*block.born), timeline.before(access));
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

std::optional<scan::BlockLife> MisuseFinder::lifeOf(const Object &block, uint32_t process, Position until) const {
  const scan::Timeline &timeline = names_.timeline();
  if (!block.born)
    return std::nullopt;
  return names_.heap().lifeOf(process, block.address, timeline.ofEvent(*block.born), timeline.before(until));
}

/// The block with its release, if that came before the access.
std::optional<Object> MisuseFinder::asReleased(const Object &block, uint32_t process, Position at) const {
  const std::optional<scan::BlockLife> life = lifeOf(block, process, at);
  if (!life || !life->release)
    return std::nullopt;
  Object released = block;
  released.released = life->release->event.position;
  released.releasedBy = life->release->event.caller;
  return released;
}

/// realloc reads the old block after its release, and may write more than was asked for.
bool MisuseFinder::isAllocatorsCopy(const StepRef &step, uint32_t process) const {
  const replay::ReplaySite &site = *step->op->site;
  if (site.callee || !site.library || step->op->opcode != Opcode::Copy)
    return site.defines;
  // Format 1 does not mark that copy, but its heap notes tell which block became which.
  const auto life = names_.heap().lifeOf(process, step.word(0), names_.timeline().before(step.position()));
  const auto old = life && life->allocation.isResize() ? names_.heap().otherHalfOf(life->allocation) : std::nullopt;
  return old && old->event.address == step.word(1) && life->allocation.event.address == step.word(0);
}

/// The variable with the end of its frame, if that came between `root`, which took its address, and the access.
std::optional<Object> MisuseFinder::asReturned(const Object &variable, const StepRef &root, Position at) const {
  const std::optional<Object> now = names_.describe(variable.process, variable.address, 1, at).object;
  if (now && isSameInstance(*now, variable) && (!now->born || now->born == variable.born))
    return std::nullopt;
  const std::optional<FrameEnd> end = findFrameEnd(names_.trace(), root, slicer_.memory().timeline().before(at));
  if (!end)
    return std::nullopt;
  Object gone = variable;
  gone.released = end->position;
  gone.releasedBy = end->location;
  return gone;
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
  access.use = op.opcode == Opcode::Call                                     ? Misuse::Pass
               : (op.opcode == Opcode::Copy ? input == 0 : accessed.isWrite) ? Misuse::Write
                                                                             : Misuse::Read;
  access.address = isRange || op.opcode == Opcode::Call ? step.word(input) : accessed.address;
  access.size = isRange ? step.word(2) : accessed.size;
  if (isAllocatorsCopy(step, victim.process))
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
  if (own && own->declaration->kind == ObjectKind::Stack)
    if (const std::optional<Object> gone = asReturned(*own, *provenance.rootStep, access.position))
      return add(access, MisuseKind::Returned, wholeOf(*gone));
  const bool isInFreed = victim.object && victim.object->released && isBlock(*victim.object);
  if (!own && isInFreed)
    return add(access, MisuseKind::Freed, wholeOf(*victim.object));
  if (access.use == Misuse::Pass)
    return;
  if (const std::optional<Place> array = arrayLeft(step, provenance, access))
    return add(access, MisuseKind::Overrun, *array);
  if (!own && isRange)
    own = names_.describe(victim.process, access.address, 1, access.position).object;
  if (own && !own->released && !rangeOf(*own).holds(victim.address, victim.size) &&
      !wasGranted(slicer_.memory(), *own, victim, access.position))
    add(access, MisuseKind::Overrun, wholeOf(*own));
  else if (isInFreed)
    add(access, MisuseKind::Freed, wholeOf(*victim.object));
}

void MisuseFinder::addUninitialised(const StepRef &read, const Place &unset) {
  add({.position = read.position(),
       .location = &slicer_.locate(*read->op),
       .address = unset.address,
       .size = unset.size,
       .victim = unset},
      MisuseKind::Uninitialised, wholeOf(*unset.object));
}

/// Empty unless the call that allocated or released has the tick just before.
CallStack MisuseFinder::stackOfEvent(std::optional<Position> position) {
  const auto call = position ? slicer_.stepper().at({position->stream, position->tick - 1}) : std::nullopt;
  if (!call || !(*call)->runs(Opcode::Call))
    return {};
  return scan::callsBefore(names_.trace(), call->position(), &slicer_.locate(*(*call)->op)).stack;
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
  misuse.stack = scan::callsBefore(names_.trace(), misuse.position, misuse.location).stack;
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
