#include "analysis/sharing/sharing_tally.h"

namespace memreel::analysis {
namespace {

using Kind = SharingCure::Kind;

uint64_t paddingAfter(uint64_t bytes, uint32_t lineBytes) { return -bytes % lineBytes; }

/// Where the struct that holds the party's first byte starts, if the first access was to another one of an array.
int64_t instanceOf(const Party &party, const names::Type &record) {
  const auto size = static_cast<int64_t>(record.size);
  const int64_t start = party.lead.recordStart;
  const int64_t offset = party.firstByte() - start;
  if (size == 0 || (offset >= 0 && offset < size))
    return start;
  // The first access was above the first byte, so step down.
  return offset < 0 ? start - (size - 1 - offset) / size * size : start;
}

SharingCure cureForElements(const std::string &array, const std::array<Party, 2> &parties, uint32_t lineBytes) {
  auto isOneElement = [](const Party &party) {
    return std::popcount(party.lead.mask) == static_cast<int>(party.lead.size);
  };
  if (!std::ranges::all_of(parties, isOneElement))
    return {Kind::Partition, array, 0};
  return {Kind::PadElement, array,
          paddingAfter(std::min<uint64_t>(parties[0].lead.size, parties[1].lead.size), lineBytes)};
}

const names::Field *fieldAt(const names::Type &type, uint64_t offset) {
  const auto found = std::ranges::find_if(
      type.fields, [&](const names::Field &field) { return offset - field.offset < field.size(); });
  return type.kind == names::TypeKind::Struct && found != type.fields.end() ? &*found : nullptr;
}

/// Pads the outermost field that holds the second member but not the first: an atomic, say, and not its inner integer.
SharingCure cureForFields(const names::Member &first, const names::Member &second, const std::string &object,
                          uint32_t lineBytes) {
  std::string name = second.record->name.starts_with('(') ? object : second.record->name; // "(anonymous)"
  const names::Type *type = second.record;
  uint64_t offset = 0;
  while (const names::Field *field = fieldAt(*type, second.offset - offset)) {
    offset += field->offset;
    type = field->type;
    if (field->name.empty())
      continue;
    name.append(".").append(field->name);
    if (first.offset - offset >= field->size())
      return {Kind::PadField, name, paddingAfter(offset, lineBytes)};
  }
  return {Kind::PadField, second.name, paddingAfter(second.offset, lineBytes)};
}

} // namespace

SharingCure cureFor(const std::array<SharingSide, 2> &sides, const std::array<Party, 2> &parties, uint32_t lineBytes) {
  const auto &[low, high] = sides;
  auto isBlock = [](const SharingSide &side) { return side.object && side.object->kind == names::ObjectKind::Heap; };
  if (!low.object || low.object != high.object || parties[0].lead.objectStart != parties[1].lead.objectStart) {
    if (isBlock(low) && isBlock(high))
      return {Kind::AlignBlock, high.object->name, 0};
    return {Kind::AlignApart, high.object ? high.object->name : high.name, paddingAfter(high.address, lineBytes)};
  }

  const names::Member *first = low.field.member;
  const names::Member *second = high.field.member;
  if (!first && !second)
    return cureForElements(low.object->name, parties, lineBytes);
  // One of them is in an array of structs within the other's struct.
  if (!first || !second || first->record != second->record)
    return {Kind::AlignApart, high.name, paddingAfter(high.address, lineBytes)};

  const names::Type &record = *first->record;
  if (instanceOf(parties[0], record) != instanceOf(parties[1], record))
    return {Kind::PadStruct, record.name, paddingAfter(record.size, lineBytes)};
  if (first == second)
    return cureForElements(first->name, parties, lineBytes);
  return cureForFields(*first, *second, high.object->name, lineBytes);
}

} // namespace memreel::analysis
