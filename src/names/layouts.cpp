#include "names/layouts.h"

#include "names/type_table.h"

namespace memreel::names {
namespace {

/// Nested structs multiply.
constexpr uint64_t kMaxFields = 1U << 16;

const Type *innermostElement(const Type *type) {
  while (type && type->kind == TypeKind::Array)
    type = type->element;
  return type;
}

} // namespace

const Layout &Layouts::of(const Type *type) {
  const std::lock_guard lock(mutex_);
  fieldsLeft_ = kMaxFields;
  return build(type, 0);
}

const Layout &Layouts::build(const Type *type, unsigned depth) {
  static const Layout kNone;
  type = innermostElement(type);
  if (!type || type->kind != TypeKind::Struct || type->size == 0 || depth > kMaxTypeDepth)
    return kNone;
  if (const auto known = layouts_.find(type); known != layouts_.end())
    return known->second;
  Layout layout;
  layout.size = type->size;
  addFields(layout, *type, *type, nullptr, type->name, 0, depth);
  for (uint64_t offset = 0; offset < std::min<uint64_t>(layout.size, Layout::kIndexedBytes); ++offset)
    layout.byByte.push_back(std::ranges::upper_bound(layout.spans, offset, {}, &Layout::Span::start) -
                            layout.spans.begin());
  return layouts_.try_emplace(type, std::move(layout)).first->second;
}

void Layouts::addFields(Layout &layout, const Type &record, const Type &part, const Field *outer,
                        const std::string &name, uint64_t offset, unsigned depth) {
  for (const Field &field : part.fields) {
    if (fieldsLeft_ == 0)
      return;
    --fieldsLeft_;
    const Type &type = *field.type;
    const uint64_t start = offset + field.offset;
    std::string path = field.name.empty() ? name : name + "." + std::string(field.name);
    if (type.kind == TypeKind::Struct && !type.fields.empty() && depth < kMaxTypeDepth) {
      addFields(layout, record, type, outer ? outer : &field, path, start, depth + 1);
      continue;
    }
    uint64_t size = isFlexible(type) ? UINT64_MAX / 2 : field.size();
    // Bit-fields share bytes, each of which goes to the first.
    const uint64_t taken = layout.spans.empty() ? 0 : layout.spans.back().start + layout.spans.back().size;
    if (size == 0 || start + size <= taken || start + size < start ||
        (isFlexible(type) && &field != &part.fields.back()))
      continue;
    const uint64_t first = std::max(start, taken);
    size -= first - start;
    if (const Layout &elements = build(type.kind == TypeKind::Array ? &type : nullptr, depth + 1);
        !elements.spans.empty()) {
      layout.spans.push_back({first, size, nullptr, &elements});
      continue;
    }
    if (field.name.empty() && type.kind == TypeKind::Union)
      for (const Field &choice : type.fields)
        path += (&choice == type.fields.data() ? ".{" : ",") + std::string(choice.name) +
                (&choice == &type.fields.back() ? "}" : "");
    if (type.kind == TypeKind::Array)
      path += "[]";
    const auto id = static_cast<uint32_t>(members_.size() + 1);
    layout.spans.push_back(
        {first, size, &members_.emplace_back(Member{id, path, &record, outer ? outer : &field, start, field.size()})});
  }
}

} // namespace memreel::names
