// What the models of library calls cannot tell from arguments and results. These look only at memory that the call has
// used, and call nothing, since the program may have traced versions of the string functions. None changes errno.
#include "runtime/library_sizes.h"

#include "format/library_measures.h"
#include "runtime/core/ordering.h"

#include <algorithm>
#include <netinet/in.h>
#include <pthread.h>
#include <utility>

MEMREEL_EXPORT MEMREEL_PRESERVING void __memreel_atomic_begin(uint64_t address);
MEMREEL_EXPORT MEMREEL_PRESERVING void __memreel_atomic_end();

namespace memreel::runtime {
namespace {

constexpr uint64_t kPageBytes = kSmallestPageBytes;
constexpr uint64_t kEachByte = 0x0101010101010101;

/// Volatile keeps the compiler from turning a loop into a call.
template <class Value>
Value valueAt(uint64_t address) {
  using Unaligned [[gnu::aligned(1)]] = Value;
  return *reinterpret_cast<const volatile Unaligned *>(address);
}

/// The lowest bit that is set is in the first byte that is zero.
uint64_t zeroBytesOf(uint64_t word) { return (word - kEachByte) & ~word & kEachByte << 7; }
bool wordStaysInPage(uint64_t address) { return address % kPageBytes <= kPageBytes - 8; }
uint64_t pageEnd(uint64_t address) { return (address | (kPageBytes - 1)) + 1; }

uint32_t folded(uint32_t character) { return character - 'A' < 26 ? character + ('a' - 'A') : character; }
uint32_t digitValue(uint32_t character) {
  return character - '0' < 10 ? character - '0' : folded(character) - 'a' < 26 ? folded(character) - 'a' + 10 : 99;
}

/// Follows what strtol or strtod accepts.
class NumberScanner {
public:
  explicit NumberScanner(uint64_t text) : at_(text) {
    while (next() == ' ' || next() - '\t' < 5U)
      ++at_;
    takeSign();
  }

  /// These return the address of the character that ends the number.
  uint64_t integer(uint32_t base) {
    if ((base == 0 || base == 16) && take('0'))
      base = take('x') ? 16 : base == 0 ? 8 : base;
    takeDigits(base == 0 ? 10 : base);
    return at_;
  }
  uint64_t real() {
    const uint64_t start = at_;
    const uint32_t base = take('0') && take('x') ? 16 : 10;
    takeDigits(base);
    if (take('.'))
      takeDigits(base);
    if (at_ == start) {
      if ((take('i') && take('n')) || (at_ == start && take('n') && take('a')))
        return at_;
    } else if (valueAt<uint8_t>(start) != '.' || at_ > start + 1) {
      if (take(base == 16 ? 'p' : 'e')) {
        takeSign();
        takeDigits(10);
      }
    }
    return at_;
  }

private:
  uint32_t next() const { return valueAt<uint8_t>(at_); }
  bool take(uint32_t character) {
    const bool found = folded(next()) == character;
    at_ += found;
    return found;
  }
  void takeSign() { at_ += next() == '+' || next() == '-'; }
  void takeDigits(uint32_t base) {
    while (digitValue(next()) < base)
      ++at_;
  }

