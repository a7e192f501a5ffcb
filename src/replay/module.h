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
  /// Its record has the pointer arguments. Unless it is of kind Call, it may come with no notice of its return.
  bool callsUntraced = false;
  /// Stands for a callback's return to untraced code, and for the entry of the same function that follows at once.
  bool isCalledAgain = false;
  /// Its record has the note's address and value.
  format::Note note = format::Note::None;
  format::MemoryOrder order = format::MemoryOrder::Unknown;
  bool updates = false; // half of an atomic read-modify-write
  /// calloc, realloc or mremap gave the bytes their values, perhaps without touching them.
  bool defines = false;
  /// Of a call that may leave traced code, and of the accesses and notes that stand for it. Null in format 1.
  const format::Callee *callee = nullptr;
  LogCause logs = LogCause::Miss;
  /// The same in words, for display.
  std::string_view logsFor{};

  bool changesCalls() const { return kind == SiteKind::Call || kind == SiteKind::Return || givesFrame || isTailCall; }
  /// For LogCause::NoRule, such as "llvm.sin.f64".
  std::string_view operationWithoutRule() const;
};

inline const ReplaySite &replaySite(const Site &site) { return static_cast<const ReplaySite &>(site); }
/// Empty if it is not known.
inline std::string_view calleeName(const Site &site) {
  const format::Callee *callee = replaySite(site).callee;
  return callee ? std::string_view(callee->name) : std::string_view();
}

// Some instructions have further sites after their first. A Copy has its read and then its write.
inline constexpr unsigned kPassedUntraced = 1; // a Call, of kind Other, that has returned with no traced code under it
inline constexpr unsigned kEntersUntraced = 2; // any other Call of untraced code
inline constexpr unsigned kCalledAgain = 1;    // a Return
constexpr unsigned siteCountOf(format::Opcode opcode) {
  using enum format::Opcode;
  return opcode == Call ? 3 : opcode == Copy || opcode == Return ? 2 : takesOneTick(opcode) || isRange(opcode);
}

/// A checked recipe.
struct FunctionCode {
  format::Recipe recipe;
  /// Those of each instruction that takes ticks, in order.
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
  const format::Callee &callee(uint32_t index) const { return recipes_.callees[index]; }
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
