#include "guard/host/probe.h"

#include "guard/commands/commands.h"
#include "guard/commands/json.h"
#include "guard/host/basics.h"

#include <fmt/core.h>

namespace memreel::guard {
namespace {

using Verdict = ProbeResult::Verdict;

std::string_view nameOf(Verdict verdict) {
  constexpr std::string_view kNames[] = {"ok", "not tested", "wrong code", "crash"};
  return kNames[static_cast<size_t>(verdict)];
}

std::vector<Compiler> chooseCompilers(const Words &named) {
  std::vector<Compiler> compilers;
  for (const std::string &command : named.empty() ? compilersOnPath() : named) {
    const std::optional<Compiler> compiler = identifyCompiler(command);
    throwIfInterrupted();
    if (compiler)
      compilers.push_back(*compiler);
    else if (named.empty())
      fmt::print(stderr, "warning: skipping {}, which does not tell its version\n", visible(command));
    else
      throw Failure(fmt::format("{} is not clang, llc or rustc, to judge by its --version", visible(command)));
  }
  if (compilers.empty())
    throw Failure("no clang, llc or rustc is on the PATH. Name one: memreel-guard probe /path/to/clang");
  return compilers;
}

void printAdvice(const ProbeResult &result) {
  const std::string name = visible(result.compiler.command);
  if (!result.isAffected()) {
    if (result.worst() == Verdict::NotTested)
      fmt::print("\n{} was not tested: {}\n", name, result.whyNotTested);
    else
      fmt::print("\n{} is not affected.\n", name);
    return;
  }
  const bool isClang = result.compiler.kind == Compiler::Kind::Clang;
  fmt::print("\n{} is affected. Use one of:\n", name);
  if (!result.plugin.empty())
    fmt::print("  plugin  {}\n", quoteCommand(result.plugin));
  if (!result.plugin.empty() && isClang)
    fmt::print("          with LTO, link with {}\n",
               quoteCommand({"-fuse-ld=lld", "-Wl,--load-pass-plugin=" + std::string(after(result.plugin[0], "="))}));
  if (!result.flag.empty())
    fmt::print("  flag    {}\n", quoteCommand(result.flag));
  if (!result.flag.empty() && isClang)
    fmt::print("          with LTO, link with -fuse-ld=lld -Wl,-mllvm,{}\n", kFoldOff);
  if (result.compiler.kind != Compiler::Kind::Rustc)
    fmt::print("  IR      memreel-guard fix FILE -o OUT\n");
}

nlohmann::ordered_json toJson(const ProbeResult &result) {
  using Json = nlohmann::ordered_json;
  return {{"compiler", result.compiler.command},
          {"kind", result.compiler.kindName()},
          {"llvm", result.compiler.version},
          {"affected", result.worst() == Verdict::NotTested ? Json() : Json(result.isAffected())},
          {"direct", nameOf(result.direct)},
          {"through_copy", nameOf(result.throughCopy)},
          {"silent", nameOf(result.silent)},
          {"plugin", result.plugin},
          {"flag", result.flag},
          {"note", result.whyNotTested}};
}

} // namespace

int runProbe(const Words &compilers, bool json) {
  const std::vector<Compiler> chosen = chooseCompilers(compilers);
  size_t width = std::string_view("Compiler").size();
  for (const Compiler &compiler : chosen)
    width = std::max(width, visible(compiler.command).size());
  const auto printRow = [&](auto... cells) {
    if (!json)
      fmt::print("{1:<{0}}  {2:<8}  {3:<10}  {4:<14}  {5}\n", width, cells...);
    std::fflush(stdout);
  };

  printRow("Compiler", "LLVM", "Direct", "Through a copy", "Silent case");
  std::vector<ProbeResult> results;
  for (const Compiler &compiler : chosen) {
    const ProbeResult &result = results.emplace_back(probe(compiler));
    printRow(visible(compiler.command), compiler.version.empty() ? "unknown" : compiler.version, nameOf(result.direct),
             nameOf(result.throughCopy), nameOf(result.silent));
  }
  nlohmann::ordered_json list;
  for (const ProbeResult &result : results)
    json ? list.push_back(toJson(result)) : printAdvice(result);
  if (json)
    printJson({{"compilers", list}});
  return 0;
}

} // namespace memreel::guard
