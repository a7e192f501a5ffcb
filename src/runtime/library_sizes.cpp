// Instrumented code asks these how much a library call has written. They call nothing, since the program may have
// traced versions of the string functions.
#include "runtime/core/thread.h"

#include <utility>

namespace memreel::runtime {
namespace {

template <class Character>
uint64_t lengthOf(const void *text, uint64_t limit) {
  // Volatile keeps the compiler from making this a call.
  const auto *characters = static_cast<const volatile Character *>(text);
  uint64_t length = 0;
  while (text && length < limit && characters[length] != 0)
    ++length;
  return length;
}

} // namespace

/// As strnlen, and zero for null.
MEMREEL_EXPORT uint64_t __memreel_string_length(const void *text, uint64_t limit) {
  return lengthOf<char>(text, limit);
}

MEMREEL_EXPORT uint64_t __memreel_wide_string_length(const void *text, uint64_t limit) {
  return lengthOf<wchar_t>(text, limit);
}

/// The bytes that realloc has just moved to another block, if it is one that the runtime stands in front of.
MEMREEL_EXPORT uint64_t __memreel_realloc_moved() {
  return threadHasStarted() ? std::exchange(runningThread().reallocMoved, 0) : 0;
}

} // namespace memreel::runtime
