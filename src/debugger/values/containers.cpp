#include "debugger/values/containers.h"

#include "names/containers.h"
#include "names/paths.h"

#include <algorithm>

namespace memreel::debugger {
namespace {

using names::Field;
using names::nestedField;
using names::Type;
using names::TypeKind;
using Shape = Contents::Shape;

/// A damaged tree may hold a cycle, and a real one is never this deep.
constexpr size_t kMaxTreeDepth = 128;
constexpr uint64_t kWord = sizeof(uint64_t);

/// Ends the walk of a container at a pointer or a length that the trace lacks.
struct Missing {
  Knowledge why;
};
/// Ends it at the limit.
struct Full {};

uint64_t alignedUp(uint64_t offset, uint64_t alignment) { return (offset + alignment - 1) / alignment * alignment; }

class ContainerReader {
public:
  ContainerReader(const Context &context, const Value &value, size_t limit)
      : context_(context), value_(value), type_(*value.type), limit_(limit) {}

  std::optional<Contents> read() {
    try {
      if (!readKnownKind())
        return std::nullopt;
    } catch (const Missing &missing) {
      contents_.rest = missing.why;
    } catch (const Full &) {
      contents_.hasMore = true;
    }
    return std::move(contents_);
  }

private:
  bool is(std::initializer_list<std::string_view> prefixes) const {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return type_.name.starts_with(prefix); });
  }
  bool has(std::string_view name) const { return nestedField(type_, name).has_value(); }
  static std::optional<Value> member(const Value &record, std::string_view name) {
    const std::optional<Field> field = nestedField(*record.type, name);
    return field ? std::optional(record.part(*field)) : std::nullopt;
  }
  static Value required(const Value &record, std::string_view name) {
    std::optional<Value> found = member(record, name);
    if (!found)
      throw Missing{Knowledge::Unseen};
    return std::move(*found);
  }

  uint64_t number(const Value &value) const {
    const Number found = context_.numberOf(value);
    if (found.knowledge != Knowledge::Known)
      throw Missing{found.knowledge};
    return found.integer;
  }
  uint64_t wordIn(const Value &record, uint64_t offset = 0) const {
    return number(record.part({{}, &BasicTypes::get().unsignedLong, offset}));
  }
  uint64_t wordAt(uint64_t address) const { return number(Value::at(BasicTypes::get().unsignedLong, address)); }

  void add(Contents::Element element) {
    if (contents_.elements.size() == limit_)
      throw Full{};
    contents_.elements.push_back(std::move(element));
  }

  bool readKnownKind() {
    if (type_.kind != TypeKind::Struct && type_.kind != TypeKind::Union)
      return false;
    detail_ = context_.symbols().detailOf(type_);
    if (detail_ && !detail_->detail->variants.empty())
      return readEnum();
    if (is({"std::string", "std::basic_string<char,"}) && has("__is_long_"))
      return readShortOrLongString();
    if (const std::optional<names::Sequence> sequence = names::sequenceIn(type_))
      return sequence->element && sequence->element->size != 0 && readSequence(*sequence);
    if (is({"std::stack<", "std::queue<", "std::priority_queue<"}) && has("c"))
      return readAs(required(value_, "c"));
    if (is({"std::deque<"}))
      return has("_M_start") ? readLinkedDeque() : has("__start_") && readIndexedDeque();
    if (is({"std::unique_ptr<", "std::shared_ptr<", "std::weak_ptr<"}))
      return readSmartPointer();
    if (const std::optional<names::OptionalParts> parts = names::optionalPartsOf(type_))
      return readOptional(*parts);
    if (is({"std::collections::hash::map::HashMap<", "std::collections::hash::set::HashSet<"}) && has("table"))
      return readSwissTable();
    if (detail_ && is({"std::variant<"}))
      return readVariant();
    if (!detail_ || !detail_->parameter(0) || !is({"std::"}))
      return false;
    contents_.shape = is({"std::map<", "std::multimap<", "std::unordered_map<", "std::unordered_multimap<"})
                          ? Shape::Map
                          : Shape::List;
    if (contents_.shape == Shape::Map && !detail_->parameter(1))
      return false;
    if (is({"std::unordered_"}))
      return has("_M_before_begin")
                 ? readChain(required(value_, "_M_before_begin"), kWord)
                 : readChain(required(value_, has("__first_node_") ? "__first_node_" : "__p1_"), 2 * kWord);
    if (is({"std::forward_list<"}))
      return readChain(value_, kWord);
    return is({"std::list<"}) ? readList() : readTree();
  }

