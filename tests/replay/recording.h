// Builds and records the programs in programs/, each test in a folder of its own.
#pragma once

#include "../file/scratch.h"

#include <memreel/trace.h>

#include <cstring>
#include <gtest/gtest.h>

namespace memreel::test {

/// The programs store this plus a number where a test is to look.
inline constexpr uint64_t kProbeBase = 0x5eed0000;

inline uint64_t valueOf(const Access &access) {
  uint64_t value = 0;
  std::memcpy(&value, access.value.data(), std::min(access.value.size(), sizeof value));
  return value;
}

/// The number, or zero for any other access.
inline uint64_t probeOf(const Access &access) {
  const uint64_t number = valueOf(access) - kProbeBase;
  return access.isWrite() && number < kProbeBase ? number : 0;
}

class Recorded {
public:
  Recorded(const std::string &source, const std::string &flags) {
    const std::string compiler = source.ends_with(".cpp") ? "memreel-c++" : "memreel-cc";
    EXPECT_EQ(shell(compiler, flags + " '" MEMREEL_TEST_PROGRAMS "/" + source + "' -o program"), 0);
  }

  Trace record(const std::string &options, const std::string &arguments = "", int status = 0) const {
    EXPECT_EQ(shell("memreel", "record " + options + " -- ./program " + arguments), status);
    return Trace(pathOf("trace.reel"));
  }
  std::string pathOf(const std::string &name) const { return scratch_.path(name); }

private:
  int shell(const std::string &tool, const std::string &arguments) const {
    const std::string command =
        "ulimit -c 0; cd '" + scratch_.folder() + "' && '" MEMREEL_TEST_BIN "/" + tool + "' " + arguments;
    const int status = std::system(command.c_str()); // NOLINT(bugprone-command-processor): the words are the tests' own
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  Scratch scratch_;
};

} // namespace memreel::test
