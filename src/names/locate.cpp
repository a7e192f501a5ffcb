// Evaluates a LOCATION.
#include "names/containers.h"
#include "names/paths.h"
#include "names/roots.h"
#include "names/spelling.h"

#include <bit>
#include <fmt/core.h>

namespace memreel::names {
namespace {

constexpr size_t kMaxLocationBytes = 4096;
constexpr unsigned kMaxNesting = 64;

/// What part of a LOCATION stands for.
struct Bytes {
  Instance instance{}; // without parts if a pointer led to something unknown
  uint32_t process = 0;
  uint64_t origin = 0; // the address that `offset` counts from, unless the instance is split
  uint64_t offset = 0;
  uint64_t size = 0;
  const Type *type = nullptr;
  uint32_t bitOffset = 0;
  uint32_t bitSize = 0;
  bool isSplit = false;

  void select(const Field &field) {
    offset += field.offset;
    size = field.size();
    type = field.type;
    bitOffset = field.bitOffset;
    bitSize = field.bitSize;
  }
};

class Evaluator {
public:
  Evaluator(Names::Parts &parts, std::string_view text, std::optional<Position> at, const Names::ReadMemory &read,
            uint32_t pid, uint32_t thread)
      : parts_(parts), whole_(text), rest_(text), read_(read), at_(parts.timeline, at),
        roots_(parts, at_, pid, thread) {}

  Place run() {
    Bytes bytes;
    const std::optional<uint64_t> address = takeAddress(rest_);
    if (address)
      bytes = {.process = roots_.defaultProcess(), .origin = *address, .size = 1};
    else if (!rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9')
      refuse("an address is up to 16 hexadecimal digits after 0x");
    else
      bytes = expression(0);
    if (take(rest_, "+")) {
      bytes.select({{}, &kByte, number("a number of bytes must follow +")});
      bytes.type = nullptr;
    }
    const std::string_view name = address ? "" : done();
    if (take(rest_, ":")) {
      bytes.size = number("a number of bytes must follow the colon");
      bytes.bitOffset = bytes.bitSize = 0;
    }
    if (!rest_.empty())
      refuse(fmt::format("'{}' makes no sense after '{}'", rest_, done()));
    if (bytes.size == 0)
      refuse("it has no bytes; add a size, such as :8");
    Place place = placeOf(bytes, name);
    if (place.address + place.size - 1 < place.address)
      refuse("it reaches past the last address");
    return place;
  }

private:
  inline static const Type kByte = [] {
    Type type;
    type.size = 1;
    return type;
  }();

  std::string_view done() const { return whole_.substr(0, whole_.size() - rest_.size()); }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw Error(fmt::format("'{}' is no location: {}", whole_, reason));
  }

  uint64_t number(std::string_view otherwise) {
    const std::optional<uint64_t> found = takeNumber(rest_);
    if (!found)
      refuse(otherwise);
    return *found;
  }

  Bytes expression(unsigned depth) {
    if (depth > kMaxNesting)
      refuse("it is nested too deeply");
    if (take(rest_, "*")) {
      const std::string_view start = rest_;
      const Bytes pointer = expression(depth + 1);
      return follow(pointer, start.substr(0, start.size() - rest_.size()), 0);
    }
    const std::string_view start = rest_;
    Bytes bytes;
    if (take(rest_, "(")) {
      bytes = expression(depth + 1);
      if (!take(rest_, ")"))
        refuse("a closing parenthesis is missing");
    } else if (rest_.empty()) {
      refuse("give a name such as config.limits[2].max, or an address such as 0x1000:8");
    } else {
      bytes = wholeOf(roots_.take(rest_, whole_));
    }
    while (true) {
      const std::string_view name = start.substr(0, start.size() - rest_.size());
      if (take(rest_, "->"))
        bytes = member(follow(bytes, name, 0), name);
      else if (take(rest_, "."))
        bytes = member(isPointer(bytes) ? follow(bytes, name, 0) : bytes, name);
      else if (take(rest_, "["))
        bytes = element(bytes, name);
      else
        return bytes;
    }
  }

  static bool isPointer(const Bytes &bytes) { return bytes.type && bytes.type->kind == TypeKind::Pointer; }

  Bytes wholeOf(Instance instance) const {
    const Object first = instance.parts.front();
    Bytes bytes{std::move(instance), first.process, first.address, 0, first.size, first.type};
    if (first.type && first.count > 1)
      bytes.type = &parts_.program().types().arrayOf(*first.type, first.count);
    bytes.isSplit = first.type && first.serial == 0 && first.size < first.type->size;
    if (bytes.isSplit)
      bytes.size = first.type->size;
    return bytes;
  }

