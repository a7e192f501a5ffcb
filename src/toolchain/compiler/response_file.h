// Reads and writes clang's @FILE arguments.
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

/// An @FILE argument that stands for `words`. The file has no name, and lasts as long as this process or its children.
std::string makeResponseFile(const std::vector<std::string> &words);

/// The words of a --config file, which is a response file with comments. None if it cannot be read.
std::vector<std::string> readConfiguration(const std::string &path);

} // namespace memreel::toolchain
