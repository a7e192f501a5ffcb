// The subcommands. Each file adds its own with a static Registration.
#pragma once

#include "cli/arguments.h"

namespace memreel::cli {

inline constexpr int kNegativeAnswer = 1;
inline constexpr int kBadInput = 2;

enum class Group : uint8_t { Recording, Reading, Debugging, Analysis, Tools };

struct Command {
  const char *name;
  Group group;
  unsigned rank; // within its group, in the help
  const char *summary;
  /// Returns the exit status, or throws Error for bad usage or unreadable input.
  int (*run)(Arguments &);
};

struct Registration {
  explicit Registration(const Command &command);
};

} // namespace memreel::cli
