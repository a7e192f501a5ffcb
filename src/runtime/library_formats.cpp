// What a call of the printf or scanf family did through each of its pointers, by its format string. Arguments are
// counted from the one after the format. These keep no state, so a signal handler may come between any two questions.
#include "format/library_measures.h"
#include "runtime/core/system.h"
#include "runtime/library_sizes.h"

#include <algorithm>

namespace memreel::runtime {
namespace {

constexpr uint64_t kNone = ~0ULL;
constexpr uint64_t kWideBytes = sizeof(wchar_t);

struct Conversion {
  enum Type : uint8_t { Integer, Double, LongDouble, String, Characters, Count };

  Type type = Integer;
  uint64_t position = kNone;         // of its argument; kNone if it takes none
  uint64_t bytes = 0;                // of the number or character that its argument points at
  uint64_t limit = kNone;            // printf's precision, or scanf's width
  uint64_t limitPosition = kNone;    // of the argument that gives the precision instead
  bool followsUncheckedText = false; // scanf's result does not tell whether the text before it matched
};

/// Yields the conversions in turn, up to the first that the C library does not define.
class Format {
public:
  Format(uint64_t text, uint64_t kind)
      : at_(text), width_(kind & abi::kWideFormat ? kWideBytes : 1), scans_(kind & abi::kScans) {}

  bool next(Conversion &found) {
    bool followsText = false;
    while (at_ != 0 && peek() != 0) {
      if (!take('%')) {
        followsText |= peek() > ' ';
        at_ += width_;
        continue;
      }
      found = {};
      if (!(scans_ ? parseScan(found) : parsePrint(found)))
        return false;
      found.followsUncheckedText = followsText;
      if (found.position != kNone)
        return true;
      followsText = true;
    }
    return false;
  }

private:
  uint32_t peek() const { return characterAt(at_, width_); }
  bool take(uint32_t character) {
    const bool found = peek() == character;
    at_ += found ? width_ : 0;
    return found;
  }
  bool takeAny(const char *characters) {
    for (; *characters; ++characters)
      if (take(*characters))
        return true;
    return false;
  }
  uint64_t takeNumber() {
    uint64_t number = 0;
    for (; peek() - '0' < 10; at_ += width_)
      number = 10 * number + (peek() - '0');
    return number;
  }
  /// The position that `N$` names, if that comes next.
  uint64_t takePosition() {
    const uint64_t start = at_;
    if (const uint64_t number = takeNumber(); number != 0 && take('$'))
      return number - 1;
    at_ = start;
    return kNone;
  }
  uint64_t orNext(uint64_t position) { return position != kNone ? position : nextPosition_++; }

  /// The bytes of the integer that the modifier stands for. 16 stands for `ll` and `L`, which make a long double.
  uint64_t takeSize() {
    if (take('h'))
      return take('h') ? 1 : 2;
    if (take('l'))
      return take('l') ? 16 : 8;
    return takeAny("Lq") ? 16 : takeAny("jzZt") ? 8 : 4;
  }

  bool parsePrint(Conversion &found) {
    const uint64_t named = takePosition();
    while (takeAny("-+ #0'I")) {
    }
    take('*') ? orNext(takePosition()) : takeNumber();
    if (take('.')) {
      if (take('*'))
        found.limitPosition = orNext(takePosition());
      else
        found.limit = takeNumber();
    }
    const uint64_t size = takeSize();
    if (takeAny("%m"))
      return true;
    found.position = orNext(named);
    found.bytes = std::min<uint64_t>(size, 8);
    if (const bool isWide = peek() == 'S' || size >= 8; takeAny("sS"))
      found.type = Conversion::String, found.bytes = isWide ? kWideBytes : 1;
    else if (take('n'))
      found.type = Conversion::Count;
    else if (takeAny("fFeEgGaA"))
      found.type = size == 16 ? Conversion::LongDouble : Conversion::Double;
    else
      return takeAny("diuxXocCpbB");
    return true;
  }