  Field takeField(const Type &record, std::string_view holder) {
    const std::string_view before = done();
    const std::string_view name = takeFieldName(rest_);
    if (const std::optional<Field> field = findField(record, name))
      return *field;
    const std::vector<std::string> all = fieldNames(record);
    std::vector<std::string> nearest = nearestTo(name, all);
    for (std::string &choice : nearest)
      choice = fmt::format("{}{}{}", before, choice, rest_);
    throw Error(fmt::format("{} has no field '{}'; {}", holder, name,
                            !nearest.empty() ? "did you mean " + listed(nearest) + "?"
                            : all.empty()    ? "give an offset, such as +8:4"
                                             : "choose " + listed(all)));
  }

  Bytes member(Bytes bytes, std::string_view name) {
    if (!bytes.type || !isRecord(*bytes.type))
      refuse(
          bytes.type && bytes.type->kind != TypeKind::Opaque
              ? fmt::format("{} is of type {}, which has no fields", name, bytes.type->name)
              : fmt::format("the trace does not know the fields of {}; give an offset and a size, such as +8:4", name));
    const Type &record = *bytes.type;
    const bool isList = take(rest_, "{");
    const Field first = takeField(record, name);
    bytes.select(first);
    if (isFlexible(*first.type) && !bytes.instance.parts.empty()) {
      const Object &block = bytes.instance.parts.front();
      const uint64_t used = bytes.origin + bytes.offset - block.address;
      if (const uint64_t each = first.type->element->size; each != 0 && used < block.size)
        bytes.select({{}, &parts_.program().types().arrayOf(*first.type->element, (block.size - used) / each)});
    }
    while (isList && take(rest_, ",")) {
      const Field next = takeField(record, name);
      if (next.offset < first.offset)
        refuse("list the fields in their order");
      bytes.size = std::max(bytes.size, next.offset + next.size() - first.offset);
      bytes.type = nullptr;
      bytes.bitOffset = bytes.bitSize = 0;
    }
    if (isList && !take(rest_, "}"))
      refuse("a closing brace is missing");
    return bytes;
  }

  Bytes element(Bytes bytes, std::string_view name) {
    const bool isNegative = take(rest_, "-");
    const uint64_t index = number("an index must be a number") * (isNegative ? -1 : 1);
    if (!take(rest_, "]"))
      refuse("a closing bracket is missing");
    if (bytes.type && (isPointer(bytes) || pointerInside(*bytes.type)))
      return follow(bytes, name, index);
    // The elements of `new T[n]` follow their count, without a name.
    if (bytes.type && !bytes.type->fields.empty() && bytes.type->fields.back().name.empty() &&
        isFlexible(*bytes.type->fields.back().type))
      bytes.select(bytes.type->fields.back());
    const Object *object = bytes.instance.parts.empty() ? nullptr : &bytes.instance.parts.front();
    const bool isArray = bytes.type && bytes.type->kind == TypeKind::Array;
    if (!isArray && !(bytes.type && object && object->serial != 0 && bytes.type == object->type))
      refuse(bytes.type ? fmt::format("{} is of type {}, which has no elements", name, bytes.type->name)
                        : fmt::format("the trace does not know the type of {}; give an offset and a size, such as +8:4",
                                      name));
    const Type &type = isArray ? *bytes.type->element : *bytes.type;
    const uint64_t count = isArray ? bytes.type->count : 1;
    bytes.select({{}, &type, index * type.size});
    // An overflow is often what is being looked for, so an index may reach the neighbouring fields.
    const uint64_t within = object ? bytes.origin + bytes.offset - object->address : 0;
    if (index >= count && object && !bytes.isSplit &&
        (within >= object->size || (isNegative ? -index : index) > object->size))
      refuse(fmt::format(
          "that element lies outside {}, which has {} bytes; for what follows it, give an offset, such as {}+{}:1",
          nameOf(*object), object->size, nameOf(*object), object->size));
    return bytes;
  }

  bool read(const Place &place, std::span<uint8_t> value) const {
    return read_ && read_(place.process, place.address, value, place.object ? place.object->released : std::nullopt);
  }

  /// An empty optional keeps the bytes of its last value, which would pass for a present one.
  Bytes valueOf(Bytes optional, const OptionalParts &parts, std::string_view name) const {
    Bytes flag = optional;
    flag.select(parts.isEngaged);
    uint8_t isEngaged = 0;
    if (const std::optional<Place> place = keptPlaceOf(flag, name);
        place && read(*place, {&isEngaged, 1}) && !isEngaged)
      throw Error(fmt::format("{} holds no value by then; choose another position with --at", name));
    optional.select(parts.value);
    return optional;
  }

