// Machine code for the common cases of the memory checker: initialised values, and aligned accesses that stay within a
// live object. Anything else goes to the ThreadChecker, which is the reference for what this code must do.
#pragma once

#include "checker/checked_process.h"

namespace memreel::checker {

/// What the code finds in Core::watcherWords.
enum ShortcutWord : uint8_t {
  kShadowsWord,  // those of the running function's registers
  kSlotsWord,    // those of its variables, in the ObjectTable
  kObjectsWord,  // the first TrackedObject
  kTablesWord,   // ShadowMemory::tables
  kPositionWord, // plus Core::out, counted in records, it gives the PackedPosition
  kFrameWord,    // CheckedFrame::shadowBias
  kJudgedWord,   // the code's own: the TrackedObject of the last access that it judged
};

/// Only called where recipes are compiled.
std::shared_ptr<replay::Shortcuts> shortcutsFor(CheckedProcess &process);

} // namespace memreel::checker
