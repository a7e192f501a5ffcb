#include "toolchain/cargo_build.h"

#include "memreel/trace.h"
#include "support/files.h"
#include "support/installation.h"
#include "support/output_file.h"
#include "support/subprocess.h"
#include "toolchain/cargo_config.h"
#include "toolchain/compiler/rust_wrapper.h"
#include "toolchain/rust_toolchain.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace fs = std::filesystem;

namespace memreel::toolchain {

using namespace support;

namespace {

constexpr const char *kOwnFolder = "memreel";
constexpr const char *kLinkCache = "link-cache";

std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

void setVariable(const char *name, const std::string &value) { setenv(name, value.c_str(), 1); }

/// Removes each `name VALUE` and `name=VALUE`, and returns the values.
Words takeOption(Words &options, const std::string &name) {
  Words values, others;
  for (auto word = options.begin(); word != options.end(); ++word)
    if (*word == name && word + 1 != options.end())
      values.push_back(*++word);
    else if (word->starts_with(name + "="))
      values.push_back(word->substr(name.size() + 1));
    else
      others.push_back(*word);
  options = others;
  return values;
}

Words valuesOf(Words options, const std::string &name) { return takeOption(options, name); }

/// Only with a named target does cargo tell the program's crates from those that run during the build. It then keeps
/// the user's flags from the latter, so this returns the flags that the wrapper must give them instead.
Words chooseTarget(const CargoBuild &build, const CargoConfig &config, const RustToolchain &rust) {
  Words targets = valuesOf(build.options, "--target");
  if (targets.empty())
    targets = config.list("build.target");
  const bool isUnnamed = targets.empty();
  if (isUnnamed)
    setVariable("CARGO_BUILD_TARGET", rust.host);
  for (const std::string &target : targets)
    if (!std::ranges::count(Words{"host-tuple", "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"}, target))
      throw Error(fmt::format("cannot trace code built for {}; use --target x86_64-unknown-linux-gnu or "
                              "aarch64-unknown-linux-gnu",
                              target));
  return isUnnamed ? config.rustFlags(rust.host, rust.rustc) : Words();
}

struct Folders {
  fs::path target;
  fs::path build; // for intermediate files; usually the same
};

Folders ordinaryFolders(const CargoBuild &build) {
  Words command = {"cargo", "metadata", "--no-deps", "--format-version=1", "--color=never"};
  for (const std::string name : {"--manifest-path", "--config"})
    for (const std::string &value : valuesOf(build.options, name))
      command.insert(command.end(), {name, value});
  const Outcome outcome = run(command, {.ownGroup = false});
  const auto metadata = nlohmann::json::parse(outcome.out, nullptr, false);
  if (!outcome.succeeded() || !metadata.contains("target_directory"))
    throw Error(
        fmt::format("cargo cannot read the project: {}; `cargo metadata` says more", after(outcome.err, "error: ")));
  const std::string target = metadata["target_directory"];
  return {target, metadata.value("build_directory", target)};
}

/// Cargo does not know what its wrapper adds, so it would keep programs that were instrumented in another way.
void dropStaleBuilds(const fs::path &folder, const std::string &settings) {
  const fs::path note = folder / "settings";
  if (isFile(note) && readFile(note) == settings)
    return;
  for (const fs::path &entry : std::vector<fs::path>(fs::directory_iterator(folder), {}))
    if (fs::is_directory(entry))
      fs::remove_all(entry);
  writeFile(note, settings);
}

/// Cargo leaves this tag only in a target folder that it made itself, and `cargo clean` may ask for it.
void createTargetFolder(const fs::path &folder) {
  std::error_code error;
  if (fs::create_directories(folder, error))
    writeFile(folder / "CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n");
  if (error)
    throw Error(
        fmt::format("cannot create {}: {}; choose another with --target-dir", folder.string(), error.message()));
}

Words rustcFlags(const CargoBuild &build, const fs::path &folder) {
  Words flags = {"-Clinker-plugin-lto",
                 "-Clinker=" + (prefixFolder() / "bin" / "memreel-cc").string(),
                 "-Clinker-flavor=gcc",
                 "-Cdebuginfo=2",
                 "-Csplit-debuginfo=off",
                 "-Csymbol-mangling-version=v0",
                 "-Clink-arg=-fuse-ld=lld",
                 "-Clink-arg=-Xlinker",
                 "-Clink-arg=--thinlto-cache-dir=" + (folder / kLinkCache).string()};
  if (build.mode != "record")
    flags.push_back("-Clink-arg=--memreel-" + build.mode);
  return flags;
}

void installWrapper(const CargoBuild &build, const CargoConfig &config, const Words &flags, const Words &hostFlags) {
  const std::string wrapper = partsFolder() / kRustWrapper;
  if (!isFile(wrapper))
    throw Error(fmt::format("{} is missing; build and install all of memreel", wrapper));
  const auto takeOver = [&](const char *name, const char *key, const char *keptAs) {
    if (variable(name) != wrapper)
      setVariable(keptAs, std::getenv(name) ? variable(name) : config.program(key));
    setVariable(name, wrapper);
  };
  takeOver("RUSTC_WRAPPER", "build.rustc-wrapper", kNextWrapperVariable);
  takeOver("RUSTDOC", "build.rustdoc", kRustdocVariable);
  setVariable(kRustFlagsVariable, join(flags, std::string(1, kRustFlagSeparator)));
  setVariable(kHostFlagsVariable, join(hostFlags, std::string(1, kRustFlagSeparator)));
  if (!build.withoutDependencies)
    return;
  // Cargo puts this second wrapper, for the crates of the workspace alone, among the arguments of the first.
  const char *inner = "RUSTC_WORKSPACE_WRAPPER";
  setVariable(kNextWorkspaceWrapperVariable,
              std::getenv(inner) ? variable(inner) : config.program("build.rustc-workspace-wrapper"));
  setVariable(inner, wrapper);
}

void warnOfInlining(const CargoBuild &build) {
  const Words profiles = valuesOf(build.options, "--profile");
  const bool optimises =
      std::ranges::count(build.options, "--release") + std::ranges::count(build.options, "-r") != 0 ||
      (!profiles.empty() && profiles.back() != "dev" && profiles.back() != "test");
  if (optimises && !(build.only.empty() && build.skip.empty()))
    fmt::print(stderr, "memreel: note: --only and --skip see only the functions that rustc has not inlined; mark one "
                       "#[inline(never)] to be sure of it\n");
}

} // namespace

Words CargoBuild::command() const { return Words{"cargo", subcommand} + options + rest; }

void prepareCargo(CargoBuild &build) {
  const CargoConfig config(valuesOf(build.options, "--config"));
  const RustToolchain rust = findRust(config.program("build.rustc"));
  if (const std::optional<std::string> mismatch = rust.mismatch())
    throw Error(*mismatch);
  setVariable("MEMREEL_CLANG", rust.findLinker());
  const Words hostFlags = chooseTarget(build, config, rust);

  if (const Words named = takeOption(build.options, "--target-dir"); !named.empty())
    setVariable("CARGO_TARGET_DIR", named.back());
  const Folders ordinary = ordinaryFolders(build);
  const Folders own{ordinary.target / kOwnFolder, ordinary.build / kOwnFolder};
  for (const fs::path &folder : {ordinary.target, own.target, own.build})
    createTargetFolder(folder);
  build.options.insert(build.options.begin(), "--target-dir=" + own.target.string());
  if (own.build != own.target)
    setVariable("CARGO_BUILD_BUILD_DIR", own.build);

  warnOfInlining(build);
  const Words flags = rustcFlags(build, own.build);
  installWrapper(build, config, flags, hostFlags);
  setVariable("MEMREEL_ONLY", join(build.only, "\n"));
  setVariable("MEMREEL_SKIP", join(build.skip, "\n"));
  const auto pluginTime = fs::last_write_time(pluginPath("tracer", rust.llvm)).time_since_epoch().count();
  dropStaleBuilds(own.build, fmt::format("flags {}\nhost {}\nonly {}\nskip {}\ndependencies {}\nplugin {}\n",
                                         quoteCommand(flags), quoteCommand(hostFlags), quoteCommand(build.only),
                                         quoteCommand(build.skip), !build.withoutDependencies, pluginTime));
}

} // namespace memreel::toolchain
