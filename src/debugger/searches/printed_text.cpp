#include "debugger/searches/printed_text.h"

#include "debugger/values/value_text.h"

#include <bit>
#include <fmt/printf.h>

namespace memreel::debugger {
namespace {

using format::PrintStyle;

constexpr std::string_view kUnseen = "<unseen>";
/// Of one call's text, only so much is made again.
constexpr uint64_t kMaxTextBytes = 64U << 20;

std::string bytesAt(const Context &context, PrintedArgument address, uint64_t count) {
  if (!address.isKnown)
    return std::string(kUnseen);
  std::string text;
  for (uint64_t done = 0; done < std::min(count, kMaxTextBytes); done += Context::kMaxValueBytes) {
    const Bytes bytes = context.read(address.word + done, std::min(count - done, Context::kMaxValueBytes));
    for (size_t i = 0; i < bytes.values.size(); ++i) {
      if (bytes.knowledge[i] == Knowledge::Known)
        text += static_cast<char>(bytes.values[i]);
      else if (!text.ends_with(kUnseen))
        text += kUnseen;
    }
  }
  return text;
}

std::string stringAt(const Context &context, PrintedArgument address, uint64_t limit = kMaxTextBytes) {
  if (!address.isKnown)
    return std::string(kUnseen);
  const Value pointer = Value::ofInteger(context.symbols().pointerTo(&BasicTypes::get().character), address.word);
  const Characters found = charactersOf(context, pointer, limit).value();
  return found.text + std::string(found.rest == Knowledge::Known || found.text.size() == limit ? "" : kUnseen);
}

std::string padded(std::string text, int64_t width, bool isLeft) {
  return text.insert(isLeft ? text.size() : 0, std::max<int64_t>(width - static_cast<int64_t>(text.size()), 0), ' ');
}

/// Reads a format as printf does. No width or precision that it takes is greater than the length of the whole text.
class Printf {
public:
  Printf(const Context &context, const PrintingCall &call, uint64_t length)
      : context_(context), call_(call), limit_(static_cast<int64_t>(std::min(length, kMaxTextBytes))),
        next_(call.style == PrintStyle::Format ? call.printed + 1 : call.arguments.size()) {}

