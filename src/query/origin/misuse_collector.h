// Keeps the few of the memory checker's reports that `origin` and `crash` have a use for.
#pragma once

#include "checker/reporter.h"
#include "query/origin/hops.h"

namespace memreel::query {

class MisuseCollector final : public checker::Reporter {
  using BadAccess = checker::BadAccess;
  using CheckedProcess = checker::CheckedProcess;
  using Culprit = checker::Culprit;
  using Tag = checker::Tag;

public:
  /// A Misuse, with only what takes no search. That of a freed block lacks `own`.
  struct Verdict {
    Misuse misuse;
    Tag tag = 0;
    uint64_t lowest = 0; // of the bytes that the line has written with that tag
    uint64_t highest = 0;
    uint64_t order = 0;
  };

  /// By the first tick of the operation, and the address.
  using AccessKey = std::tuple<uint32_t, uint64_t, uint64_t>;
  std::map<AccessKey, std::optional<Verdict>> wanted;
  /// If there is one, the next two are filled in.
  std::optional<Position> crash;
  bool usesUninitialisedAtCrash = false;
  std::unordered_map<const SourceLocation *, Verdict> badWrites;

  const std::vector<std::string> &gaps() const { return gaps_; }

  void overflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access,
                const checker::TrackedObject &object) override;
  void fieldOverflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag, uint64_t field,
                     uint64_t bytes) override;
  void useAfterFree(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag) override;
  void useAfterReturn(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag) override;
  void uninitialized(CheckedProcess &process, const Culprit &culprit, std::string_view use, Tag origin) override;
  void doubleFree(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag) override;
  void addGap(std::string sentence) override;

private:
  void add(MisuseKind kind, const CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag,
           bool mayCorrupt, const std::function<void(Misuse &)> &describe);

  std::vector<std::string> gaps_;
  uint64_t reports_ = 0;
};

} // namespace memreel::query
