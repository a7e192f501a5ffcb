#include "output/access_lines.h"

#include "names/values.h"
#include "output/text.h"

#include <bit>
#include <charconv>
#include <cstring>
#include <fmt/core.h>

namespace memreel::output {
namespace {

/// For all of a line but its value and names, and for digits that are written and then overwritten.
constexpr size_t kFixedRoom = 256;
constexpr size_t kRecentNames = 1U << 14;

char *put(char *out, std::string_view text) {
  std::memcpy(out, text.data(), text.size());
  return out + text.size();
}

char *putDecimal(char *out, uint64_t number) { return std::to_chars(out, out + 20, number).ptr; }

void putEightDigits(char *out, uint32_t number) {
  uint64_t nibbles = number;
  nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
  nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
  nibbles = (nibbles | nibbles << 4) & 0x0f0f0f0f0f0f0f0f;
  uint64_t isLetter = ((nibbles + 0x0606060606060606) >> 4) & 0x0101010101010101;
  uint64_t digits = __builtin_bswap64(nibbles + 0x3030303030303030 + isLetter * ('a' - '0' - 10));
  std::memcpy(out, &digits, sizeof digits);
}

char *putSixteenDigits(char *out, uint64_t number) {
  putEightDigits(out, number >> 32);
  putEightDigits(out + 8, number);
  return out + 16;
}

char *putHex(char *out, uint64_t number) {
  int zeros = std::countl_zero(number | 1) / 4;
  return putSixteenDigits(put(out, "0x"), number << (4 * zeros)) - zeros;
}

uint64_t wordAt(std::span<const uint8_t> value, size_t offset) {
  uint64_t word = 0;
  size_t size = value.size() - offset;
  // Copies of a constant size need no call.
  if (size >= 8)
    std::memcpy(&word, value.data() + offset, 8);
  else if (size == 4)
    std::memcpy(&word, value.data() + offset, 4);
  else
    for (size_t i = 0; i < size; ++i)
      word |= uint64_t{value[offset + i]} << (8 * i);
  return word;
}

char *putValue(char *out, std::span<const uint8_t> value) {
  size_t offset = value.empty() ? 0 : (value.size() - 1) / 8 * 8;
  while (offset != 0 && wordAt(value, offset) == 0)
    offset -= 8;
  out = putHex(out, wordAt(value, offset));
  while (offset != 0) {
    offset -= 8;
    out = putSixteenDigits(out, wordAt(value, offset));
  }
  return out;
}

void appendLogLines(Block &block, const Access &access) {
  for (size_t offset = 0; offset < access.value.size(); offset += 8) {
    char *out = block.room(kFixedRoom);
    uint64_t word = wordAt(access.value, offset);
    if (access.isWrite())
      out = put(putHex(put(out, "[Write] Wrote value "), word), " to address ");
    else
      out = put(putHex(put(out, "[Read] Read value "), word), " from address ");
    block.extendTo(put(putHex(out, access.address + offset), "\n"));
  }
}

struct Punctuation {
  std::string_view read, write, beforeSize, beforeValue, certain, uncertain;
};

constexpr Punctuation kText = {"read  ", "write ", " size ", " = ", "", " (uncertain)"};
constexpr Punctuation kCsv = {"read,", "write,", ",", ",", ",0", ",1"};
constexpr Punctuation kJson = {R"(read","addr":")",   R"(write","addr":")", R"(","size":)", R"(,"value":")", "",
                               R"(,"uncertain":true)"};

template <const Punctuation &Marks>
char *putFields(char *out, const Access &access) {
  out = access.isWrite() ? put(out, Marks.write) : put(out, Marks.read);
  out = putDecimal(put(putHex(out, access.address), Marks.beforeSize), access.value.size());
  return putValue(put(out, Marks.beforeValue), access.value);
}

template <const Punctuation &Marks>
char *putSite(char *out, const Access &access, std::string_view site) {
  return access.uncertain ? put(put(out, site), Marks.uncertain) : put(put(out, site), Marks.certain);
}

/// For the commonest types, whose values need no quoting. Null for any other.
char *putPlainValue(char *out, const names::Type &type, std::span<const uint8_t> value) {
  if (value.size() != type.size || value.size() > sizeof(uint64_t))
    return nullptr;
  const uint64_t word = wordAt(value, 0);
  const unsigned spare = 64 - 8 * value.size();
  switch (type.kind) {
  case names::TypeKind::Signed:
    return std::to_chars(out, out + 20, static_cast<int64_t>(word << spare) >> spare).ptr;
  case names::TypeKind::Unsigned:
    return putDecimal(out, word);
  case names::TypeKind::Pointer:
    return putHex(out, word);
  default:
    return nullptr;
  }
}

std::string jsonLocation(const SourceLocation &location) {
  return fmt::format(R"("function":{},"file":{},"line":{},"column":{})", jsonString(location.function),
                     jsonString(location.file), location.line, location.column);
}

} // namespace

std::string AccessLines::heading(LineFormat format, bool withNames, bool withStacks) {
  if (format != LineFormat::Csv)
    return {};
  return fmt::format("pos,pid,thread,kind,addr,size,value,function,file,line,column,atomic,library,uncertain{}{}\n",
                     withNames ? ",name,type,text" : "", withStacks ? ",stack" : "");
}

void AccessLines::append(Block &block, const Access &access, const CallStack *stack) {
  if (format_ == LineFormat::Log)
    return appendLogLines(block, access);
  if (stream_ != access.position.stream)
    describeThread(access);
  const std::string &site = siteText(*access.site);
  char *out = block.room(kFixedRoom + 2 * access.value.size() + site.size());
  out = put(putDecimal(put(out, beforeTick_), access.position.tick), afterTick_);
  if (format_ == LineFormat::Text)
    out = putFields<kText>(out, access);
  else if (format_ == LineFormat::Csv)
    out = putSite<kCsv>(putFields<kCsv>(out, access), access, site);
  else
    out = putSite<kJson>(putFields<kJson>(out, access), access, site);
  if (scene_) {
    block.extendTo(out);
    appendName(block, access);
    out = block.room(kFixedRoom + site.size());
  }
  if (format_ == LineFormat::Text)
    out = putSite<kText>(out, access, site);
  if (stack) {
    block.extendTo(out);
    appendStack(block, *stack);
    out = block.room(2);
  }
  block.extendTo(format_ == LineFormat::Jsonl ? put(out, "}\n") : put(out, "\n"));
}

const AccessLines::Naming *AccessLines::namingOf(const Access &access) {
  const names::Object *object = scene_->resolve(access).object;
  if (!object)
    return nullptr;
  recentNames_.resize(kRecentNames);
  Naming &naming = recentNames_[((access.address + access.value.size()) * 0x9e3779b97f4a7c15 >> 32) % kRecentNames];
  const std::tuple key(access.address, access.value.size(), object->declaration, object->address, object->serial,
                       object->type);
  if (naming.key == key)
    return &naming;
  const names::Place place = scene_->place(access);
  if (place.name.empty())
    return nullptr;
  naming = {key, {}, place.type, place.bitOffset, place.bitSize};
  const std::string_view type = place.type ? place.type->name : std::string_view();
  if (format_ == LineFormat::Text)
    naming.text = fmt::format(" ({}{}", printable(place.name), place.type ? " = " : "");
  else if (format_ == LineFormat::Csv)
    naming.text = fmt::format(",{},{},", csvField(place.name), csvField(type));
  else
    naming.text =
        R"(,"name":)" + jsonString(place.name) + (place.type ? R"(,"type":)" + jsonString(type) + R"(,"text":)" : "");
  return &naming;
}

void AccessLines::appendName(Block &block, const Access &access) {
  const Naming *naming = namingOf(access);
  if (!naming && scene_->isFreed(access))
    return block.append(format_ == LineFormat::Csv    ? ",(freed),,"
                        : format_ == LineFormat::Text ? " (freed)"
                                                      : R"(,"freed":true)");
  if (!naming)
    return block.append(format_ == LineFormat::Csv ? ",,," : "");
  block.append(naming->text);
  if (naming->type) {
    const std::string_view quote = format_ == LineFormat::Jsonl ? "\"" : "";
    char *out =
        naming->bitSize != 0 ? nullptr : putPlainValue(put(block.room(kFixedRoom), quote), *naming->type, access.value);
    if (out) {
      block.extendTo(put(out, quote));
    } else {
      const std::string text = names::formatValue(naming->type, access.value, naming->bitOffset, naming->bitSize);
      // A negative number is no formula.
      const bool isNumber =
          naming->type->kind == names::TypeKind::Float || naming->type->kind == names::TypeKind::Signed;
      block.append(format_ == LineFormat::Jsonl              ? jsonString(text)
                   : format_ == LineFormat::Csv && !isNumber ? csvField(text)
                                                             : printable(text));
    }
  }
  block.append(format_ == LineFormat::Text ? ")" : "");
}

void AccessLines::describeThread(const Access &access) {
  stream_ = access.position.stream;
  beforeTick_ = fmt::format("{}{}:", format_ == LineFormat::Jsonl ? R"({"pos":")" : "", *stream_);
  if (format_ == LineFormat::Text)
    afterTick_ = fmt::format(" thread {} ", access.thread);
  else if (format_ == LineFormat::Csv)
    afterTick_ = fmt::format(",{},{},", access.pid, access.thread);
  else
    afterTick_ = fmt::format(R"(","pid":{},"thread":{},"kind":")", access.pid, access.thread);
}

const std::string &AccessLines::siteText(const Site &site) {
  std::string &text = sites_[&site];
  if (!text.empty())
    return text;
  const SourceLocation &at = *site.location;
  if (format_ == LineFormat::Text)
    text = fmt::format(" in {}{}{}{}", describe(at), site.atomic ? " (atomic)" : "", site.library ? " (library)" : "",
                       site.streaming ? " (streaming)" : "");
  else if (format_ == LineFormat::Csv)
    text = fmt::format(",{},{},{},{},{:d},{:d}", csvField(at.function), csvField(at.file), at.line, at.column,
                       site.atomic, site.library);
  else
    text = fmt::format("\",{}{}{}{}", jsonLocation(at), site.atomic ? R"(,"atomic":true)" : "",
                       site.library ? R"(,"library":true)" : "", site.streaming ? R"(,"streaming":true)" : "");
  return text;
}

const std::string &AccessLines::frameText(const SourceLocation &frame) {
  std::string &text = frames_[&frame];
  if (text.empty())
    text = format_ == LineFormat::Jsonl ? '{' + jsonLocation(frame) + '}' : describe(frame);
  return text;
}

void AccessLines::appendStack(Block &block, const CallStack &stack) {
  if (format_ == LineFormat::Text) {
    // The line itself names the innermost frame.
    for (size_t i = 1; i < stack.frames.size(); ++i) {
      block.append("\n    from ");
      block.append(frameText(*stack.frames[i]));
    }
    block.append(stack.cut ? "\n    from calls that are not known here" : "");
    return;
  }
  bool isCsv = format_ == LineFormat::Csv;
  std::string frames;
  for (const SourceLocation *frame : stack.frames)
    (frames += frames.empty() ? "" : isCsv ? " | " : ",") += frameText(*frame);
  if (isCsv)
    block.append(',' + csvField(stack.cut ? frames + " | ..." : frames));
  else
    block.append(fmt::format(R"(,"stack":[{}]{})", frames, stack.cut ? R"(,"stack_cut":true)" : ""));
}

} // namespace memreel::output