  bool readAs(const Value &inner) {
    std::optional<Contents> found = contentsOf(context_, inner, limit_);
    if (found)
      contents_ = std::move(*found);
    return found.has_value();
  }

  bool readSequence(const names::Sequence &sequence) {
    const Type &element = *sequence.element;
    const bool isText = element.isNarrowChar() && !is({"std::vector<", "std::span<"});
    contents_.shape = isText ? Shape::Text : Shape::List;
    const uint64_t end = number(value_.part(sequence.end));
    const bool endIsPointer = sequence.end.type->kind == TypeKind::Pointer;
    const uint64_t first = end == 0 ? 0 : number(value_.part(sequence.first));
    const uint64_t count = endIsPointer ? (end - first) / element.size : end;
    if (isText)
      add({Value::at(context_.symbols().arrayOf(element, count), first)});
    for (uint64_t index = 0; index < count && !isText; ++index)
      add({Value::at(element, first + index * element.size)});
    return true;
  }

  /// libc++ keeps a short string in place, after a byte with its length.
  bool readShortOrLongString() {
    contents_.shape = Shape::Text;
    const uint64_t head = number(value_.part({{}, BasicTypes::find("unsigned char")}));
    const bool isLong = head & 1;
    const Type &text =
        context_.symbols().arrayOf(BasicTypes::get().character, isLong ? wordIn(value_, kWord) : head >> 1);
    add({isLong ? Value::at(text, wordIn(value_, 2 * kWord)) : value_.part({{}, &text, 1})});
    return true;
  }

  bool readLinkedDeque() {
    const Value start = required(value_, "_M_start");
    const Type *element = required(start, "_M_cur").type->element;
    if (!element || element->size == 0)
      return false;
    uint64_t next = number(required(start, "_M_cur"));
    const uint64_t end = number(required(required(value_, "_M_finish"), "_M_cur"));
    uint64_t blockEnd = number(required(start, "_M_last"));
    const uint64_t blockBytes = blockEnd - number(required(start, "_M_first"));
    for (uint64_t node = number(required(start, "_M_node")); next != end;) {
      add({Value::at(*element, next)});
      next += element->size;
      if (next == blockEnd) {
        next = wordAt(node += kWord);
        blockEnd = next + blockBytes;
      }
    }
    return true;
  }

  bool readIndexedDeque() {
    const Value blocks = required(required(value_, "__map_"), "__begin_");
    const Type *element = blocks.type->element ? blocks.type->element->element : nullptr;
    if (!element || element->size == 0)
      return false;
    const uint64_t perBlock = element->size < 256 ? 4096 / element->size : 16;
    const uint64_t start = number(required(value_, "__start_"));
    for (uint64_t count = wordIn(required(value_, "__size_")), index = start; index - start < count; ++index)
      add({Value::at(*element, wordAt(number(blocks) + index / perBlock * kWord) + index % perBlock * element->size)});
    return true;
  }

  bool readSmartPointer() {
    std::optional<Field> pointer;
    for (const std::string_view name : {"_M_ptr", "__ptr_"})
      if (const std::optional<Field> found = nestedField(type_, name); found && found->type->kind == TypeKind::Pointer)
        pointer = found;
    pointer = pointer ? pointer : names::pointerInside(type_);
    contents_.shape = Shape::Pointer;
    if (pointer)
      add({value_.part(*pointer)});
    return pointer.has_value();
  }

  bool readOptional(const names::OptionalParts &parts) {
    contents_.shape = Shape::Choice;
    if (number(value_.part(parts.isEngaged)) != 0)
      add({value_.part(parts.value)});
    else
      contents_.label = "nullopt";
    return true;
  }

  bool readVariant() {
    contents_.shape = Shape::Choice;
    const uint64_t index = number(required(value_, has("_M_index") ? "_M_index" : "__index"));
    if (const Type *held = detail_->parameter(index))
      add({value_.part({{}, held})});
    else
      contents_.label = "valueless";
    return true;
  }

