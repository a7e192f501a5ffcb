#include "toolchain/cargo_config.h"

#include "support/subprocess.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sstream>

namespace fs = std::filesystem;

namespace memreel::toolchain {

using namespace support;

namespace {

Words wordsOf(const std::string &text) {
  std::istringstream input(text);
  return {std::istream_iterator<std::string>(input), {}};
}

/// CARGO_BUILD_RUSTC_WRAPPER for build.rustc-wrapper.
const char *variableFor(std::string key) {
  std::ranges::transform(key, key.begin(),
                         [](unsigned char c) { return c == '.' || c == '-' ? '_' : std::toupper(c); });
  return std::getenv(("CARGO_" + key).c_str());
}

/// Evaluates the start of `text`, as in `all(unix,not(target_os="macos"))`, and removes it. `facts` are the lines of
/// `rustc --print cfg`. The text has no blanks.
bool takeCondition(std::string_view &text, const std::vector<std::string_view> &facts) {
  const std::string_view name = after(text, "", "(,)");
  text.remove_prefix(name.size());
  if (!text.starts_with('('))
    return name == "true" || std::ranges::count(facts, name) != 0;
  size_t held = 0, failed = 0;
  for (text.remove_prefix(1); !text.empty() && !text.starts_with(')'); text.remove_prefix(text.starts_with(',')))
    ++(takeCondition(text, facts) ? held : failed);
  text.remove_prefix(!text.empty());
  return name == "any" ? held != 0 : name == "not" ? held == 0 : failed == 0;
}

} // namespace

CargoConfig::CargoConfig(const Words &overrides) : command_{"cargo", "-Zunstable-options", "config", "get"} {
  for (const std::string &setting : overrides)
    command_.push_back("--config=" + setting);
  const std::function<void(const std::string &, const nlohmann::json &)> add = [&](auto &key, auto &value) {
    if (value.is_string())
      values_[key] = {value, wordsOf(value)};
    for (const auto &[name, inner] : value.items())
      if (value.is_object())
        add(key.empty() ? name : fmt::format("{}.{}", key, name), inner);
      else if (value.is_array() && inner.is_string())
        values_[key].words.push_back(inner);
  };
  add("", nlohmann::json::parse(ask({"--format=json"})));
}

std::string CargoConfig::ask(const Words &arguments) const {
  try {
    // A stable cargo has this command only with the variable.
    const Outcome outcome = run(command_ + arguments, {.environment = {"RUSTC_BOOTSTRAP=1"}, .ownGroup = false});
    if (!outcome.succeeded())
      throw Error(fmt::format("cargo cannot read its configuration: {}; mend that, or the --config options",
                              after(outcome.err, "error: ")));
    return outcome.out;
  } catch (const CannotRun &failure) {
    throw Error(fmt::format("{}; install cargo, or put it on the PATH", failure.what()));
  }
}

Words CargoConfig::list(const std::string &key) const {
  if (const char *variable = variableFor(key))
    return wordsOf(variable);
  return values_.contains(key) ? values_.at(key).words : Words();
}

std::string CargoConfig::program(const std::string &key) const {
  const char *variable = variableFor(key);
  std::string path = variable ? variable : values_.contains(key) ? values_.at(key).text : "";
  if (!contains(path, "/"))
    return path;
  // In FOLDER/.cargo/config.toml, a path starts from FOLDER.
  const std::string origin = variable ? "" : ask({"--show-origin", key});
  const fs::path file = after(origin, " # ");
  return file.is_absolute() ? file.parent_path().parent_path() / path : fs::absolute(path);
}

Words CargoConfig::rustFlags(const std::string &host, const std::string &rustc) const {
  if (const char *encoded = std::getenv("CARGO_ENCODED_RUSTFLAGS")) {
    const std::string lines = replaceAll(encoded, "\x1f", "\n");
    const std::vector<std::string_view> flags = splitLines(lines);
    return {flags.begin(), flags.end()};
  }
  if (const char *flags = std::getenv("RUSTFLAGS"))
    return wordsOf(flags);
  Words flags = list("target." + host + ".rustflags");
  for (const auto &[key, value] : values_) {
    if (!key.starts_with("target.cfg(") || !key.ends_with(").rustflags"))
      continue;
    const std::string facts = run({rustc, "--print=cfg"}, {.ownGroup = false}).out;
    const std::string condition = replaceAll(after(key, "target.", ""), " ", "");
    if (std::string_view rest = condition; takeCondition(rest, splitLines(facts)))
      flags = flags + value.words;
  }
  return flags.empty() ? list("build.rustflags") : flags;
}

} // namespace memreel::toolchain
