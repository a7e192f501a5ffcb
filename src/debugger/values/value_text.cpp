#include "debugger/values/value_text.h"

#include "debugger/values/containers.h"
#include "names/shapes.h"
#include "names/values.h"

#include <algorithm>
#include <fmt/format.h>

namespace memreel::debugger {
namespace {

using names::Type;
using names::TypeKind;
using Shape = Contents::Shape;

constexpr size_t kMaxTextBytes = 200;
constexpr uint64_t kX87Bytes = 10;

Value elementOf(const Value &array, uint64_t index) {
  return array.part({{}, array.type->element, index * array.type->element->size});
}

Characters readCharacters(const Context &context, const Value &first, uint64_t count, bool endsAtZero, size_t limit) {
  Characters found;
  for (uint64_t index = 0; index < count; ++index) {
    const Bytes byte = context.bytesOf(first.part({{}, &BasicTypes::get().character, index}));
    found.rest = byte.least();
    if (found.rest != Knowledge::Known || (endsAtZero && byte.values[0] == 0))
      break;
    found.hasMore = index == limit;
    if (found.hasMore)
      break;
    found.text += static_cast<char>(byte.values[0]);
  }
  return found;
}

std::string quoted(const Characters &characters) {
  if (characters.text.empty() && characters.rest != Knowledge::Known)
    return std::string(textOf(characters.rest));
  std::string text = "\"";
  for (const char letter : characters.text) {
    const auto byte = static_cast<uint8_t>(letter);
    const std::string literal = names::formatValue(&BasicTypes::get().character, {&byte, 1});
    text += letter == '"'                    ? "\\\""
            : letter == '\'' || byte >= 0x80 ? std::string(1, letter)
                                             : literal.substr(1, literal.size() - 2);
  }
  text += '"';
  return text + std::string(characters.rest != Knowledge::Known ? textOf(characters.rest)
                            : characters.hasMore                ? "..."
                                                                : "");
}

class Formatter {
public:
  Formatter(const Context &context, TextStyle style) : context_(context), style_(style), partsLeft_(style.maxParts) {}

  std::string format(const Value &value, unsigned depth = 0) {
    const Type &type = *value.type;
    if (value.lost != Knowledge::Known)
      return std::string(textOf(value.lost));
    if (type.kind < TypeKind::Array)
      return scalar(value);
    if (type.kind == TypeKind::Opaque || depth > names::kMaxTypeDepth)
      return type.name == "function" ? "<function>" : "<incomplete type>";
    if (!value.bytes.knowledge.empty() && std::ranges::min(value.bytes.knowledge) != Knowledge::Known)
      return std::string(textOf(value.bytes.least()));
    if (type.kind == TypeKind::Array)
      return array(value, depth);
    const std::optional<Contents> contents = contentsOf(context_, value, partsLeft_ + 1);
    return contents ? container(*contents, depth) : record(value, depth);
  }

private:
  std::string scalar(const Value &value) {
    const Type &type = *value.type;
    const Bytes bytes = type.isX87 ? context_.bytesOf(value).slice(0, kX87Bytes) : context_.bytesOf(value);
    if (bytes.least() != Knowledge::Known)
      return std::string(textOf(bytes.least()));
    if (style_.isHexadecimal && type.kind != TypeKind::Float && value.bitSize == 0)
      return names::formatValue(nullptr, bytes.values);
    std::string text = names::formatValue(&type, bytes.values, value.bitOffset, value.bitSize);
    const uint64_t address = type.kind == TypeKind::Pointer ? context_.numberOf(value).integer : 0;
    if (address == 0)
      return text;
    if (const names::StaticVariable *global = context_.symbols().globalAt(context_.stream().process, address)) {
      const uint64_t offset = address - global->address + global->shape->offset;
      text += fmt::format(" <{}{}>", global->shape->declaration->name, offset ? fmt::format("+{}", offset) : "");
    }
    const std::optional<Characters> characters = charactersOf(context_, value, kMaxTextBytes);
    return characters ? text + " " + quoted(*characters) : text;
  }

  /// Starts the next part of a list, or ends the list if there have been too many.
  bool beginPart(std::string &text) {
    text += text.size() > 1 ? ", " : "";
    if (partsLeft_ == 0)
      text += "...";
    return std::exchange(partsLeft_, partsLeft_ - (partsLeft_ > 0)) > 0;
  }

  std::string array(const Value &value, unsigned depth) {
    if (const auto characters = style_.isHexadecimal ? std::nullopt : charactersOf(context_, value, kMaxTextBytes))
      return quoted(*characters);
    std::string text = "{";
    for (uint64_t index = 0; index < value.type->count && beginPart(text); ++index)
      text += format(elementOf(value, index), depth + 1);
    return text + "}";
  }

  std::string record(const Value &value, unsigned depth) {
    std::string text = "{";
    for (const names::Field &field : value.type->fields) {
      if (field.size() == 0)
        continue;
      if (!beginPart(text))
        break;
      text += (field.name.empty() ? "" : std::string(field.name) + " = ") + format(value.part(field), depth + 1);
    }
    return text + "}";
  }

