// Tries a compiler from end to end: builds a small program, records it, and replays what it did.
#pragma once

#include <string>
#include <vector>

namespace memreel::toolchain {

struct Checkup {
  enum class Status : uint8_t { Works, Fails, Unsupported };

  std::string compiler;
  std::string language; // "C", "C++" or "Rust"; empty if it was not tried
  std::string version = {};
  Status status = Status::Works;
  std::string step = {};    // where it failed: "find", "compile", "record" or "replay"
  std::string problem = {}; // the cause and the next step
  std::string output = {};  // of the command that failed
};

/// $MEMREEL_CLANG, and each clang and cargo on the PATH.
std::vector<std::string> compilersToCheck();

/// One for each language of a clang, or of cargo.
std::vector<Checkup> checkCompiler(const std::string &command);

} // namespace memreel::toolchain
