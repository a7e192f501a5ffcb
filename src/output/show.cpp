#include "output/show.h"

#include "output/json.h"
#include "output/other_process.h"
#include "output/text.h"
#include "output/untraced_calls.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::output {
namespace {

using names::Place;
using query::LocationValue;
using query::Span;

constexpr uint64_t kRowBytes = 16;
constexpr size_t kShortLine = 80;
constexpr unsigned kMaxDepth = 64;

SeenBytes bytesOf(const LocationValue::Held &held) { return {held.foundFrom, held.found->bytes, &held.found->seen}; }

/// Of the place, what was asked of the trace.
Span askedPart(const Place &place, const SeenBytes &memory) {
  const uint64_t offset = place.address - memory.address;
  return {place.process, place.address,
          offset < memory.bytes.size() ? std::min(place.size, memory.bytes.size() - offset) : 0};
}

std::string fieldLabel(const names::Field &field) {
  return !field.name.empty() ? printable(field.name)
         : field.isBase      ? '<' + printable(field.type->name) + '>'
                             : "<anonymous>";
}

class Lister {
public:
  Lister(const LocationValue &contents, const LocationValue::Held &held, size_t top)
      : contents_(contents), memory_(bytesOf(held)), top_(top) {}

  /// What follows "NAME = ".
  std::string value(const Place &place, unsigned depth) const {
    if (const LocationValue::Held *elements = depth <= kMaxDepth ? contents_.elementsOf(place) : nullptr)
      return sequence(place, *elements, depth);
    const std::string indent(2 * depth, ' ');
    std::string line = valueText(place, memory_);
    const bool isShort =
        line.size() <= kShortLine && line.find("...") == std::string::npos && !contents_.hasSequenceIn(place);
    if (line == kUnseen || depth > kMaxDepth ||
        (query::isText(place) ? line.find("...") == std::string::npos : isShort && depth > 0))
      return line;
    if (query::isText(place) || (!query::isAggregate(place) && place.size > kRowBytes))
      return "{\n" + rows(askedPart(place, memory_), indent + "  ") + indent + "}";
    if (!query::isAggregate(place))
      return line;
    return "{\n" + (query::elementCount(place) ? elements(place, depth + 1) : fields(place, depth + 1)) + indent + "}";
  }

private:
  std::string sequence(const Place &holder, const LocationValue::Held &elements, unsigned depth) const {
    const Place &array = elements.place;
    const bool isString = query::isCharArray(array);
    if (array.size == 0)
      return isString ? "\"\"" : "{}";
    std::string text = Lister(contents_, elements, top_).value(array, depth);
    if (!isString || text == kUnseen)
      text.insert(0, counted(array.type->count, "element") + ": ");
    const bool isDangling = array.object && array.object->released && !(holder.object && holder.object->released);
    return isDangling ? fmt::format("{} (released at {})", text, array.object->released->toString()) : text;
  }

  std::string fields(const Place &place, unsigned depth) const {
    std::string text;
    for (const names::Field &field : place.type->fields)
      if (const Place part = query::fieldOf(place, field); askedPart(part, memory_).size != 0)
        text += fmt::format("{:{}}{} = {}\n", "", 2 * depth, fieldLabel(field), value(part, depth));
    return text;
  }

  bool areAlike(const Place &left, const Place &right) const {
    for (uint64_t i = 0; i < left.size; ++i) {
      const bool isSeen = memory_.sawByte(left.address + i);
      if (isSeen != memory_.sawByte(right.address + i) ||
          (isSeen &&
           memory_.bytes[left.address + i - memory_.address] != memory_.bytes[right.address + i - memory_.address]))
        return false;
    }
    return askedPart(right, memory_).size == right.size;
  }

