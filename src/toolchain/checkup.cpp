#include "toolchain/checkup.h"

#include "memreel/trace.h"
#include "support/installation.h"
#include "support/output_file.h"
#include "support/programs.h"
#include "support/subprocess.h"
#include "toolchain/compiler/clang.h"
#include "toolchain/rust_toolchain.h"

#include <cstring>
#include <fmt/core.h>

namespace fs = std::filesystem;

namespace memreel::toolchain {

using namespace support;

namespace {

constexpr double kSecondsForAStep = 120;

// Each program calls `note` with 1 to kNotes, and that stores kFirstValue plus its argument.
constexpr uint64_t kNotes = 100;
constexpr uint64_t kFirstValue = 0x5eed0000;

constexpr std::string_view kProgramInC = R"(#include <stdint.h>
#include <stdlib.h>
static void note(volatile uint64_t *cell, uint64_t n) { *cell = 0x5eed0000 + n; }
int main(void) {
  uint64_t *cell = malloc(sizeof *cell);
  for (uint64_t n = 1; n <= 100; ++n)
    note(cell, n);
  free(cell);
}
)";

constexpr std::string_view kProgramInCxx = R"(#include <cstdint>
#include <new>
static void note(volatile std::uint64_t *cell, std::uint64_t n) { *cell = 0x5eed0000 + n; }
int main() {
  auto *cell = new std::uint64_t;
  for (std::uint64_t n = 1; n <= 100; ++n)
    try {
      throw n;
    } catch (std::uint64_t caught) {
      note(cell, caught);
    }
  delete cell;
}
)";

constexpr std::string_view kProgramInRust = R"(fn note(cell: &mut u64, n: u64) { *cell = 0x5eed0000 + n; }
fn main() {
    let mut cell = Box::new(0);
    for n in 1..=100 {
        note(&mut cell, n);
    }
}
)";

constexpr std::string_view kManifest = R"([package]
name = "checkup"
version = "0.0.0"
edition = "2021"
[[bin]]
name = "checkup"
path = "checkup.rs"
[workspace]
)";

struct Symptom {
  std::string_view text;
  std::string_view problem;
};

constexpr std::string_view kNoCLibrary = "the C library's development files are missing; install libc6-dev";
constexpr std::string_view kNoCxxLibrary =
    "the C++ library's development files are missing; install the libstdc++-N-dev "
    "of the GCC that `clang -v` selects";
constexpr std::string_view kPluginMisfit =
    "memreel's plugin does not fit this build of clang; build memreel again with this clang's own llvm-config";

constexpr Symptom kSymptoms[] = {
    {"No space left on device", "the temporary folder is full; make room, or set TMPDIR"},
    {"'stdlib.h' file not found", kNoCLibrary},
    {"crt1.o", kNoCLibrary},
    {"'cstdint' file not found", kNoCxxLibrary},
    {"find -lstdc++", kNoCxxLibrary},
    {"library -lstdc++", kNoCxxLibrary},
    {"Executable \"ld\" doesn't exist", "there is no linker; install binutils"},
    {"unable to load plugin", kPluginMisfit},
    {"Failed to load passes", kPluginMisfit},
    {"PLEASE submit a bug report", kPluginMisfit},
    {"checkup: Permission denied", "programs may not run in the temporary folder; set TMPDIR to one where they may"},
    {"error while loading shared libraries", "a shared library is missing; install the one that the output names"},
};

std::string explain(const Outcome &outcome) {
  if (outcome.stopped())
    return fmt::format("it did not end in {} seconds; try again on an idle machine", kSecondsForAStep);
  for (const Symptom &symptom : kSymptoms)
    if (contains(outcome.err, symptom.text))
      return std::string(symptom.problem);
  // Their messages have the next step already.
  for (const char *ownProgram : {"memreel: ", "memreel-cc: error: ", "memreel-c++: error: "})
    if (const std::string_view message = after(outcome.err, ownProgram); !message.empty())
      return std::string(message);
  return fmt::format("it ended with {} {}; mend what its output names, or check that it works without memreel",
                     outcome.end == Outcome::End::Signalled ? "signal" : "status", outcome.code);
}

void runStep(Checkup &checkup, const char *step, const Words &command, const Words &environment = {}) {
  checkup.step = step;
  const Outcome outcome = run(command, {.deadline = secondsFromNow(kSecondsForAStep), .environment = environment});
  if (outcome.succeeded())
    return;
  checkup.output = outcome.err;
  throw Error(explain(outcome));
}

