#include "names/containers.h"

#include "names/type_table.h"

namespace memreel::names {
namespace {

constexpr size_t kMaxPartsSearched = 128;

struct SequenceKind {
  std::string_view prefix; // of the type's name
  std::string_view first;
  std::string_view end;
  bool isText = false; // though its elements are plain bytes
};

constexpr SequenceKind kSequences[] = {
    {"std::vector<", "_M_start", "_M_finish"},
    {"std::vector<", "__begin_", "__end_"},
    {"std::basic_string<", "_M_p", "_M_string_length"},
    {"std::basic_string_view<", "_M_str", "_M_len"},
    {"std::basic_string_view<", "__data_", "__size_"},
    {"std::span<", "_M_ptr", "_M_extent_value"},
    {"std::span<", "__data_", "__size_"},
    {"alloc::vec::Vec<", "ptr", "len"},
    {"alloc::string::String", "ptr", "len", true},
    {"&str", "data_ptr", "length", true},
    {"&[", "data_ptr", "length"},
    {"&mut [", "data_ptr", "length"},
};

const Type kLetter = [] {
  Type type;
  type.kind = TypeKind::Char;
  type.name = "u8";
  type.size = 1;
  return type;
}();

bool isOne(const Type &type, std::string_view prefix) {
  return type.name == "std::string" ? prefix == "std::basic_string<" : type.name.starts_with(prefix);
}

} // namespace

std::optional<Field> nestedField(const Type &record, std::string_view name) {
  std::vector<Field> parts = {{{}, &record}};
  for (size_t next = 0; next < parts.size(); ++next) {
    const Field outer = parts[next];
    for (Field field : outer.type->fields) {
      field.offset += outer.offset;
      if (field.name == name)
        return field;
      if (parts.size() < kMaxPartsSearched)
        parts.push_back(field);
    }
  }
  return std::nullopt;
}

std::optional<Sequence> sequenceIn(const Type &type) {
  for (const SequenceKind &kind : kSequences) {
    const std::optional<Field> first = isOne(type, kind.prefix) ? nestedField(type, kind.first) : std::nullopt;
    const std::optional<Field> end = first ? nestedField(type, kind.end) : std::nullopt;
    if (first && end && first->type->kind == TypeKind::Pointer && end->size() == sizeof(uint64_t))
      return Sequence{*first, *end, kind.isText ? &kLetter : first->type->element};
  }
  return std::nullopt;
}

std::optional<Field> pointerInside(const Type &type) {
  if (const std::optional<Sequence> sequence = sequenceIn(type))
    return sequence->first;
  if (!isOne(type, "std::unique_ptr<") && !isOne(type, "std::shared_ptr<") && !isOne(type, "std::basic_string<") &&
      !isOne(type, "std::span<"))
    return std::nullopt;
  const Type *part = &type;
  for (unsigned depth = 0; depth < kMaxTypeDepth && !part->fields.empty() && part->fields[0].offset == 0; ++depth)
    part = part->fields[0].type;
  return part->kind == TypeKind::Pointer ? std::optional(Field{{}, part}) : std::nullopt;
}

std::optional<OptionalParts> optionalPartsOf(const Type &type) {
  if (!isOne(type, "std::optional<"))
    return std::nullopt;
  for (const auto &[valueName, flagName] : {std::pair{"_M_value", "_M_engaged"}, {"__val_", "__engaged_"}}) {
    const std::optional<Field> value = nestedField(type, valueName);
    const std::optional<Field> flag = nestedField(type, flagName);
    if (value && flag)
      return OptionalParts{*value, *flag};
  }
  return std::nullopt;
}

} // namespace memreel::names