  /// Equal neighbours share a line.
  std::string elements(const Place &place, unsigned depth) const {
    const uint64_t count = query::elementCount(place);
    std::string text;
    uint64_t index = 0;
    for (size_t lines = 0; index < count && lines < top_; ++lines) {
      const Place element = query::elementOf(place, index);
      if (askedPart(element, memory_).size == 0)
        break;
      const uint64_t first = index++;
      while (index < count && areAlike(element, query::elementOf(place, index)))
        ++index;
      text += fmt::format("{:{}}[{}{}] = {}\n", "", 2 * depth, first,
                          index - first > 1 ? fmt::format("..{}", index - 1) : "", value(element, depth));
    }
    return index == count ? text
                          : text + fmt::format("{:{}}... {}\n", "", 2 * depth, counted(count - index, "more element"));
  }

  std::string rows(const Span &span, const std::string &indent) const {
    std::string text;
    uint64_t offset = 0;
    for (size_t lines = 0; offset < span.size && lines < top_; ++lines) {
      const auto rowAt = [&](uint64_t start) {
        return Span{span.process, span.address + start, std::min(kRowBytes, span.size - start)};
      };
      const uint64_t first = offset;
      while (offset < span.size && memory_.countSeen(rowAt(offset)) == 0)
        offset += rowAt(offset).size;
      if (offset != first) {
        text += fmt::format("{}+{:<5} <{} unseen>\n", indent, first, offset - first);
        continue;
      }
      std::string digits;
      std::string letters;
      for (uint64_t at = span.address + first; offset < first + rowAt(first).size; ++at, ++offset) {
        const uint8_t byte = memory_.sawByte(at) ? memory_.bytes[at - memory_.address] : 0;
        digits += memory_.sawByte(at) ? fmt::format(" {:02x}", byte) : " ??";
        letters += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.';
      }
      text += fmt::format("{}+{:<5}{:<48}  {}\n", indent, first, digits, letters);
    }
    return offset == span.size ? text
                               : text + fmt::format("{}... {}\n", indent, counted(span.size - offset, "more byte"));
  }

  const LocationValue &contents_;
  SeenBytes memory_;
  size_t top_;
};

Json treeJson(const Trace &trace, const LocationValue &contents, const Place &place, const SeenBytes &memory,
              size_t top, unsigned depth) {
  Json json = placeJson(trace, place);
  addValue(json, askedPart(place, memory), memory, valueText(place, memory));
  if (askedPart(place, memory).size != place.size)
    json["value"] = nullptr;
  if (depth > 0) {
    json.erase("pid");
    json.erase("released");
  }
  if (!query::isAggregate(place) || query::isText(place) || depth > kMaxDepth)
    return json;
  if (const LocationValue::Held *elements = contents.elementsOf(place))
    json["contents"] = treeJson(trace, contents, elements->place, bytesOf(*elements), top, depth + 1);
  const uint64_t count = query::elementCount(place);
  Json parts = Json::array();
  for (uint64_t i = 0; i < (count ? std::min<uint64_t>(count, top) : place.type->fields.size()); ++i) {
    const Place part = count ? query::elementOf(place, i) : query::fieldOf(place, place.type->fields[i]);
    if (askedPart(part, memory).size == 0 && count)
      break;
    parts.push_back(treeJson(trace, contents, part, memory, top, depth + 1));
    if (!count)
      parts.back()["field"] = place.type->fields[i].name;
  }
  json[count ? "elements" : "fields"] = std::move(parts);
  return json;
}

} // namespace

std::string showText(const Trace &trace, const query::Question &question, const LocationValue &contents, size_t top) {
  const Place &place = contents.whole().place;
  std::vector<std::string> doubts;
  for (const auto &[part, call] : contents.untracedCalls())
    doubts.push_back(doubtText(part, call));
  return fmt::format("{} = {}\n{}{}{}", placeHeading(place), Lister(contents, contents.whole(), top).value(place, 0),
                     releaseLine(place), doubtLines(doubts), otherProcessText(trace, question));
}

std::string showJson(const Trace &trace, const query::Question &question, const LocationValue &contents, size_t top) {
  Json json = treeJson(trace, contents, contents.whole().place, bytesOf(contents.whole()), top, 0);
  json["other_process"] = otherProcessJson(question);
  json["gaps"] = contents.doubts();
  json["doubted"] = Json::array();
  for (const auto &[part, call] : contents.untracedCalls())
    addDoubt(json, call);
  return toText(json);
}

} // namespace memreel::output
