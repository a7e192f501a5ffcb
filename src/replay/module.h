// A module's recipes and source positions, decoded as they are needed.
#pragma once

#include "format/recipe.h"
#include "memreel/trace.h"

#include <atomic>
#include <mutex>

namespace memreel::replay {

/// Why the log would have an event at a site.
enum class LogCause : uint8_t {
  Miss,       // of a load, copy or write by the library
  CallResult, // the callee was not traced
  NanBits,
  StackAddress,
  ThreadLocalAddress,
  NoRule, // recipes cannot compute the operation
};

/// Every site that a replay yields is one of these.
struct ReplaySite : Site {
  /// Small and unique in its trace, for tables by site. It depends on the order in which functions were first replayed,
  /// so no answer may depend on it.
  uint32_t id = 0;
  /// Its record has the function's id as its address, and the frame's address as its value.
  bool givesFrame = false;
  bool isTailCall = false;
  /// A call under which no traced code ran, or a tail call. It may come with no notice of its return.
  bool callsUntraced = false;
  LogCause logs = LogCause::Miss;
  /// The same in words, for display.
  std::string_view logsFor{};

  bool changesCalls() const { return kind == SiteKind::Call || kind == SiteKind::Return || givesFrame || isTailCall; }
  /// For LogCause::NoRule, such as "llvm.sin.f64".
  std::string_view operationWithoutRule() const;
};

inline constexpr std::string_view kLogsForCall = "result of a call";

/// A checked recipe.
struct FunctionCode {
  format::Recipe recipe;
  /// One for each instruction that takes ticks, in order; a Copy has its read and then its write, and
  /// a Call has a second one, of kind Other, for when no traced code runs under it.
  std::vector<ReplaySite> sites;
};

class Module {
public:
  /// Throws Error if the bytes are no module. `siteCount` numbers the sites of all of a trace's modules.
  Module(std::span<const uint8_t> encoded, std::atomic<uint32_t> &siteCount);

  uint64_t mirrorMask() const { return (uint64_t{1} << recipes_.mirrorBits) - 1; }
  const SourceLocation &location(uint32_t index) const { return locations_[index]; }
  std::span<const SourceLocation> locations() const { return locations_; }
  std::span<const uint8_t> symbols() const { return recipes_.symbols; }
  void listUntraced(std::vector<UntracedCode> &list) const;
  /// Throws Error if there is no such recipe, or it is not safe to run.
  const FunctionCode &function(uint32_t index) const;

private:
  std::string_view logsFor(const format::Instruction &instruction) const;
  void addSites(FunctionCode &code) const;

  std::atomic<uint32_t> &siteCount_;
  format::ModuleRecipes recipes_;
  std::vector<SourceLocation> locations_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<FunctionCode>> functions_;
};

/// For a trace whose checksums hold but whose contents make no sense.
[[noreturn]] void throwMalformed(std::string_view what);

} // namespace memreel::replay
