#include "toolchain/doctor.h"

#include "output/json.h"
#include "output/text.h"
#include "support/installation.h"
#include "support/subprocess.h"
#include "toolchain/checkup.h"
#include "toolchain/compiler/clang.h"

#include <fmt/core.h>
#include <span>

namespace memreel::toolchain {
namespace {

using Status = Checkup::Status;

constexpr size_t kOutputLines = 8;

const char *nameOf(Status status) {
  return status == Status::Works ? "works" : status == Status::Fails ? "fails" : "unsupported";
}

std::string asText(const Checkup &checkup) {
  std::string text = fmt::format("{:<12} {:<10} {:<5} {}", output::printable(checkup.compiler),
                                 output::printable(checkup.version), checkup.language, nameOf(checkup.status));
  if (checkup.status == Status::Fails && checkup.step != "find")
    text += " to " + checkup.step;
  if (!checkup.problem.empty())
    text += ": " + output::printable(checkup.problem);
  const std::vector<std::string_view> lines = support::splitLines(checkup.output);
  for (const std::string_view line : std::span(lines).first(std::min(lines.size(), kOutputLines)))
    if (!support::contains(line, checkup.problem))
      text += "\n    | " + output::printable(line);
  return text + '\n';
}

output::Json asJson(const Checkup &checkup) {
  const auto orNull = [](const std::string &text) { return text.empty() ? output::Json() : output::Json(text); };
  return {{"compiler", checkup.compiler},         {"version", orNull(checkup.version)},
          {"language", orNull(checkup.language)}, {"status", nameOf(checkup.status)},
          {"step", orNull(checkup.step)},         {"problem", orNull(checkup.problem)},
          {"output", orNull(checkup.output)}};
}

/// What stands in the user's way, if anything. A compiler that merely lies on the PATH need not be supported.
std::optional<std::string> verdict(const std::vector<Checkup> &checkups, const std::vector<std::string> &asked) {
  const char *chosen = std::getenv("MEMREEL_CLANG");
  const auto failures = std::ranges::count_if(checkups, [&](const Checkup &checkup) {
    const bool wanted = !asked.empty() || (chosen && checkup.compiler == chosen);
    return checkup.status == Status::Fails || (checkup.status == Status::Unsupported && wanted);
  });
  if (failures != 0)
    return fmt::format("{} of {} failed", failures, output::counted(checkups.size(), "check"));
  if (std::ranges::count(checkups, Status::Works, &Checkup::status) == 0)
    return "no supported compiler is on the PATH; install " + nameClangs(supportedVersions());
  return std::nullopt;
}

} // namespace

bool examine(const std::vector<std::string> &asked, bool json, const std::function<void(std::string_view)> &print) {
  const std::vector<unsigned> versions = supportedVersions();
  support::catchInterruptions();
  std::vector<Checkup> checkups;
  for (const std::string &command : asked.empty() ? compilersToCheck() : asked)
    for (const Checkup &checkup : checkCompiler(command)) {
      checkups.push_back(checkup);
      if (!json)
        print(asText(checkup));
    }

  const std::optional<std::string> problem = verdict(checkups, asked);
  if (json) {
    output::Json list = output::Json::array();
    for (const Checkup &checkup : checkups)
      list.push_back(asJson(checkup));
    print(output::toText({{"ok", !problem},
                          {"problem", output::orNull(problem)},
                          {"prefix", support::prefixFolder().string()},
                          {"llvm_versions", versions},
                          {"checks", list}}));
  } else {
    print(problem.value_or("memreel works in " + output::printable(support::prefixFolder().string())) + '\n');
  }
  return !problem;
}

} // namespace memreel::toolchain
