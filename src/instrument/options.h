// What the user asked of the tracer plugin, and how that request travels to the linker under LTO.
#pragma once

#include "instrument/recording/record_module.h"

#include <string>
#include <vector>

namespace memreel::instrument {

struct Mode {
  bool log = false;
  bool record = false;
};

inline constexpr Mode kLogMode{.log = true};
inline constexpr Mode kRecordMode{.record = true};
inline constexpr Mode kCheckMode{.log = true, .record = true};

struct Options {
  Mode mode;
  RecordingOptions recording;
  std::vector<std::string> only;
  std::vector<std::string> skip;
};

/// The request that deferToLink left in `module`, or else the one in LLVM's options and the environment.
/// Reports a bad one through the module's context.
Options optionsFor(llvm::Module &module);

/// Whether the compiler was told that it writes bitcode which the linker will optimise again.
bool compilesForLinkTime(const llvm::Module &module);

/// Notes the request in `module`, since a linker parses its options before it loads plugins.
void deferToLink(llvm::Module &module, const Options &options);
/// Lets the module link, now that it is being instrumented.
void endDeferral(llvm::Module &module);

} // namespace memreel::instrument