  std::string run() {
    const std::string format = stringAt(context_, call_.argument(call_.printed));
    std::string text;
    for (rest_ = format; !rest_.empty() && text.size() < kMaxTextBytes;) {
      if (take('%'))
        text += conversion();
      else
        text += std::exchange(rest_, rest_.substr(1)).front();
    }
    return text;
  }

private:
  bool take(char letter) { return rest_.starts_with(letter) && (rest_.remove_prefix(1), true); }
  std::string_view takeAny(std::string_view letters) {
    const size_t count = std::min(rest_.find_first_not_of(letters), rest_.size());
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  int64_t takeDigits() {
    int64_t number = 0;
    for (const char digit : takeAny("0123456789"))
      number = std::min<int64_t>(10 * number + (digit - '0'), INT32_MAX);
    return number;
  }
  /// The `2$` of `%2$d`.
  std::optional<size_t> takePosition() {
    const std::string_view before = rest_;
    if (const int64_t position = takeDigits(); position > 0 && take('$'))
      return call_.style == PrintStyle::Format ? call_.printed + position : call_.arguments.size();
    rest_ = before;
    return std::nullopt;
  }
  PrintedArgument argumentAt(std::optional<size_t> position) { return call_.argument(position ? *position : next_++); }
  int64_t takeAmount() {
    if (!take('*'))
      return std::min(takeDigits(), limit_);
    const PrintedArgument given = argumentAt(takePosition());
    isKnown_ &= given.isKnown;
    return std::clamp<int64_t>(static_cast<int32_t>(given.word), -limit_ - 1, limit_);
  }

  std::string conversion() {
    isKnown_ = true;
    const std::optional<size_t> position = takePosition();
    std::string flags(takeAny("-+ #0'"));
    std::erase(flags, '\'');
    const int64_t width = takeAmount();
    flags += width < 0 ? "-" : "";
    const int64_t precision = take('.') ? takeAmount() : -1;
    const std::string_view size = takeAny("hlLqjzZt");
    const char kind = rest_.empty() ? '%' : std::exchange(rest_, rest_.substr(1)).front();
    if (kind == '%')
      return "%";
    const PrintedArgument argument = kind == 'm' ? PrintedArgument() : argumentAt(position);
    if (kind == 'n')
      return "";
    const bool isWide = (kind == 's' || kind == 'c') && !size.empty();
    const bool isFloat = std::string_view("eEfFgGaA").find(kind) != std::string_view::npos;
    if (!argument.isKnown || !isKnown_ || isWide || isFloat != argument.isDouble)
      return std::string(kUnseen);

    const bool isLeft = flags.find('-') != std::string::npos;
    if (kind == 's' && argument.word != 0)
      return padded(stringAt(context_, argument, precision < 0 ? kMaxTextBytes : precision), std::abs(width), isLeft);
    if (kind == 's' || kind == 'c' || (kind == 'p' && argument.word == 0))
      return padded(kind == 'c'   ? std::string(1, static_cast<char>(argument.word))
                    : kind == 's' ? "(null)"
                                  : "(nil)",
                    std::abs(width), isLeft);
    if (kind == 'p')
      return padded(fmt::format("{:#x}", argument.word), std::abs(width), isLeft);
    const std::string start = "%" + flags + "*.*";
    const auto print = [&](const std::string &specification, auto number) {
      const auto call = [&](char *buffer, size_t room) {
        return std::snprintf(buffer, room, specification.c_str(), static_cast<int>(std::abs(width)),
                             static_cast<int>(precision), number);
      };
      std::string text(std::max(call(nullptr, 0), 0), ' ');
      call(text.data(), text.size() + 1);
      return text;
    };
    if (isFloat)
      return print(start + kind, std::bit_cast<double>(argument.word));
    if (std::string_view("diouxX").find(kind) == std::string_view::npos)
      return std::string(kUnseen);
    if (size.empty() || size == "h" || size == "hh")
      return print(start + std::string(size) + kind, static_cast<int>(argument.word));
    return print(start + "l" + kind, static_cast<long>(argument.word));
  }

  const Context &context_;
  const PrintingCall &call_;
  int64_t limit_;
  size_t next_;
  std::string_view rest_;
  bool isKnown_ = true; // the width and the precision of the current conversion
};

std::string vectorsAt(const Context &context, const PrintingCall &call, uint64_t length) {
  std::string text;
  const PrintedArgument vectors = call.argument(call.printed);
  const auto wordAt = [&](uint64_t address) {
    return context.numberOf(Value::at(BasicTypes::get().unsignedLong, address));
  };
  for (uint64_t next = vectors.word; length > 0; next += 2 * sizeof(uint64_t)) {
    const Number base = wordAt(next);
    const Number size = wordAt(next + sizeof(uint64_t));
    if (!vectors.isKnown || std::max(base.knowledge, size.knowledge) != Knowledge::Known)
      return text + std::string(kUnseen);
    const uint64_t count = std::min<uint64_t>(length, size.integer);
    text += bytesAt(context, {static_cast<uint64_t>(base.integer), true}, count);
    length -= count;
  }
  return text;
}

/// That of libstdc++ starts with a pointer and a length.
std::string stdStringAt(const Context &context, PrintedArgument address) {
  const Number first = context.numberOf(Value::at(BasicTypes::get().unsignedLong, address.word));
  const Number count = context.numberOf(Value::at(BasicTypes::get().unsignedLong, address.word + sizeof(uint64_t)));
  const bool isKnown = address.isKnown && std::max(first.knowledge, count.knowledge) == Knowledge::Known;
  return bytesAt(context, {static_cast<uint64_t>(first.integer), isKnown}, count.integer);
}

/// The manipulators of libstdc++ are inline, so the trace has whatever they have changed in the stream's ios_base.
class StreamFormat {
public:
  StreamFormat(const Context &context, uint64_t stream, std::optional<int64_t> precision)
      : precision_(precision ? *precision : field(context, stream + kPrecisionOffset, BasicTypes::get().signedLong, 6)),
        flags_(field(context, stream + kFlagsOffset, BasicTypes::get().unsignedInt, 0)) {}