  std::string container(const Contents &contents, unsigned depth) {
    if (contents.elements.empty() && contents.rest != Knowledge::Known)
      return std::string(textOf(contents.rest));
    if (contents.shape == Shape::Text) {
      const Value &all = contents.elements[0].value;
      return quoted(readCharacters(context_, all, all.type->count, false, kMaxTextBytes));
    }
    if (contents.shape == Shape::Pointer)
      return smartPointer(contents.elements[0].value, depth);
    std::string text = "{";
    for (const Contents::Element &element : contents.elements) {
      if (contents.shape == Shape::Choice)
        text += text.size() > 1 ? ", " : "";
      else if (!beginPart(text))
        break;
      text += element.key ? format(*element.key, depth + 1) + ": " : element.name.empty() ? "" : element.name + " = ";
      text += format(element.value, depth + 1);
    }
    if (contents.rest != Knowledge::Known)
      text += ", " + std::string(textOf(contents.rest));
    if (contents.shape != Shape::Choice)
      return text + "}";
    return contents.label.empty() || contents.elements.empty() ? contents.label + text.substr(1)
                                                               : contents.label + "(" + text.substr(1) + ")";
  }

  std::string smartPointer(const Value &pointer, unsigned depth) {
    const Number address = context_.numberOf(pointer);
    const Type *element = pointer.type->element;
    if (address.knowledge != Knowledge::Known || address.integer == 0 || !element || element->isNarrowChar() ||
        partsLeft_ == 0)
      return scalar(pointer);
    --partsLeft_;
    return fmt::format("{} ({})", scalar(pointer), format(Value::at(*element, address.integer), depth + 1));
  }

  const Context &context_;
  TextStyle style_;
  size_t partsLeft_;
};

/// Where the template argument that starts at `start` ends.
size_t endOfArgument(std::string_view name, size_t start) {
  int depth = 0;
  for (; start < name.size() && (depth > 0 || (name[start] != ',' && name[start] != '>')); ++start)
    depth += (name[start] == '<') - (name[start] == '>');
  return start;
}

} // namespace

std::string_view textOf(Knowledge missing) {
  return missing == Knowledge::OptimisedOut ? "<optimised out>" : "<unseen>";
}

std::string textOf(const Context &context, const Value &value, TextStyle style) {
  return Formatter(context, style).format(value);
}

std::optional<Characters> charactersOf(const Context &context, const Value &value, size_t limit) {
  const Type &type = *value.type;
  if (type.kind == TypeKind::Struct) {
    const std::optional<Contents> contents = contentsOf(context, value, 1);
    if (!contents || contents->shape != Shape::Text)
      return std::nullopt;
    if (contents->elements.empty())
      return Characters{.text = {}, .rest = contents->rest};
    const Value &all = contents->elements[0].value;
    return readCharacters(context, all, all.type->count, false, limit);
  }
  if (!type.element || !type.element->isNarrowChar())
    return std::nullopt;
  if (type.kind == TypeKind::Array)
    return readCharacters(context, value, type.count != 0 ? type.count : UINT64_MAX, true, limit);
  return readCharacters(context, context.follow(value, *type.element), UINT64_MAX, true, limit);
}

bool mayHaveParts(const Type &type) {
  if (type.kind == TypeKind::Pointer)
    return type.element && type.element->size != 0 && !type.element->isNarrowChar();
  return type.kind >= TypeKind::Array && type.kind != TypeKind::Opaque;
}

std::vector<NamedValue> partsOf(const Context &context, const Value &value, size_t limit) {
  const Type &type = *value.type;
  std::vector<NamedValue> parts;
  if (type.kind == TypeKind::Pointer && mayHaveParts(type)) {
    const Value target = context.follow(value, *type.element);
    if (target.address == 0)
      return parts;
    return names::isRecord(*type.element) ? partsOf(context, target, limit) : std::vector<NamedValue>{{"*", target}};
  }
  for (uint64_t index = 0; type.kind == TypeKind::Array && index < std::min<uint64_t>(type.count, limit); ++index)
    parts.push_back({fmt::format("[{}]", index), elementOf(value, index)});
  const std::optional<Contents> contents = contentsOf(context, value, limit);
  if (!contents) {
    for (const names::Field &field : type.fields)
      parts.push_back(
          {field.name.empty() ? shortTypeName(field.type->name) : std::string(field.name), value.part(field)});
    return parts;
  }
  if (contents->shape == Shape::Text || contents->shape == Shape::Pointer)
    return contents->elements.empty() ? parts : partsOf(context, contents->elements[0].value, limit);
  for (const Contents::Element &element : contents->elements) {
    const std::string key = element.key ? textOf(context, *element.key, kBrief) : fmt::to_string(parts.size());
    parts.push_back({element.name.empty() ? "[" + key + "]" : element.name, element.value});
  }
  return parts;
}

std::string shortTypeName(std::string_view name) {
  std::string text(name);
  for (const std::string_view inlineSpace : {"__cxx11::", "__1::"})
    for (size_t at = 0; (at = text.find(inlineSpace, at)) != std::string::npos;)
      text.erase(at, inlineSpace.size());
  for (const std::string_view usual :
       {", std::allocator<", ", std::less<", ", std::hash<", ", std::equal_to<", ", std::default_delete<",
        ", std::char_traits<", ", alloc::alloc::Global", ", std::hash::random::RandomState"})
    for (size_t at = 0; (at = text.find(usual, at)) != std::string::npos;)
      text.erase(at, endOfArgument(text, at + 1) - at);
  for (const std::string_view path :
       {"alloc::vec::", "alloc::string::", "alloc::boxed::", "core::option::", "core::result::",
        "std::collections::hash::map::", "std::collections::hash::set::"})
    for (size_t at = 0; (at = text.find(path, at)) != std::string::npos;)
      text.erase(at, path.size());
  for (size_t at = 0; (at = text.find(" >", at)) != std::string::npos;)
    text.erase(at, 1);
  return text;
}

} // namespace memreel::debugger
