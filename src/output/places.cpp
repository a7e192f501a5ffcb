#include "output/places.h"

#include "names/values.h"
#include "output/caller_lines.h"
#include "output/text.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::output {
namespace {

using names::Place;
using names::TypeKind;
using query::Span;

constexpr size_t kMaxListed = 32; // fields, elements or runs on one line
constexpr size_t kMaxRawBytes = 32;
constexpr size_t kLeastTextBytes = 3;
constexpr unsigned kMaxDepth = 8;

/// Shorter ones are as likely to be numbers.
bool looksLikeText(std::span<const uint8_t> bytes) {
  const auto end = std::ranges::find(bytes, 0);
  const auto isLetter = [](uint8_t byte) { return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\t'; };
  return bytes.size() > sizeof(uint64_t) && static_cast<size_t>(end - bytes.begin()) >= kLeastTextBytes &&
         std::all_of(bytes.begin(), end, isLetter) && std::all_of(end, bytes.end(), std::logical_not());
}

/// As `"ab\0" <5 unseen> "c"`.
std::string textRuns(const Span &span, const SeenBytes &memory) {
  std::string text;
  size_t runs = 0;
  for (Span run{span.process, span.address, 0}; run.address - span.address < span.size; run.address += run.size) {
    if (++runs > kMaxListed)
      return text + " ...";
    const bool isSeen = memory.sawByte(run.address);
    run.size = 1;
    while (run.last() != span.last() && memory.sawByte(run.address + run.size) == isSeen)
      ++run.size;
    text += text.empty() ? "" : " ";
    if (!isSeen) {
      text += fmt::format("<{} unseen>", run.size);
      continue;
    }
    // A string's last zeros go without saying only where they reach the array's end.
    std::string piece = quotedText(memory.of(run));
    const auto zeros =
        std::ranges::find_if(memory.of(run).rbegin(), memory.of(run).rend(), std::identity()) - memory.of(run).rbegin();
    if (run.last() != span.last() && zeros > 0 && piece.ends_with('"'))
      piece.insert(piece.size() - 1, "\\0") += zeros > 1 ? fmt::format(" <{} more zeros>", zeros - 1) : "";
    text += piece;
  }
  return text;
}

/// A number with "??" for unseen bytes, or a list of bytes if there are too many for a number.
std::string rawText(const Span &span, const SeenBytes &memory) {
  const bool isAllSeen = memory.countSeen(span) == span.size;
  if (isAllSeen && looksLikeText(memory.of(span)))
    return quotedText(memory.of(span));
  if (isAllSeen && span.size <= 2 * sizeof(uint64_t))
    return hexNumber(memory.of(span));
  const auto digits = [&](uint64_t offset) {
    const uint64_t at = span.address + offset;
    return memory.sawByte(at) ? fmt::format("{:02x}", memory.bytes[at - memory.address]) : "??";
  };
  std::string text;
  if (span.size <= 2 * sizeof(uint64_t)) {
    for (uint64_t offset = span.size; offset-- > 0;)
      text += digits(offset);
    return "0x" + text;
  }
  for (uint64_t offset = 0; offset < std::min(span.size, kMaxRawBytes); ++offset)
    text += (offset == 0 ? "[" : " ") + digits(offset);
  return text + (span.size > kMaxRawBytes ? " ...]" : "]");
}

/// `room` is how many more parts the line may list.
std::string format(const Place &place, const SeenBytes &memory, size_t &room, unsigned depth) {
  const Span span = query::spanOf(place);
  const uint64_t seen = memory.countSeen(span);
  if (seen == 0 && span.size != 0)
    return std::string(kUnseen);
  if (query::isText(place))
    return textRuns(span, memory);
  if (query::isAggregate(place) && depth < kMaxDepth) {
    const uint64_t elements = query::elementCount(place);
    std::string text = "{";
    for (uint64_t i = 0; i < (elements ? elements : place.type->fields.size()); ++i) {
      text += i == 0 ? "" : ", ";
      if (room == 0)
        return text + "...}";
      --room;
      if (!elements && !place.type->fields[i].name.empty())
        text += printable(place.type->fields[i].name) + " = ";
      text += format(elements ? query::elementOf(place, i) : query::fieldOf(place, place.type->fields[i]), memory, room,
                     depth + 1);
    }
    return text + "}";
  }
  // The padding of an x87 number is never accessed.
  const Span used{span.process, span.address,
                  place.type && place.type->isX87 ? std::min<uint64_t>(span.size, 10) : span.size};
  if (!place.type || used.size == 0 || memory.countSeen(used) != used.size)
    return rawText(span, memory);
  return printable(names::formatValue(place.type, memory.of(used), place.bitOffset, place.bitSize));
}

} // namespace

uint64_t SeenBytes::countSeen(const Span &span) const {
  const Span whole{span.process, address, bytes.size()};
  if (bytes.empty() || span.size == 0 || !whole.overlaps(span.address, span.size))
    return 0;
  const Span part = whole.within(span.address, span.size);
  if (!seen)
    return part.size;
  const auto first = seen->begin() + static_cast<ptrdiff_t>(part.address - address);
  return std::count(first, first + static_cast<ptrdiff_t>(part.size), true);
}

std::string hexNumber(std::span<const uint8_t> bytes) { return names::formatValue(nullptr, bytes); }

std::string quotedText(std::span<const uint8_t> bytes) {
  names::Type letter;
  letter.kind = TypeKind::Char;
  letter.size = 1;
  names::Type array;
  array.kind = TypeKind::Array;
  array.element = &letter;
  array.size = array.count = bytes.size();
  return names::formatValue(&array, bytes);
}

std::string placeName(const Place &place) {
  return place.name.empty() ? fmt::format("{:#x}:{}", place.address, place.size) : printable(place.name);
}

std::string placeHeading(const Place &place) {
  const std::string extent = place.bitSize ? fmt::format("{} from bit {} at {:#x}", counted(place.bitSize, "bit"),
                                                         place.bitOffset, place.address)
                                           : fmt::format("{} at {:#x}", counted(place.size, "byte"), place.address);
  if (place.name.empty())
    return placeName(place);
  return fmt::format("{} ({}{})", placeName(place), place.type ? printable(place.type->name) + ", " : "", extent);
}

std::string releaseLine(const Place &place) {
  if (!place.object || !place.object->released)
    return {};
  const std::string position = place.object->released->toString();
  if (place.object->declaration->kind == names::ObjectKind::Stack)
    return fmt::format("Its function returned at {}.\n", position);
  const SourceLocation *caller = place.object->releasedBy;
  return fmt::format("Its block was released at {}{}.\n", position, caller ? " in " + describe(*caller) : "");
}

std::string partName(const Place &place, const Span &part) {
  const Place around = query::enclosingPart(place, part);
  if (around.name.empty())
    return fmt::format("{:#x}:{}", part.address, part.size);
  const uint64_t first = part.address - around.address;
  if (around.size == part.size || (around.type && around.type->isX87 && first == 0 && part.size == 10))
    return placeName(around);
  if (part.size == 1)
    return fmt::format("byte {} of {}", first, placeName(around));
  return fmt::format("bytes {}-{} of {}", first, first + part.size - 1, placeName(around));
}

std::string valueText(const Place &place, const SeenBytes &memory) {
  size_t room = kMaxListed;
  return format(place, memory, room, 0);
}

std::string valueText(const Place &place, std::span<const uint8_t> bytes) {
  return valueText(place, SeenBytes{place.address, bytes});
}

std::string partValue(const Place &place, const Span &part, const SeenBytes &memory) {
  const Place around = query::enclosingPart(place, part);
  if (around.size == part.size || (around.type && around.type->isX87 && part.size == 10))
    return valueText(around, memory);
  if (memory.countSeen(part) == 0)
    return std::string(kUnseen);
  return query::isText(around) ? textRuns(part, memory) : rawText(part, memory);
}

std::string siteText(const Access &access) {
  return fmt::format("{}{}{}{}", describe(*access.site->location), access.site->atomic ? " (atomic)" : "",
                     access.site->library ? " (library)" : "", access.uncertain ? " (uncertain)" : "");
}

std::string stackLines(const names::Names &names, const Access &access, const CallStack &stack,
                       std::string_view indent) {
  std::string text = fmt::format("{}in {}\n", indent, siteText(access));
  if (std::optional<std::string> line = names.sourceLine(*access.site->location)) {
    std::ranges::replace(*line, '\t', ' ');
    line->erase(0, line->find_first_not_of(' '));
    text += fmt::format("{}  | {}\n", indent, printable(line->substr(0, line->find_last_not_of(" \r") + 1)));
  }
  return text + callerLines(stack, indent);
}

} // namespace memreel::output
