// Reads clang's @FILE arguments.
#pragma once

#include <string>
#include <vector>

namespace memreel::toolchain {

struct Expansion {
  std::vector<std::string> arguments;
  bool repeatable = true; // false if a pipe was read, which clang could not read again
};

/// What `argument` stands for: the words of a readable @FILE, nested ones expanded too, or else just itself.
Expansion expandResponseFile(const std::string &argument);

} // namespace memreel::toolchain
