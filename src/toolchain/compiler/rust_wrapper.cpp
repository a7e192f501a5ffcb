// Cargo runs this as RUSTC_WRAPPER and as RUSTDOC. Unlike RUSTFLAGS, it adds to the user's flags wherever they are set.
#include "toolchain/compiler/rust_wrapper.h"

#include "support/subprocess.h"

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace memreel::toolchain {
namespace {

using support::Words;

void appendParts(Words &words, std::istream &&text, char separator) {
  for (std::string part; std::getline(text, part, separator);)
    words.push_back(part);
}

std::string variableOr(const char *name, const char *otherwise) {
  const char *value = std::getenv(name);
  return value && *value ? value : otherwise;
}

/// Empty for build scripts, procedural macros and their dependencies.
std::string targetOf(const Words &command) {
  Words words;
  for (const std::string &word : command)
    if (word.starts_with('@'))
      appendParts(words, std::ifstream(word.substr(1)), '\n');
    else
      words.push_back(word);
  for (size_t i = 0; i + 1 < words.size(); ++i)
    if (words[i] == "--target")
      return words[i + 1];
  return "";
}

/// `self` is this program's path.
Words wrappedCommand(const std::string &self, Words command) {
  const auto runThrough = [&](const std::string &program) {
    if (!program.empty())
      command.insert(command.begin(), program);
  };
  // A wrapper is given the compiler's path first.
  const bool isRustdoc = command.empty() || command.front().starts_with('-') || command.front().starts_with('@');
  const bool isInWorkspace = !isRustdoc && command.front() == self;
  if (isInWorkspace) {
    command.erase(command.begin());
    runThrough(variableOr(kNextWorkspaceWrapperVariable, ""));
  }
  runThrough(isRustdoc ? variableOr(kRustdocVariable, "rustdoc") : variableOr(kNextWrapperVariable, ""));

  const auto appendFlags = [&](const char *variable) {
    appendParts(command, std::istringstream(variableOr(variable, "")), kRustFlagSeparator);
  };
  const std::string target = targetOf(command);
  if (target.empty() && !isRustdoc) {
    appendFlags(kHostFlagsVariable);
  } else if (!target.empty() && (isRustdoc || isInWorkspace || !std::getenv(kNextWorkspaceWrapperVariable))) {
    appendFlags(kRustFlagsVariable);
    command.push_back("-Clink-arg=--target=" + target);
  }
  return command;
}

} // namespace
} // namespace memreel::toolchain

int main(int argc, char **argv) {
  using namespace memreel::toolchain;
  try {
    memreel::support::execute(wrappedCommand(argv[0], {argv + 1, argv + argc}),
                              "check RUSTC, RUSTDOC and RUSTC_WRAPPER");
  } catch (const std::exception &error) {
    std::fprintf(stderr, "memreel: %s\n", error.what());
    return 1;
  }
}
