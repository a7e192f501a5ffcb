#include "names/paths.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace memreel::names {
namespace {

constexpr size_t kMaxScopes = 256;

/// A struct, or a base or anonymous member whose fields go by their own names in it.
struct Scope {
  const Type *type;
  uint64_t offset;
  const Type *base; // the innermost that it is or lies in
};

/// The nearest first.
std::vector<Scope> scopesOf(const Type &record) {
  std::vector<Scope> scopes{{&record, 0, nullptr}};
  for (size_t next = 0; next < scopes.size(); ++next) {
    const Scope outer = scopes[next];
    for (const Field &field : outer.type->fields)
      if (field.name.empty() && scopes.size() < kMaxScopes)
        scopes.push_back({field.type, outer.offset + field.offset, field.isBase ? field.type : outer.base});
  }
  return scopes;
}

bool endsOpen(const Type &type) {
  return isFlexible(type) || (!type.fields.empty() && isFlexible(*type.fields.back().type));
}

bool covers(const Field &field, uint64_t offset) {
  return offset >= field.offset && (offset - field.offset < field.size() || endsOpen(*field.type));
}

/// Walks from a type towards some of its bytes.
class Descent {
public:
  Descent(Place &place, const Type &type, uint64_t offset)
      : place_(place), type_(&type), offset_(offset), named_(offset) {}

  void run() {
    for (unsigned depth = 0; depth < kMaxTypeDepth && !hasArrived() && step(); ++depth) {
    }
    if (named_ != 0)
      place_.name += fmt::format("+{}", named_);
    else if (offset_ == 0 && type_ && !scope_ && (type_->size == place_.size || (type_->isX87 && place_.size == 10)))
      place_.type = type_;
  }

private:
  /// A struct whose one field fills it is called by that field.
  bool hasArrived() const {
    if (!type_ || offset_ != 0 || scope_ || type_->size == 0)
      return !type_;
    const bool isFilled = type_->fields.size() == 1 && type_->fields[0].size() == type_->size;
    if (type_->kind == TypeKind::Union && type_->size == place_.size)
      return !unionMember();
    return type_->size < place_.size || (type_->size == place_.size && !isFilled && !holdsOnlyBitFields());
  }

  bool holdsOnlyBitFields() const {
    return !type_->fields.empty() && type_->fields[0].bitSize && type_->fields.back().bitSize;
  }

  bool step() {
    if (type_->kind == TypeKind::Array) {
      const uint64_t size = type_->element->size;
      if (size == 0 || (type_->count != 0 && offset_ >= type_->size))
        return false;
      place_.name += fmt::format("[{}]", offset_ / size);
      arrive(type_->element, offset_ % size);
      return true;
    }
    const Field *field = type_->kind == TypeKind::Union ? unionMember() : structMember();
    if (!field)
      return false;
    if (field->bitSize) {
      nameBitFields();
      return false;
    }
    if (!field->name.empty()) {
      place_.name += "." + spelling(*field);
      arrive(field->type, offset_ - field->offset);
      return true;
    }
    scope_ = scope_ ? scope_ : type_;
    base_ = field->isBase ? field->type : base_;
    offset_ -= field->offset;
    type_ = field->type;
    return true;
  }

  void arrive(const Type *type, uint64_t offset) {
    type_ = type;
    offset_ = named_ = offset;
    scope_ = base_ = nullptr;
  }

  /// A derived class may use the padding at the end of its base, so the last is the one.
  const Field *structMember() const {
    const Field *found = nullptr;
    for (const Field &field : type_->fields)
      if (covers(field, offset_) || (field.bitSize && !found && field.offset - offset_ < place_.size))
        found = &field;
    return found;
  }

  /// Nothing says which is in use, so it takes one that alone fits the bytes exactly.
  const Field *unionMember() const {
    if (type_->fields.size() == 1)
      return structMember();
    const Field *found = nullptr;
    for (const Field &field : type_->fields)
      if (!field.bitSize && hasValueAt(*field.type, offset_) && std::exchange(found, &field))
        return nullptr;
    return found;
  }

