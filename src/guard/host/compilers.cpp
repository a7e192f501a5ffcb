#include "guard/host/compilers.h"

#include <fmt/core.h>

#include <algorithm>

namespace memreel::guard {
namespace {

namespace fs = std::filesystem;

std::string versionIn(std::string_view text, std::string_view marker) {
  const std::string_view rest = after(text, marker);
  return std::string(rest.substr(0, rest.find_first_not_of("0123456789.")));
}

} // namespace

std::string_view Compiler::kindName() const {
  return kind == Kind::Clang ? "clang" : kind == Kind::Llc ? "llc" : "rustc";
}

Words Compiler::llvmOptions(const Words &options) const {
  Words arguments;
  for (const std::string &option : options) {
    if (kind == Kind::Clang)
      arguments.emplace_back("-mllvm");
    arguments.push_back(kind == Kind::Rustc ? "-Cllvm-args=" + option : option);
  }
  return arguments;
}

Words Compiler::pluginOptions() const {
  const std::string plugin = pluginPath("guard", major());
  if (!isFile(plugin))
    return {};
  return {(kind == Kind::Clang ? "-fpass-plugin=" : kind == Kind::Llc ? "-load=" : "-Zllvm-plugins=") + plugin};
}

std::optional<Compiler> identifyCompiler(const std::string &command, Deadline deadline) {
  const RunOptions briefly{.deadline = std::min(deadline, secondsFromNow(20))};
  const std::string text = run({command, "--version"}, briefly).out;
  if (text.starts_with("rustc "))
    return Compiler{Compiler::Kind::Rustc, command, versionIn(run({command, "-vV"}, briefly).out, "LLVM version: ")};
  // Apple numbers its clang apart from LLVM.
  if (contains(text, "clang version "))
    return Compiler{Compiler::Kind::Clang, command, contains(text, "Apple") ? "" : versionIn(text, "clang version ")};
  if (contains(text, "LLVM version ") && contains(text, "Registered Targets"))
    return Compiler{Compiler::Kind::Llc, command, versionIn(text, "LLVM version ")};
  return std::nullopt;
}

Words compilersOnPath() {
  return findDistinctVersions("clang") + findDistinctVersions("llc") + findDistinctVersions("rustc");
}

std::optional<std::string> findMatchingTool(const Compiler &compiler, const std::string &tool) {
  std::string versioned = fmt::format("{}-{}", tool, compiler.major());
  if (findProgram(versioned))
    return versioned;
  const std::optional<Path> file = findProgram(compiler.command);
  if (!file)
    return std::nullopt;
  for (const std::string &name : {versioned, tool}) {
    std::string sibling = fs::canonical(*file).parent_path() / name;
    if (isProgram(sibling) && leadingNumber(after(run({sibling, "--version"}, {.deadline = secondsFromNow(20)}).out,
                                                  "LLVM version ")) == compiler.major())
      return sibling;
  }
  return std::nullopt;
}

} // namespace memreel::guard