  bool parseScan(Conversion &found) {
    const uint64_t named = takePosition();
    bool assigns = true;
    while (peek() == '*' || peek() == '\'' || peek() == 'I')
      assigns &= !take('*') && takeAny("'I");
    found.limit = takeNumber();
    const bool allocates = take('m');
    const uint64_t size = takeSize();
    if (take('%'))
      return true;
    found.position = assigns ? orNext(named) : kNone;
    const uint64_t characterBytes = peek() == 'S' || peek() == 'C' || size >= 8 ? kWideBytes : 1;
    found.bytes = std::min<uint64_t>(size, 8);
    if (takeAny("sS") || takeSet())
      found.type = Conversion::String, found.bytes = characterBytes;
    else if (takeAny("cC"))
      found.type = Conversion::Characters, found.bytes = characterBytes;
    else if (take('n'))
      found.type = Conversion::Count;
    else if (takeAny("fFeEgGaA"))
      found.bytes = size == 16 ? kLongDoubleBytes : size == 8 ? sizeof(double) : sizeof(float);
    else if (take('p'))
      found.bytes = sizeof(void *);
    else if (!takeAny("diuxXob"))
      return false;
    if (allocates)
      found.type = Conversion::Integer, found.bytes = sizeof(void *);
    return true;
  }

  bool takeSet() {
    if (!take('['))
      return false;
    take('^');
    take(']');
    while (peek() != 0 && !take(']'))
      at_ += width_;
    return true;
  }

  static constexpr uint64_t kLongDoubleBytes = __LDBL_MANT_DIG__ == 64 ? 10 : 16;

  uint64_t at_;
  uint64_t width_;
  bool scans_;
  uint64_t nextPosition_ = 0;
};

bool takesPointer(const Conversion &conversion, uint64_t kind) {
  return (kind & abi::kScans) || conversion.type == Conversion::String || conversion.type == Conversion::Count;
}

Conversion conversionFor(uint64_t text, uint64_t kind, uint64_t position) {
  Format format(text, kind);
  for (Conversion conversion; format.next(conversion);)
    if (conversion.position == position)
      return conversion;
  return {};
}

/// Steps through a va_list, given as its words.
class ArgumentList {
public:
#if defined(__x86_64__)
  ArgumentList(uint64_t offsets, uint64_t stack, uint64_t saved, uint64_t /*unused*/)
      : stack_(stack), integers_{saved + static_cast<uint32_t>(offsets), saved + 48},
        reals_{saved + (offsets >> 32), saved + 176} {}
  static constexpr bool kLongDoublesUseRegisters = false;
#else
  ArgumentList(uint64_t stack, uint64_t integersEnd, uint64_t realsEnd, uint64_t offsets)
      : stack_(stack), integers_{integersEnd + static_cast<int32_t>(offsets), integersEnd},
        reals_{realsEnd + static_cast<int32_t>(offsets >> 32), realsEnd} {}
  static constexpr bool kLongDoublesUseRegisters = true;
#endif

  /// Returns where the argument is.
  uint64_t take(Conversion::Type type) {
    const bool isLong = type == Conversion::LongDouble;
    const bool isReal = isLong || type == Conversion::Double;
    if (Registers &saved = isReal ? reals_ : integers_; saved.next < saved.end && (!isLong || kLongDoublesUseRegisters))
      return advance(saved.next, isReal ? 16 : 8);
    if (isLong)
      stack_ = (stack_ + 15) & ~uint64_t{15};
    return advance(stack_, isLong ? 16 : 8);
  }

private:
  struct Registers {
    uint64_t next;
    uint64_t end;
  };
  static uint64_t advance(uint64_t &cursor, uint64_t bytes) { return (cursor += bytes) - bytes; }

