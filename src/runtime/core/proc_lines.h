// Reads a file of /proc line by line, with little stack and no memory.
#pragma once

#include "runtime/core/system.h"

#include <fcntl.h>

namespace memreel::runtime {

/// Gives `visit` the start of each line, as a string. Returns whether the whole file was read.
template <class Visit>
bool forEachLine(const char *path, Visit visit) {
  const long file = systemCall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  char piece[512];
  char line[96];
  size_t length = 0;
  long count = 0;
  while ((count = systemCall(SYS_read, file, piece, sizeof piece)) > 0) {
    for (long at = 0; at < count; ++at) {
      if (piece[at] == '\n') {
        line[length] = 0;
        length = 0;
        visit(static_cast<const char *>(line));
      } else if (length + 1 < sizeof line) {
        line[length++] = piece[at];
      }
    }
  }
  systemCall(SYS_close, file);
  return count == 0;
}

/// What follows `prefix` in `text`, or null if it does not start so.
inline const char *afterPrefix(const char *text, const char *prefix) {
  for (; *prefix != 0; ++prefix, ++text)
    if (*text != *prefix)
      return nullptr;
  return text;
}

/// Reads digits, with lower-case letters for those above 9, and steps over the character that ends them.
template <class Number = uint64_t>
Number takeNumber(const char *&text, unsigned base) {
  Number number = 0;
  for (; (*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'f'); ++text)
    number = number * base + (*text <= '9' ? *text - '0' : *text - 'a' + 10);
  text += *text != 0;
  return number;
}

} // namespace memreel::runtime