  Bytes follow(Bytes pointer, std::string_view name, uint64_t index) {
    if (const std::optional<OptionalParts> parts = pointer.type ? optionalPartsOf(*pointer.type) : std::nullopt)
      return valueOf(std::move(pointer), *parts, name);
    if (const std::optional<Field> inside = pointer.type ? pointerInside(*pointer.type) : std::nullopt)
      pointer.select(*inside);
    if (pointer.type && pointer.type->kind == TypeKind::Array) {
      pointer.select({{}, pointer.type->element});
      return pointer;
    }
    if (!isPointer(pointer))
      refuse(pointer.type ? fmt::format("{} is of type {}, which is no pointer", name, pointer.type->name)
                          : fmt::format("the trace does not know that {} is a pointer", name));
    pointer.size = sizeof(uint64_t);
    std::array<uint8_t, sizeof(uint64_t)> value{};
    if (!read(placeOf(pointer, name), value))
      throw Error(fmt::format("the trace has not seen the value of {} by then; choose a later position", name));
    const auto address = std::bit_cast<uint64_t>(value);
    if (address == 0)
      throw Error(fmt::format("{} is a null pointer by then; choose another position with --at", name));
    return pointee(pointer, address, index, name);
  }

  /// A pointer that is gone leads to what it pointed at in its day.
  Bytes pointee(const Bytes &pointer, uint64_t address, uint64_t index, std::string_view name) {
    const Object *holder = pointer.instance.parts.empty() ? nullptr : &pointer.instance.parts.front();
    const std::optional<Position> seen = pointer.instance.lastSeen ? pointer.instance.lastSeen
                                         : holder                  ? holder->released
                                                                   : std::nullopt;
    const When when(parts_.timeline, seen ? seen : at_.at());
    const Type *type = pointer.type->element;
    const bool isKnown = type && type->size != 0;
    if (!isKnown && index != 0)
      refuse(fmt::format("the trace does not know the size of what {} points at", name));
    address += isKnown ? index * type->size : 0;
    Bytes bytes{.process = pointer.process,
                .origin = address,
                .size = isKnown ? type->size : 1,
                .type = isKnown ? type : nullptr};
    std::optional<Object> object = findObject(parts_, pointer.process, address, when, at_);
    if (!object)
      return bytes;
    if (seen && object->declaration->kind == ObjectKind::Stack) {
      const auto instance = findInstance(parts_, *object->declaration, object->process, object->thread, at_);
      const bool isSame = instance && instance->parts.front().address == object->address;
      object->released = isSame ? instance->parts.front().released : holder->released;
    }
    if (isKnown && object->type && object->type->asBase == type && (address - object->address) % type->size == 0)
      bytes.type = object->type;
    if (!isKnown && object->address == address)
      bytes = wholeOf({{*object}, std::nullopt});
    bytes.instance = {{*object}, object->released ? seen : std::nullopt};
    return bytes;
  }

  /// Nothing if the optimiser has split the variable and keeps these bytes in no one part.
  static std::optional<Place> keptPlaceOf(const Bytes &bytes, std::string_view name) {
    const bool isExact = bytes.type && (bytes.bitSize != 0 || bytes.type->size == bytes.size);
    Place place{bytes.process,
                bytes.origin + bytes.offset,
                bytes.size,
                std::string(name),
                isExact ? bytes.type : nullptr,
                bytes.bitOffset,
                bytes.bitSize,
                std::nullopt};
    for (const Object &part : bytes.instance.parts) {
      const uint64_t within = bytes.offset - part.offset;
      if (!bytes.isSplit || (within < part.size && bytes.size <= part.size - within)) {
        place.address = bytes.isSplit ? part.address + within : place.address;
        place.object = part;
        return place;
      }
    }
    return bytes.instance.parts.empty() ? std::optional(std::move(place)) : std::nullopt;
  }

  Place placeOf(const Bytes &bytes, std::string_view name) const {
    if (std::optional<Place> place = keptPlaceOf(bytes, name))
      return std::move(*place);
    std::vector<std::string> choices;
    for (const Object &part : bytes.instance.parts) {
      const Place piece = placeIn(part, part.address, part.size, parts_.program().types());
      choices.push_back(piece.type ? piece.name : fmt::format("{}:{}", piece.name, piece.size));
    }
    throw Error(
        fmt::format("the optimiser has split {} and keeps only parts of it in memory; choose {}, or build with -O0",
                    nameOf(bytes.instance.parts.front()), listed(choices)));
  }

  Names::Parts &parts_;
  std::string_view whole_;
  std::string_view rest_;
  const Names::ReadMemory &read_;
  When at_;
  Roots roots_;
};

} // namespace

Place Names::locate(std::string_view text, std::optional<Position> at, const ReadMemory &read, uint32_t pid,
                    uint32_t thread) const {
  if (text.size() > kMaxLocationBytes)
    throw Error(fmt::format("a location has at most {} characters; give its address instead", kMaxLocationBytes));
  return Evaluator(*parts_, trimmed(text), at, read, pid, thread).run();
}

} // namespace memreel::names
