#include "toolchain/rust_toolchain.h"

#include "memreel/trace.h"
#include "support/installation.h"
#include "support/subprocess.h"
#include "toolchain/compiler/clang.h"

#include <array>
#include <fmt/core.h>

namespace memreel::toolchain {

using namespace support;

namespace {

/// The first stable release of Rust with each LLVM.
std::string_view firstReleaseWith(unsigned llvm) {
  constexpr std::array<std::string_view, 5> kFromLlvm18 = {"1.78", "1.82", "1.87", "1.91", "1.95"};
  return llvm - 18 < kFromLlvm18.size() ? kFromLlvm18[llvm - 18] : "";
}

} // namespace

std::optional<std::string> RustToolchain::mismatch() const {
  const std::vector<unsigned> supported = supportedVersions();
  if (std::ranges::count(supported, llvm) != 0)
    return std::nullopt;
  Words versions;
  for (const unsigned version : supported)
    versions.push_back(std::to_string(version));
  const std::string_view suitable = firstReleaseWith(supported.front());
  return fmt::format("Rust {} uses LLVM {}, but memreel was built for LLVM {}; use a Rust with that LLVM{}", release,
                     llvm, inWords(versions, "and"),
                     suitable.empty() ? "" : fmt::format(", as in `memreel cargo +{} build`", suitable));
}

std::string RustToolchain::findLinker() const {
  const std::optional<Clang> clang = findClang(llvm);
  const char *missing = !clang ? "clang" : !findLld(*clang) ? "lld" : nullptr;
  if (missing)
    throw Error(
        fmt::format("Rust {0} uses LLVM {1}, so linking needs {2} {1}; install {2}-{1}", release, llvm, missing));
  return std::filesystem::absolute(clang->path);
}

RustToolchain findRust(const std::string &configured) {
  const char *named = std::getenv("RUSTC");
  const std::string rustc = named && *named ? named : configured.empty() ? "rustc" : configured;
  Outcome outcome;
  try {
    outcome = run({rustc, "-vV"}, {.ownGroup = false});
  } catch (const CannotRun &failure) {
    throw Error(fmt::format("{}; install Rust, or put it on the PATH", failure.what()));
  }
  const RustToolchain rust{rustc, std::string(after(outcome.out, "\nrelease: ")),
                           std::string(after(outcome.out, "\nhost: ")),
                           static_cast<unsigned>(leadingNumber(after(outcome.out, "\nLLVM version: ")))};
  if (const std::string_view complaint = after(outcome.err, "error: "); !complaint.empty())
    throw Error(fmt::format("`{} -vV` failed: {}; mend that toolchain, or choose another", rustc, complaint));
  if (!outcome.succeeded() || rust.host.empty() || rust.llvm == 0)
    throw Error(fmt::format("`{} -vV` names no host and LLVM version; set RUSTC to a Rust that uses LLVM", rustc));
  return rust;
}

} // namespace memreel::toolchain