  uint64_t stack_;
  Registers integers_;
  Registers reals_;
};

} // namespace

/// How many conversions read or write through their arguments.
MEMREEL_EXPORT uint64_t __memreel_format_pointers(uint64_t text, uint64_t kind) {
  Format format(text, kind);
  uint64_t count = 0;
  for (Conversion conversion; format.next(conversion);)
    count += takesPointer(conversion, kind);
  return count;
}

/// The position of the argument of one of those.
MEMREEL_EXPORT uint64_t __memreel_format_pointer(uint64_t text, uint64_t kind, uint64_t index) {
  Format format(text, kind);
  for (Conversion conversion; format.next(conversion);)
    if (takesPointer(conversion, kind) && index-- == 0)
      return conversion.position;
  return kNone;
}

/// The word that stands for an argument in a va_list, or zero from the 1024th argument on.
MEMREEL_EXPORT uint64_t __memreel_listed_argument(uint64_t text, uint64_t kind, uint64_t position, uint64_t word0,
                                                  uint64_t word1, uint64_t word2, uint64_t word3) {
  constexpr uint64_t kMostArguments = 1024;
  if (position >= kMostArguments)
    return 0;
  // With `N$`, conversions need not come in the order of their arguments.
  volatile Conversion::Type types[kMostArguments];
  for (uint64_t i = 0; i <= position; ++i)
    types[i] = Conversion::Integer;
  Format format(text, kind);
  for (Conversion conversion; format.next(conversion);)
    if (conversion.position <= position)
      types[conversion.position] = conversion.type;
  ArgumentList list(word0, word1, word2, word3);
  uint64_t address = 0;
  for (uint64_t i = 0; i <= position; ++i)
    address = list.take(types[i]);
  return *reinterpret_cast<const uint64_t *>(address);
}

/// What printf has read at `pointer`. `previous` is the argument before it, which `%.*s` takes for the precision.
MEMREEL_EXPORT uint64_t __memreel_printed_bytes(uint64_t text, uint64_t kind, uint64_t position, uint64_t pointer,
                                                uint64_t previous) {
  const Conversion conversion = conversionFor(text, kind, position);
  uint64_t limit = conversion.limit;
  if (conversion.limitPosition != kNone) {
    const auto given = static_cast<int32_t>(previous);
    limit = conversion.limitPosition + 1 != position ? 0 : given < 0 ? kNone : given;
  }
  if (conversion.type != Conversion::String || pointer == 0)
    return 0;
  // The precision of a wide string counts bytes of output, which only for ASCII are sure to be characters.
  for (uint64_t i = 0; conversion.bytes != 1 && !(kind & abi::kWideFormat) && limit != kNone && i < limit; ++i)
    if (characterAt(pointer + i * kWideBytes, kWideBytes) - 1 >= 0x7f)
      limit = i + 1;
  return std::min(stringLength(pointer, limit, conversion.bytes) + 1, limit) * conversion.bytes;
}

/// What printf has written for a `%n`.
MEMREEL_EXPORT uint64_t __memreel_counted_bytes(uint64_t text, uint64_t kind, uint64_t position) {
  const Conversion conversion = conversionFor(text, kind, position);
  return conversion.type == Conversion::Count ? conversion.bytes : 0;
}

/// What a scanf that returned `assigned` has written at `pointer`. Negative for a `%n` that it may not have reached.
MEMREEL_EXPORT int64_t __memreel_scanned_bytes(uint64_t text, uint64_t kind, uint64_t position, uint64_t pointer,
                                               int64_t assigned) {
  Format format(text, kind);
  bool isInDoubt = assigned < 0;
  assigned = std::max<int64_t>(assigned, 0);
  for (Conversion conversion; format.next(conversion);) {
    isInDoubt |= assigned == 0 && conversion.followsUncheckedText;
    if (conversion.type != Conversion::Count && assigned-- == 0)
      return 0;
    if (conversion.position != position || pointer == 0)
      continue;
    uint64_t count = 1;
    if (conversion.type == Conversion::String)
      count += stringLength(pointer, kNone, conversion.bytes);
    else if (conversion.type == Conversion::Characters)
      count = std::max<uint64_t>(conversion.limit, 1);
    // glibc's wide functions terminate a narrow string twice.
    if (conversion.type == Conversion::String && conversion.bytes == 1 && (kind & abi::kWideFormat))
      count += (pointer + count) % kSmallestPageBytes != 0 && characterAt(pointer + count, 1) == 0;
    return static_cast<int64_t>(count * conversion.bytes) *
           (isInDoubt && conversion.type == Conversion::Count ? -1 : 1);
  }
  return 0;
}

} // namespace memreel::runtime
