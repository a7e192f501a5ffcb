#include "guard/host/compilers.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unistd.h>

namespace memreel::guard {
namespace {

namespace fs = std::filesystem;

bool isProgram(const Path &path) { return isFile(path) && access(path.c_str(), X_OK) == 0; }

std::vector<Path> pathFolders() {
  const char *variable = std::getenv("PATH");
  const std::string lines = replaceAll(variable ? variable : "", ":", "\n");
  std::vector<Path> folders;
  for (const std::string_view folder : splitLines(lines))
    folders.emplace_back(folder.empty() ? "." : folder);
  return folders;
}

std::optional<Path> locate(const std::string &command) {
  if (contains(command, "/"))
    return isProgram(command) ? std::optional<Path>(command) : std::nullopt;
  for (const Path &folder : pathFolders())
    if (isProgram(folder / command))
      return folder / command;
  return std::nullopt;
}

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
  const std::string plugin = partPath(fmt::format("guard-{}.so", major()));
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

Words findAllVersions(const std::string &tool) {
  std::map<int, std::string, std::greater<>> byVersion;
  for (const Path &folder : pathFolders()) {
    std::error_code ignored;
    for (const fs::directory_entry &entry : fs::directory_iterator(folder, ignored)) {
      const std::string name = entry.path().filename();
      const int version = name.starts_with(tool) ? leadingNumber(after(name, tool + "-")) : 0;
      if (name == (version == 0 ? tool : fmt::format("{}-{}", tool, version)) && isProgram(entry))
        byVersion.emplace(version, name);
    }
  }
  Words names;
  for (const auto &[version, name] : byVersion)
    names.push_back(name);
  return names;
}

Words compilersOnPath() {
  Words distinct;
  for (const std::string &name : findAllVersions("clang") + findAllVersions("llc") + findAllVersions("rustc")) {
    // Wrappers such as ccache are one file under many names, so that file must itself be named like a compiler.
    const Path file = fs::canonical(*locate(name));
    const bool isCompiler = file.filename().string().starts_with(name.substr(0, 3));
    if (!isCompiler || std::ranges::none_of(distinct, [&](auto &known) { return isSameFile(*locate(known), file); }))
      distinct.push_back(name);
  }
  return distinct;
}

std::optional<std::string> findMatchingTool(const Compiler &compiler, const std::string &tool) {
  std::string versioned = fmt::format("{}-{}", tool, compiler.major());
  if (locate(versioned))
    return versioned;
  const std::optional<Path> file = locate(compiler.command);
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
