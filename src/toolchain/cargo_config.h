// Cargo's settings, for those that `memreel cargo` overrides and must therefore carry on itself.
#pragma once

#include "support/text.h"

#include <map>

namespace memreel::toolchain {

/// A key, such as "build.target", has its value from the environment, from --config or from a config.toml.
class CargoConfig {
public:
  /// `overrides` are the values of the --config options. Throws Error if cargo cannot read its configuration.
  explicit CargoConfig(const support::Words &overrides);

  /// A string counts as a list of its words.
  support::Words list(const std::string &key) const;
  /// A relative path is made absolute as cargo does it. Empty if the key is not set.
  std::string program(const std::string &key) const;
  /// What cargo gives rustc for every crate of a build that names no target.
  support::Words rustFlags(const std::string &host, const std::string &rustc) const;

private:
  struct Value {
    std::string text;     // if it is a string
    support::Words words; // its elements, or the words of that string
  };

  std::string ask(const support::Words &arguments) const;

  support::Words command_;
  std::map<std::string, Value> values_;
};

} // namespace memreel::toolchain
