// Whole-mirror operations. A mirror is mostly untouched address space, so they visit only the pages in memory.
#pragma once

#include "runtime/core/thread.h"

namespace memreel::runtime {

enum class AfterSum { Keep, Clear };

void logMirrorSum(Thread &thread, AfterSum after);
/// Zeroes the mirror and gives its memory back.
void discardMirror(Thread &thread);
void useHugePages(Thread &thread);

} // namespace memreel::runtime