void expectNotes(const std::string &path) {
  const Trace trace(path);
  if (!trace.gaps().empty())
    throw Error(trace.gaps().front() + "; check free memory and `ulimit -a`");
  for (const Epoch &epoch : trace.epochs())
    trace.verify(epoch);
  uint64_t notes = 0;
  Cursor cursor = trace.read();
  while (const Access *access = cursor.next()) {
    const uint64_t next = kFirstValue + notes + 1;
    if (access->isWrite() && access->site->location->function.ends_with("note") && access->value.size() == sizeof next)
      notes += std::memcmp(access->value.data(), &next, sizeof next) == 0;
  }
  if (notes != kNotes)
    throw Error(fmt::format("the trace shows {} of the program's {} stores; check that nothing changes the compiler's "
                            "flags, and otherwise report this as a bug in memreel",
                            notes, kNotes));
}

void recordAndReplay(Checkup &checkup, const TemporaryFolder &scratch, const fs::path &program) {
  const std::string trace = scratch / "trace.reel";
  runStep(checkup, "record", {ownExecutable(), "record", "-o", trace, "--", program});
  checkup.step = "replay";
  expectNotes(trace);
}

/// What `work` throws becomes the problem.
Checkup attempt(Checkup checkup, const std::function<void(Checkup &)> &work) {
  checkup.step = "find";
  try {
    work(checkup);
    checkup.step.clear();
  } catch (const std::exception &error) {
    checkup.status = Checkup::Status::Fails;
    checkup.problem = error.what();
  }
  throwIfInterrupted();
  return checkup;
}

void checkLanguage(Checkup &checkup) {
  const bool isC = checkup.language == "C";
  checkup.step = "compile";
  const TemporaryFolder scratch;
  const fs::path source = scratch / (isC ? "checkup.c" : "checkup.cpp"), program = scratch / "checkup";
  writeFile(source, isC ? kProgramInC : kProgramInCxx);
  runStep(checkup, "compile",
          {prefixFolder() / "bin" / (isC ? "memreel-cc" : "memreel-c++"), "-O2", source, "-o", program},
          {"MEMREEL_CLANG=" + checkup.compiler});
  recordAndReplay(checkup, scratch, program);
}

void identifyClang(Checkup &checkup) {
  const std::vector<unsigned> supported = supportedVersions();
  std::string answer;
  try {
    answer = run({checkup.compiler, "--version"}, {.deadline = secondsFromNow(kSecondsForAStep)}).out;
  } catch (const CannotRun &error) {
    throw Error(fmt::format("{}; install it, or check its name", error.what()));
  }
  const std::string_view version = after(answer, "clang version ");
  if (version.empty())
    throw Error("it is not clang; use " + nameClangs(supported));
  checkup.version = version.substr(0, version.find_first_not_of("0123456789."));
  const auto major = static_cast<unsigned>(leadingNumber(version));
  if (std::ranges::count(supported, major) == 0) {
    checkup.status = Checkup::Status::Unsupported;
    checkup.problem = fmt::format("there is no plugin for clang {}; use {}", major, nameClangs(supported));
  }
}

void checkCargo(Checkup &checkup) {
  const RustToolchain rust = findRust();
  checkup.version = rust.release;
  if (const std::optional<std::string> mismatch = rust.mismatch()) {
    checkup.status = Checkup::Status::Unsupported;
    checkup.problem = *mismatch;
    return;
  }
  checkup.step = "compile";
  const TemporaryFolder scratch;
  writeFile(scratch / "Cargo.toml", kManifest);
  writeFile(scratch / "checkup.rs", kProgramInRust);
  runStep(checkup, "compile",
          {ownExecutable(), "cargo", "build", "--quiet", "--offline", "--target", rust.host, "--manifest-path",
           scratch / "Cargo.toml", "--target-dir", scratch.path()},
          {"CARGO_BUILD_BUILD_DIR=" + scratch.path().string()});
  recordAndReplay(checkup, scratch, scratch / "memreel" / rust.host / "debug" / "checkup");
}

} // namespace

Words compilersToCheck() {
  Words commands = findDistinctVersions("clang");
  if (const char *named = std::getenv("MEMREEL_CLANG"); named && *named && std::ranges::count(commands, named) == 0)
    commands.insert(commands.begin(), named);
  if (findProgram("cargo"))
    commands.emplace_back("cargo");
  return commands;
}

std::vector<Checkup> checkCompiler(const std::string &command) {
  if (command == "cargo")
    return {attempt({command, "Rust"}, checkCargo)};
  const Checkup clang = attempt({command, ""}, identifyClang);
  if (clang.status != Checkup::Status::Works)
    return {clang};
  return {attempt({command, "C", clang.version}, checkLanguage),
          attempt({command, "C++", clang.version}, checkLanguage)};
}

} // namespace memreel::toolchain