  std::string integer(int64_t number, uint64_t bits, bool isSigned) const {
    if (flags_ & kHexadecimal)
      return fmt::sprintf(fmt::format("%{}l{}", flags_ & kShowsBase ? "#" : "", flags_ & kUpperCase ? 'X' : 'x'), bits);
    if (flags_ & kOctal)
      return fmt::sprintf(flags_ & kShowsBase ? "%#lo" : "%lo", bits);
    return isSigned ? fmt::sprintf(flags_ & kShowsPlus ? "%+ld" : "%ld", number) : fmt::to_string(bits);
  }
  std::string real(double number) const {
    const char kind = flags_ & kFixed ? 'f' : flags_ & kScientific ? 'e' : 'g';
    return fmt::sprintf(fmt::format("%{}{}.*{}", flags_ & kShowsPlus ? "+" : "", flags_ & kShowsPoint ? "#" : "",
                                    flags_ & kUpperCase ? static_cast<char>(std::toupper(kind)) : kind),
                        static_cast<int>(std::clamp<int64_t>(precision_, 0, 1000)), number);
  }
  std::string boolean(bool value) const { return flags_ & kSpellsBool ? fmt::to_string(value) : value ? "1" : "0"; }

private:
  static constexpr uint64_t kPrecisionOffset = 16;
  static constexpr uint64_t kFlagsOffset = 32;
  enum Flag : int64_t {
    kSpellsBool = 1 << 0,
    kFixed = 1 << 2,
    kHexadecimal = 1 << 3,
    kOctal = 1 << 6,
    kScientific = 1 << 8,
    kShowsBase = 1 << 9,
    kShowsPoint = 1 << 10,
    kShowsPlus = 1 << 11,
    kUpperCase = 1 << 14,
  };

  static int64_t field(const Context &context, uint64_t address, const names::Type &type, int64_t initially) {
    const Number found = context.numberOf(Value::at(type, address));
    return found.knowledge == Knowledge::Known ? static_cast<int64_t>(found.integer) : initially;
  }

  int64_t precision_;
  int64_t flags_;
};

std::string insertedNumber(const Context &context, const PrintingCall &call) {
  const uint64_t word = call.argument(call.printed).word;
  const StreamFormat format(context, call.argument(0).word, call.precision);
  switch (call.style) {
  case PrintStyle::StreamShort:
    return format.integer(static_cast<int16_t>(word), word, true);
  case PrintStyle::StreamInt:
    return format.integer(static_cast<int32_t>(word), word, true);
  case PrintStyle::StreamFloat:
    return format.real(std::bit_cast<float>(static_cast<uint32_t>(word)));
  case PrintStyle::StreamDouble:
    return format.real(std::bit_cast<double>(word));
  case PrintStyle::StreamBool:
    return format.boolean(word != 0);
  case PrintStyle::StreamPointer:
    return word == 0 ? "0" : fmt::format("{:#x}", word);
  default:
    return format.integer(static_cast<int64_t>(word), word, call.style == PrintStyle::StreamLong);
  }
}

} // namespace

std::string textPrintedBy(const Context &context, const PrintingCall &call, uint64_t length) {
  const PrintedArgument printed = call.argument(call.printed);
  switch (call.style) {
  case PrintStyle::Format:
  case PrintStyle::FormatWithList:
    return Printf(context, call, length).run();
  case PrintStyle::Line:
    return stringAt(context, printed) + '\n';
  case PrintStyle::Text:
  case PrintStyle::StreamText:
    return stringAt(context, printed);
  case PrintStyle::Character:
  case PrintStyle::StreamCharacter:
    return printed.isKnown ? std::string(1, static_cast<char>(printed.word)) : std::string(kUnseen);
  case PrintStyle::Bytes:
    return bytesAt(context, printed, length);
  case PrintStyle::Vectors:
    return vectorsAt(context, call, length);
  case PrintStyle::StreamBytes: {
    if (call.arguments.size() == call.printed + 1)
      return stdStringAt(context, printed);
    const PrintedArgument count = call.argument(call.printed + 1);
    return count.isKnown ? bytesAt(context, printed, count.word) : std::string(kUnseen);
  }
  case PrintStyle::StreamNewline:
    return "\n";
  default:
    return printed.isKnown && call.style != PrintStyle::StreamUnknown ? insertedNumber(context, call)
                                                                      : std::string(kUnseen);
  }
}

} // namespace memreel::debugger