  bool readEnum() {
    const format::TypeDetail &detail = *detail_->detail;
    contents_.shape = Shape::Choice;
    const uint32_t tagBytes = std::min<uint32_t>(detail.tagSize, kWord);
    const uint64_t mask = tagBytes == 0 ? 0 : UINT64_MAX >> (64 - 8 * tagBytes);
    const uint64_t tag =
        tagBytes == 0 ? 0
                      : number(value_.part({{}, &BasicTypes::get().unsignedLong, detail.tagOffset, 0, 8 * tagBytes}));
    auto chosen = std::ranges::find_if(detail.variants, [&](const format::EnumVariant &variant) {
      return variant.hasTag && (variant.tag & mask) == tag;
    });
    if (chosen == detail.variants.end())
      chosen = std::ranges::find(detail.variants, 0, &format::EnumVariant::hasTag);
    if (chosen == detail.variants.end())
      return false;
    contents_.label = detail_->symbols->strings[chosen->name];
    const Type *variant = detail_->symbols->type(chosen->type);
    std::vector<Field> fields = variant ? variant->fields : std::vector<Field>();
    const auto isNumbered = [](const Field &field) { return !field.name.empty() && std::isdigit(field.name[0]); };
    if (std::ranges::all_of(fields, isNumbered))
      std::ranges::sort(fields, {}, [](const Field &field) { return std::pair(field.name.size(), field.name); });
    for (const Field &field : fields)
      add({value_.part(field), {}, isNumbered(field) ? "" : std::string(field.name)});
    return true;
  }

  /// The entries lie below the control bytes, in falling order. A control byte with its top bit clear marks a full one.
  bool readSwissTable() {
    const Value table = required(value_, "table");
    const std::optional<TypeDetail> detail = context_.symbols().detailOf(*table.type);
    const Type *entry = detail ? detail->parameter(0) : nullptr;
    const std::optional<Field> key = entry ? names::findField(*entry, "0") : std::nullopt;
    if (!key)
      return false;
    const std::optional<Field> mapped = names::findField(*entry, "1");
    contents_.shape = mapped ? Shape::Map : Shape::List;
    const uint64_t count = number(required(table, "items"));
    for (uint64_t index = 0; contents_.elements.size() < count && index <= number(required(table, "bucket_mask"));
         ++index) {
      const uint64_t control = wordIn(required(table, "ctrl"));
      if (number(Value::at(*BasicTypes::find("unsigned char"), control + index)) & 0x80)
        continue;
      const Value found = Value::at(*entry, control - (index + 1) * entry->size);
      add(mapped ? Contents::Element{found.part(*mapped), found.part(*key)} : Contents::Element{found.part(*key)});
    }
    return true;
  }

  /// The element, or the pair of a key and a value, follows the node's links.
  void addNode(uint64_t node, uint64_t linkBytes) {
    const Type &first = *detail_->parameter(0);
    if (contents_.shape == Shape::List)
      return add({Value::at(first, node + alignedUp(linkBytes, first.alignment))});
    const Type &second = *detail_->parameter(1);
    const uint64_t pair = node + alignedUp(linkBytes, std::max(first.alignment, second.alignment));
    add({Value::at(second, pair + alignedUp(first.size, second.alignment)), Value::at(first, pair)});
  }

  bool readChain(const Value &head, uint64_t linkBytes) {
    for (uint64_t node = wordIn(head); node != 0; node = wordAt(node))
      addNode(node, linkBytes);
    return true;
  }

  bool readList() {
    const uint64_t nextOffset = has("_M_next") ? 0 : kWord;
    const uint64_t count = wordIn(value_, 2 * kWord);
    for (uint64_t index = 0, node = 0; index < count; ++index) {
      node = index == 0 ? wordIn(value_, nextOffset) : wordAt(node + nextOffset);
      addNode(node, 2 * kWord);
    }
    return true;
  }

  bool readTree() {
    // libstdc++ has a colour and then the parent, left and right. libc++ has left, right, the parent and a colour.
    const bool isGnu = has("_M_header");
    const uint64_t leftOffset = isGnu ? 2 * kWord : 0;
    std::vector<uint64_t> ancestors;
    uint64_t node = isGnu ? wordIn(required(value_, "_M_header"), kWord) : wordIn(value_, kWord);
    while (node != 0 || !ancestors.empty()) {
      for (; node != 0; node = wordAt(node + leftOffset)) {
        if (ancestors.size() == kMaxTreeDepth)
          throw Full{};
        ancestors.push_back(node);
      }
      addNode(ancestors.back(), isGnu ? 4 * kWord : 3 * kWord + 1);
      node = wordAt(ancestors.back() + leftOffset + kWord);
      ancestors.pop_back();
    }
    return true;
  }

  const Context &context_;
  const Value &value_;
  const Type &type_;
  size_t limit_;
  std::optional<TypeDetail> detail_;
  Contents contents_;
};

} // namespace

std::optional<Contents> contentsOf(const Context &context, const Value &value, size_t limit) {
  return ContainerReader(context, value, limit).read();
}

} // namespace memreel::debugger
