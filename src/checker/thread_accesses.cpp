// Judges loads, stores and ranges, and carries their shadows to and from memory.
#include "checker/thread_checker.h"

namespace memreel::checker {
namespace {

using format::Opcode;
using replay::Op;

constexpr std::string_view kReusedByLibrary =
    "Untraced code has since allocated a block at this address, and may have given its pointer to the program.";
constexpr std::string_view kReusedByPool =
    "The pool has since handed out a block at this address, and the pointer may be to that one.";

/// Where the array that a hint describes starts, if `offset` lies in a struct that has that array, but outside it.
std::optional<uint64_t> arrayLeftAt(const names::Type *type, uint64_t offset, const format::Hint &hint) {
  for (uint64_t start = 0; type && offset - start < type->size;) {
    const uint64_t inside = offset - start;
    if (type->kind == names::TypeKind::Array && type->element && type->element->size != 0) {
      start += inside - inside % type->element->size;
      type = type->element;
      continue;
    }
    if (type->kind != names::TypeKind::Struct)
      break;
    const auto isTheArray = [&](const names::Field &field) {
      return field.offset == hint.b && field.type->kind == names::TypeKind::Array && field.size() == hint.c;
    };
    if (type->size == hint.a && std::ranges::any_of(type->fields, isTheArray))
      return inside - hint.b < hint.c ? std::nullopt : std::optional(start + hint.b);
    const auto field = std::ranges::find_if(
        type->fields, [&](const names::Field &each) { return inside - each.offset < each.size(); });
    if (field == type->fields.end())
      break;
    start += field->offset;
    type = field->type;
  }
  return std::nullopt;
}

/// These take no length, so they cannot be meant to fill a whole struct.
bool writesUnboundedString(std::string_view callee) {
  constexpr std::array kNames{"strcpy", "stpcpy", "strcat", "sprintf", "vsprintf", "gets"};
  return std::ranges::find(kNames, callee) != kNames.end();
}

/// The size of the array that a struct starts with, if other fields follow it. Else zero.
uint64_t leadingArrayOf(const names::Type *type) {
  bool isFollowed = false;
  for (; type && type->kind == names::TypeKind::Struct && !type->fields.empty(); type = type->fields.front().type)
    isFollowed = type->fields.size() > 1;
  return type && type->kind == names::TypeKind::Array && isFollowed ? type->size : 0;
}

} // namespace

void ThreadChecker::reportEnded(const Op &op, Tag tag, const BadAccess &access) {
  Culprit found = culprit(op);
  if (regionOf(tag) == Region::Stack)
    return run_.reporter().useAfterReturn(process_, found, access, tag);
  if (scan::Block block; process_.heap().find(access.address, block) && found.doubt.empty()) {
    if (isPooled(tag) && isPooled(process_.objects[process_.slotOfBlock(block)].tag))
      found.doubt = kReusedByPool;
    else if (!isPooled(tag) && process_.objects[process_.slotOfBlock(block)].isFromLibrary)
      found.doubt = kReusedByLibrary;
  }
  run_.reporter().useAfterFree(process_, found, access, tag);
}

uint8_t ThreadChecker::judgeSlowly(const Op &op, Shadow pointer, const BadAccess &access) {
  if (pointer.undefined != 0) {
    reportUninitialized(op, "uses {} as an address", pointer.tag);
    return kBadAccess | kFullyExposed;
  }
  const TrackedObject *object = process_.objects.find(pointer.tag);
  if (!isPointer(pointer.tag) || (!object && !process_.objects.hasEnded(pointer.tag)) ||
      (isPooled(pointer.tag) && process_.isPoolCode(op.site->location)))
    return kFullyExposed;
  if (object && !object->isOutOfScope)
    run_.reporter().overflow(process_, culprit(op), access, *object);
  else
    reportEnded(op, pointer.tag, access);
  return kBadAccess | kFullyExposed;
}

Shadow ThreadChecker::pointerOf(const Op &access, const Operands &operands) {
  if (!access.operands[1])
    return *operands.shadowsOf(access.operands[0]);
  const std::optional<uint32_t> variable = stack_.top().code->variableAt(access.operands[1]);
  return {0, variable ? stack_.tagOf(*variable) : 0};
}

Shadow ThreadChecker::loadShadowSlowly(const Op &op, uint64_t address, uint32_t size, uint64_t value, uint8_t verdict) {
  const auto inFirst = static_cast<uint32_t>(8 - address % 8);
  if (size > inFirst) {
    const Shadow low = loadShadow(op, address, inFirst, 0, verdict);
    const Shadow high = loadShadow(op, address + inFirst, size - inFirst, 0, verdict);
    return {low.undefined | high.undefined << 8 * inFirst, low.undefined != 0 ? low.tag : high.tag};
  }
  ShadowMemory::Word &word = process_.memory.at(address);
  if (verdict & kBadAccess)
    return {};
  if (word.tag == origin::kFreed) {
    run_.reporter().useAfterFree(process_, culprit(op), {address, op.size, false}, 0);
    return {};
  }
  if (word.undefined != 0)
    return {word.undefined >> 8 * (address % 8) & lowBytes(size), word.tag};
  // Untraced code has written the word, and may have kept what it held.
  process_.expose(word.tag, kMayBeKept);
  const Tag adopted = process_.adopt(value);
  // It may do so again with a new block at the same address, so such a pointer is looked up at each load.
  word = regionOf(adopted) == Region::Heap ? ShadowMemory::Word{{}, value | 1ULL << 63}
                                           : ShadowMemory::Word{{0, adopted}, value};
  return {0, adopted};
}

void ThreadChecker::storeShadowSlowly(const Op &op, uint64_t address, uint32_t size, Word stored, uint8_t verdict) {
  Shadow &shadow = stored.shadow;
  const bool isWhole = size == 8 && address % 8 == 0;
  if (shadow.undefined == 0)
    process_.expose(shadow.tag, isWhole ? verdict & kFullyExposed : kFullyExposed);
  if (shadow.undefined != 0 ? verdict & kMayBeWritten : !isWhole)
    shadow = {};
  if (shadow.undefined != 0)
    shadow.tag = process_.copies.tagOfCopy(shadow.tag, op.site->location);
  for (uint32_t done = 0; done < size;) {
    const uint64_t at = address + done;
    const auto bytes = static_cast<uint32_t>(std::min<uint64_t>(size - done, 8 - at % 8));
    ShadowMemory::Word &word = process_.memory.at(at);
    if (word.tag == origin::kFreed && !(verdict & kBadAccess))
      run_.reporter().useAfterFree(process_, culprit(op), {at, op.size, true}, 0);
    if (word.tag == origin::kFreed)
      return;
    if (word.tag != shadow.tag)
      process_.noteLoss(word.tag, position());
    if (isWhole)
      word = {shadow, stored.value};
    else
      word.merge({{shadow.undefined >> 8 * done << 8 * (at % 8), shadow.tag}, stored.value >> 8 * done << 8 * (at % 8)},
                 lowBytes(bytes) << 8 * (at % 8));
    done += bytes;
  }
}

void ThreadChecker::loadShadows(const Op &op, uint64_t address, const uint64_t *values, Shadow *result,
                                uint8_t verdict) {
  for (uint32_t done = 0; done < op.size; done += 8)
    *result++ = loadShadow(op, address + done, std::min(op.size - done, 8U), *values++, verdict);
}

void ThreadChecker::storeShadows(const Op &op, uint64_t address, const Operands &operands, uint8_t verdict) {
  const uint64_t *values = operands.values(op.operands[3]);
  const Shadow *shadows = operands.shadowsOf(op.operands[3]);
  for (uint32_t done = 0; done < op.size; done += 8) {
    const uint32_t size = std::min(op.size - done, 8U);
    storeShadow(op, address + done, size, {*values++ & lowBytes(size), *shadows++}, verdict);
  }
}

void ThreadChecker::beforeAccess(const Op &op, const Operands &operands) {
  if (op.operands[2] && *operands.values(op.operands[2]) == 0)
    return;
  const uint32_t variable = stack_.top().code->variableOf(op);
  const BadAccess access{*operands.values(op.operands[0]) + op.offset, op.size, op.opcode == Opcode::Store};
  const uint8_t verdict = variable != CheckedFunction::kNone
                              ? process_.objects[stack_.variableSlots()[variable]].exposure
                              : judge(op, pointerOf(op, operands), access);
  if (access.isWrite)
    storeShadows(op, access.address, operands, verdict);
  loadAddress_ = access.address;
  loadVerdict_ = verdict;
}

uint8_t ThreadChecker::judgeRange(const Op &op, const Operands &operands, unsigned operand, bool isWrite) {
  const BadAccess access{*operands.values(op.operands[operand]), *operands.values(op.operands[2]), isWrite};
  const Shadow pointer = *operands.shadowsOf(op.operands[operand]);
  const uint8_t verdict = judge(op, pointer, access);
  if (verdict & kBadAccess)
    return verdict;
  if (!isPointer(pointer.tag) && process_.memory.at(access.address).tag == origin::kFreed) {
    run_.reporter().useAfterFree(process_, culprit(op), access, 0);
    return kBadAccess | kFullyExposed;
  }
  if (fieldRoomsAt_ == (op.flags & format::kLibrary ? call_.op : &op))
    for (const FieldRoom &room : fieldRooms_)
      if (access.address - room.address < room.bytes && access.address - room.address + access.size > room.bytes)
        run_.reporter().fieldOverflow(process_, culprit(op), access, pointer.tag, room.address, room.bytes);
  // The address of a global's first field is that of the global, so the compiler leaves no hint of it.
  if (const TrackedObject *global =
          regionOf(pointer.tag) == Region::Static ? process_.objects.find(pointer.tag) : nullptr;
      global && isWrite && writesUnboundedString(replay::calleeName(*op.site)))
    if (const std::optional<names::Object> named = process_.describe(*global))
      if (const uint64_t room = leadingArrayOf(named->type);
          access.address - global->start < room && access.address - global->start + access.size > room)
        run_.reporter().fieldOverflow(process_, culprit(op), access, pointer.tag, global->start, room);
  return verdict;
}

void ThreadChecker::takeRange(const Op &op, const Operands &operands) {
  const uint64_t address = *operands.values(op.operands[0]);
  const uint64_t size = *operands.values(op.operands[2]);
  // What calloc and realloc do has come with the heap's changes.
  if (size == 0 || (op.flags & format::kDefines))
    return;
  if (const Shadow length = *operands.shadowsOf(op.operands[2]);
      length.undefined != 0 && !(op.flags & format::kLibrary))
    reportUninitialized(op, "uses {} as a length", length.tag);
  const bool isSourceBad = op.opcode == Opcode::Copy && (judgeRange(op, operands, 1, false) & kBadAccess);
  const uint8_t verdict = judgeRange(op, operands, 0, op.opcode != Opcode::Read);
  ShadowMemory &memory = process_.memory;
  if (op.opcode == Opcode::Read) {
    // One without a callee is the copy of a struct that is passed by value.
    if (const auto byte =
            op.site->callee && !(verdict & kBadAccess) ? memory.firstUndefined(address, size) : std::nullopt;
        byte && byte->origin != origin::kFreed)
      reportUninitialized(op, "calls {1}, which reads {0}", byte->origin);
  } else if (op.opcode == Opcode::Written) {
    memory.overwrite(address, size, [this](Tag tag) { process_.expose(tag, kMayBeKept); }); // as qsort moves pointers
  } else if (op.opcode == Opcode::Fill || isSourceBad) {
    memory.fill(address, size, 0, &noteLoss_);
  } else {
    const ShadowMemory::Retagger retag = [&](Tag tag) { return process_.copies.tagOfCopy(tag, op.site->location); };
    memory.copy(address, *operands.values(op.operands[1]), size, &noteLoss_, &retag);
    if (verdict != 0)
      process_.exposeContents(address, size, verdict & kFullyExposed);
  }
}

void ThreadChecker::takeNote(const Op &op, const Operands &operands) {
  const format::Note note = op.site->note;
  if (!op.operands[0] || !op.operands[1])
    return;
  const Shadow pointer = *operands.shadowsOf(op.operands[0]);
  const uint64_t address = *operands.values(op.operands[0]);
  uint64_t bytes = *operands.values(op.operands[1]);
  TrackedObject *object = process_.objects.find(pointer.tag);
  if (note == format::Note::Grants && object && regionOf(pointer.tag) == Region::Heap && object->start == address)
    object->size = std::max(object->size, bytes);
  if (!format::changesBytes(note) || bytes == 0 || address == 0)
    return;
  // A lock may be freed as soon as it is unlocked, before that is noted.
  if (note == format::Note::Lock || note == format::Note::LockShared)
    judge(op, pointer, {address, bytes, true});
  if (object && object->holds(address, 0))
    bytes = std::min(bytes, object->start + object->size - address);
  if (object || !isPointer(pointer.tag))
    process_.memory.overwrite(address, bytes, [this](Tag tag) { process_.expose(tag, kMayBeKept); });
}

void ThreadChecker::checkField(const Op &op, const Operands &operands, const format::Hint &hint) {
  if ((op.opcode != Opcode::Load && op.opcode != Opcode::Store) || hint.a == 0)
    return;
  const BadAccess access{*operands.values(op.operands[0]) + op.offset, op.size, op.opcode == Opcode::Store};
  const Tag tag = pointerOf(op, operands).tag;
  const TrackedObject *object = process_.objects.find(tag);
  if (!object || !object->holds(access.address, access.size) ||
      (access.address - object->start) % hint.a - hint.b < hint.c)
    return;
  const std::optional<names::Object> named = process_.describe(*object);
  if (!named || !named->type || named->type->size == 0 || named->offset != 0)
    return;
  const uint64_t offset = access.address - named->address;
  const uint64_t element = std::min(offset / named->type->size, named->count - 1) * named->type->size;
  if (const auto array = arrayLeftAt(named->type, offset - element, hint))
    run_.reporter().fieldOverflow(process_, culprit(op), access, tag, named->address + element + *array, hint.c);
}

} // namespace memreel::checker