  bool hasValueAt(const Type &outer, uint64_t offset) const {
    const Type *type = &outer;
    for (unsigned depth = 0; depth < kMaxTypeDepth && offset < type->size; ++depth) {
      if (offset == 0 && type->size == place_.size)
        return true;
      if (type->kind == TypeKind::Array) {
        type = type->element;
        offset %= type->size;
        continue;
      }
      const auto field = std::ranges::find_if(type->fields, [&](const Field &it) { return covers(it, offset); });
      if (field == type->fields.end())
        break;
      offset -= field->offset;
      type = field->type;
    }
    return false;
  }

  /// With its base class, if another field hides it.
  std::string spelling(const Field &field) const {
    const std::optional<Field> seen = base_ ? findField(*scope_, field.name) : std::nullopt;
    const bool isHidden = seen && seen->offset != named_ - offset_ + field.offset;
    return (isHidden ? base_->name + "::" : "") + std::string(field.name);
  }

  /// An access reaches whole bytes, and so all the bit-fields in them.
  void nameBitFields() {
    std::vector<const Field *> touched;
    for (const Field &field : type_->fields)
      if (field.bitSize && field.offset < offset_ + place_.size && offset_ < field.offset + field.size())
        touched.push_back(&field);
    if (touched.empty())
      return;
    if (touched.size() == 1) {
      place_.name += "." + spelling(*touched[0]);
    } else {
      for (const Field *field : touched)
        place_.name += (field == touched.front() ? ".{" : ",") + spelling(*field);
      place_.name += "}";
    }
    if (const Field &field = *touched[0];
        touched.size() == 1 && field.offset == offset_ && field.size() <= place_.size) {
      place_.type = field.type;
      place_.bitOffset = field.bitOffset;
      place_.bitSize = field.bitSize;
    }
    arrive(nullptr, 0);
  }

  Place &place_;
  const Type *type_;
  uint64_t offset_;             // in `type_`
  uint64_t named_;              // from what the name so far stands for
  const Type *scope_ = nullptr; // that, if `type_` is a base or an anonymous member of it
  const Type *base_ = nullptr;
};

} // namespace

std::string nameOf(const Object &object) {
  return object.serial ? fmt::format("{}#{}", object.declaration->name, object.serial) : object.declaration->name;
}

Place placeIn(const Object &object, uint64_t address, uint64_t size, const TypeTable &types) {
  Place place{object.process, address, size, nameOf(object), nullptr, 0, 0, object};
  uint64_t offset = address - object.address + object.offset;
  const Type *type = object.type;
  if (type && object.count > 1) {
    const uint64_t index = offset / type->size;
    if (offset == 0 && size >= object.count * type->size) {
      type = &types.arrayOf(*type, object.count);
    } else if (index < object.count) {
      place.name += fmt::format("[{}]", index);
      offset %= type->size;
    } else {
      type = nullptr;
    }
  }
  if (type)
    Descent(place, *type, offset).run();
  else if (offset != 0)
    place.name += fmt::format("+{}", offset);
  return place;
}

std::optional<Field> findField(const Type &record, std::string_view name) {
  for (const Scope &scope : scopesOf(record)) {
    const bool isNamed = scope.base && name.starts_with(scope.base->name + "::");
    const std::string_view own = name.substr(isNamed ? scope.base->name.size() + 2 : 0);
    if (const auto found = std::ranges::find(scope.type->fields, own, &Field::name);
        !own.empty() && found != scope.type->fields.end()) {
      Field field = *found;
      field.offset += scope.offset;
      return field;
    }
  }
  return std::nullopt;
}

std::vector<std::string> fieldNames(const Type &record) {
  std::vector<std::string> names;
  for (const Scope &scope : scopesOf(record))
    for (const Field &field : scope.type->fields)
      if (!field.name.empty())
        names.emplace_back(field.name);
  return names;
}

} // namespace memreel::names