  uint64_t at_;
};

/// Where the string that strtok is cutting up ended before it did so. Like strtok's own state, all threads share it.
uint64_t endOfTokens;

} // namespace

uint32_t characterAt(uint64_t address, uint64_t width) {
  return width == 1 ? valueAt<uint8_t>(address) : valueAt<uint32_t>(address);
}

uint64_t stringLength(uint64_t text, uint64_t limit, uint64_t width) {
  uint64_t length = 0;
  while (text != 0 && length < limit) {
    if (width == 1 && wordStaysInPage(text + length)) {
      if (const uint64_t zeros = zeroBytesOf(valueAt<uint64_t>(text + length)))
        return std::min(length + __builtin_ctzll(zeros) / 8, limit);
      length = std::min(length + 8, limit);
    } else if (characterAt(text + length * width, width) != 0) {
      ++length;
    } else {
      break;
    }
  }
  return length;
}

/// As strnlen, and zero for null.
MEMREEL_EXPORT uint64_t __memreel_string_length(uint64_t text, uint64_t limit) { return stringLength(text, limit, 1); }

MEMREEL_EXPORT uint64_t __memreel_wide_string_length(uint64_t text, uint64_t limit) {
  return stringLength(text, limit, sizeof(wchar_t));
}

/// Of each side, up to and including the first difference or terminator. The limit counts characters.
MEMREEL_EXPORT uint64_t __memreel_compared_bytes(uint64_t left, uint64_t right, uint64_t limit, uint64_t how) {
  const uint64_t width = how & abi::kComparesWide ? sizeof(wchar_t) : 1;
  for (uint64_t count = 0; count < limit;) {
    if (how <= abi::kComparesStrings && wordStaysInPage(left + count) && wordStaysInPage(right + count)) {
      const auto word = valueAt<uint64_t>(left + count);
      if (const uint64_t ends = (word ^ valueAt<uint64_t>(right + count)) | (how ? zeroBytesOf(word) : 0))
        return std::min(count + __builtin_ctzll(ends) / 8 + 1, limit);
      count += 8;
      continue;
    }
    const uint32_t one = characterAt(left + count * width, width);
    const uint32_t other = characterAt(right + count * width, width);
    ++count;
    if ((how & abi::kIgnoresCase ? folded(one) != folded(other) : one != other) ||
        (one == 0 && (how & abi::kComparesStrings)))
      return count * width;
  }
  return limit * width;
}

/// With the character that ends it.
MEMREEL_EXPORT uint64_t __memreel_number_bytes(uint64_t text, int64_t base) {
  NumberScanner scanner(text);
  return (base == abi::kFloatingPoint ? scanner.real() : scanner.integer(base)) + 1 - text;
}

/// What fgets has put in a buffer of `room` bytes. Unless the input ran out, a zero byte before the line's end is data.
MEMREEL_EXPORT uint64_t __memreel_line_bytes(uint64_t line, uint64_t room, uint64_t inputRanOut) {
  uint64_t length = stringLength(line, room - 1, 1);
  while (!inputRanOut && length < room - 1 && (length == 0 || valueAt<uint8_t>(line + length - 1) != '\n'))
    ++length;
  return length + 1;
}

/// What a failed call has left in a buffer of `room` characters.
MEMREEL_EXPORT uint64_t __memreel_truncated_bytes(uint64_t text, uint64_t room, uint64_t width) {
  const uint64_t length = stringLength(text, room - 1, width);
  const uint64_t end = text + length * width;
  const bool isTerminated = length < room - 1 || (end % kPageBytes != 0 && characterAt(end, width) == 0);
  return (length + isTerminated) * width;
}

MEMREEL_EXPORT uint64_t __memreel_unreadable_bytes(uint64_t address, uint64_t bytes) {
  for (uint64_t at = address; at - address < bytes; at = pageEnd(at))
    if (!isReadable(pageEnd(at) - 8))
      return bytes - (at - address);
  return 0;
}

/// An int or a word, or zero if there is no memory there.
MEMREEL_EXPORT int64_t __memreel_probe(uint64_t address, uint64_t bytes) {
  if (address < kPageBytes || __memreel_unreadable_bytes(address, bytes) != 0)
    return 0;
  return bytes == 4 ? valueAt<int32_t>(address) : valueAt<int64_t>(address);
}

/// Before strtok, which goes on with the last string if `argument` is null. Looks a few pages ahead at most.
MEMREEL_EXPORT uint64_t __memreel_start_tokens(uint64_t text, uint64_t argument) {
  constexpr uint64_t kMostBytes = 64U << 10;
  if (argument == 0)
    return 0;
  uint64_t end = text;
  do
    end += stringLength(end, pageEnd(end) - end, 1);
  while (end % kPageBytes == 0 && end - text < kMostBytes && isReadable(end) && valueAt<uint8_t>(end) != 0);
  endOfTokens = end;
  return 0;
}

MEMREEL_EXPORT uint64_t __memreel_was_delimiter(uint64_t terminator) { return terminator != endOfTokens; }

MEMREEL_EXPORT int64_t __memreel_truncated_receive(int64_t socket, uint64_t truncates) {
  if (!truncates)
    return abi::kKeptData;
  int protocol = 0;
  socklen_t bytes = sizeof protocol;
  if (systemCall(SYS_getsockopt, socket, SOL_SOCKET, SO_PROTOCOL, &protocol, &bytes) != 0)
    return abi::kUnknownSocket;
  int type = 0;
  systemCall(SYS_getsockopt, socket, SOL_SOCKET, SO_TYPE, &type, &bytes);
  const bool isTcp = type == SOCK_STREAM && (protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP);
  return isTcp ? abi::kDiscardedData : abi::kKeptData;
}

/// The bytes that realloc has just moved to another block, if it is one that the runtime stands in front of.
MEMREEL_EXPORT uint64_t __memreel_realloc_moved() {
  return threadHasStarted() ? std::exchange(runningThread().reallocMoved, 0) : 0;
}

MEMREEL_EXPORT uint64_t __memreel_thread_pointer_offset() { return threadPointer() - pthread_self(); }

MEMREEL_EXPORT uint64_t __memreel_lock_atomic(uint64_t address) {
  __memreel_atomic_begin(address);
  return 0;
}

MEMREEL_EXPORT uint64_t __memreel_unlock_atomic() {
  __memreel_atomic_end();
  return 0;
}

} // namespace memreel::runtime
