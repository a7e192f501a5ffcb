// One process's functions, linked with the addresses that they had there and ready to run.
#pragma once

#include "replay/catalog.h"
#include "replay/sieve.h"

#include <atomic>

namespace memreel::replay {

struct Function;
class NativeCompiler;

/// What a replay gives its caller. Each has its own compiled code.
enum class Yield : uint8_t { Counts, Records, RecordsAndInstructions, Sifted };

/// Further sites that a sieve wants counted are kept instead.
inline constexpr uint32_t kMaxCountedSites = 1U << 20;

/// What a sieve has said of a site.
struct SiftedSite : SiteTest {
  uint32_t counter = 0; // for SiteTest::Count, its index in Core::siteCounts
  /// It is a call, return or frame, which is kept only while something under it is.
  bool isScaffolding = false;
};

struct Op : format::Instruction {
  const Function *function = nullptr;
  const ReplaySite *site = nullptr;
  int64_t offset = 0;                       // of an access from its base
  const void *native = nullptr;             // where compiled code can take over, if it can
  const void *nativeReturn = nullptr;       // where compiled code goes on when this call returns
  mutable const Function *callee = nullptr; // once known, if it is always the same; accessed atomically
};

struct SwitchCase {
  uint64_t value;
  uint32_t target;
};

/// What compiled code reads of a callee.
struct FunctionHead {
  const void *nativeEntry = nullptr;
  uint32_t registers = 0;
};

struct Function : FunctionHead {
  uint32_t parameterWords = 0;
  uint32_t id = 0;
  uint32_t module = 0;
  uint64_t mirrorMask = 0;
  Yield yield = Yield::Records;
  const format::Recipe *recipe = nullptr;
  /// The literals and then the linked constants. Operands of either kind index this as a Literal.
  std::vector<uint64_t> constants;
  std::vector<Op> ops;
  std::vector<SwitchCase> cases; // a Switch's `list` is a run of these, sorted
  const ReplaySite *firstSite = nullptr;
  std::vector<SiftedSite> sifted; // for each of its sites, with Yield::Sifted

  const SiftedSite &siftedOf(const ReplaySite *site) const { return sifted[site - firstSite]; }
  std::span<const uint32_t> entries(format::List list) const {
    return std::span(recipe->lists).subspan(list.first, list.count);
  }
  format::Operand linked(format::Operand operand) const {
    if (operand.kind() != format::Operand::Linked)
      return operand;
    return {format::Operand::Literal, static_cast<uint32_t>(recipe->literals.size()) + operand.index()};
  }
};

/// Shared by every thread that replays the process. Its functions throw Error if the trace lacks what they seek.
class Program {
public:
  /// `sieve` is for Yield::Sifted.
  Program(const Catalog &catalog, uint32_t process, Yield yield, Sieve sieve);
  ~Program();

  const Catalog &catalog() const { return catalog_; }
  Yield yield() const { return yield_; }
  const Function &byId(uint32_t id) { return link(catalog_.byId(id)); }
  const Function &byToken(uint64_t token) { return link(catalog_.byToken(process_, token)); }
  bool defines(uint64_t token) const { return catalog_.byToken(process_, token) != nullptr; }
  const Function &byIndex(uint32_t module, uint32_t index) { return link(catalog_.byIndex(process_, module, index)); }
  /// Null where recipes are only interpreted.
  const NativeCompiler *compiler() const { return compiler_.get(); }

  /// By SiftedSite::counter.
  std::vector<const ReplaySite *> countedSites();

private:
  const Function &link(const FunctionEntry *entry);
  void sift(Function &function, const FunctionCode &code);

  const Catalog &catalog_;
  uint32_t process_;
  Yield yield_;
  Sieve sieve_;
  std::mutex mutex_;
  std::vector<const ReplaySite *> countedSites_;
  std::unordered_map<const FunctionEntry *, std::unique_ptr<Function>> functions_;
  std::unique_ptr<NativeCompiler> compiler_;
  std::shared_ptr<Shortcuts> shortcuts_;
};

/// The programs of a trace's processes, for one kind of replay. Any thread may use it.
class ProgramCache {
public:
  ProgramCache(const Catalog &catalog, Yield yield) : catalog_(catalog), yield_(yield) {}
  ProgramCache(const Catalog &catalog, Sieve sieve)
      : catalog_(catalog), yield_(Yield::Sifted), sieve_(std::move(sieve)) {}

  Yield yield() const { return yield_; }
  std::shared_ptr<Program> of(uint32_t process);

private:
  const Catalog &catalog_;
  Yield yield_;
  Sieve sieve_;
  std::mutex mutex_;
  std::map<uint32_t, std::shared_ptr<Program>> programs_;
};

} // namespace memreel::replay
