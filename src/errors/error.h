// What the checkers of `memreel errors` find, as plain data, and the collector that they report to.
//
//   collector.report({.kind = Kind::DoubleFree, .location = call, .other = firstCall}, [&](Finding &finding) {
//     finding.at = {.position = position, .location = call};
//     finding.description = "frees a block of 24 bytes that was already freed";
//     finding.related.push_back({Role::Release, {.position = firstPosition, .location = firstCall}});
//   });
#pragma once

#include "names/objects.h"

#include <bitset>
#include <unordered_map>

namespace memreel::errors {

enum class Kind : uint8_t {
  Overflow,
  UseAfterFree,
  UseAfterReturn,
  DoubleFree,
  InvalidFree,
  MismatchedFree,
  Uninitialized,
  Leak,
  Race,
  LockOrder,
};
inline constexpr size_t kKindCount = static_cast<size_t>(Kind::LockOrder) + 1;

/// As in JSON, `--kind` and suppression files: "use_after_free".
std::string_view nameOf(Kind kind);
/// For a heading: "use after free".
std::string_view titleOf(Kind kind);

class Kinds {
public:
  static Kinds all() { return Kinds().invert(); }
  Kinds &add(Kind kind) { return bits_.set(static_cast<size_t>(kind)), *this; }
  Kinds &add(Kinds others) { return bits_ |= others.bits_, *this; }
  Kinds &invert() { return bits_.flip(), *this; }
  bool has(Kind kind) const { return bits_[static_cast<size_t>(kind)]; }
  bool hasThreadKind() const { return has(Kind::Race) || has(Kind::LockOrder); }
  bool hasMemoryKind() const { return bits_.count() > size_t{has(Kind::Race)} + size_t{has(Kind::LockOrder)}; }

private:
  std::bitset<kKindCount> bits_;
};

/// A tick of the run, and the code that ran it.
struct Moment {
  /// Absent for what happens at no tick, such as the declaration of a global. For an allocation or release it is the
  /// tick of the call, which is one less than that of the HeapEvent.
  std::optional<Position> position{};
  /// May be left null where there is a position: it is then the location of that tick.
  const SourceLocation *location = nullptr;
  /// May be left empty: `findErrors` fills in all that have a position, with one replay for each epoch.
  CallStack stack{};
};

/// What a related moment has to do with the error.
enum class Role : uint8_t {
  Allocation,
  Release,
  Declaration,
  ScopeEnd,
  Hit,    // the allocation or declaration of the object that an overflow reached
  Origin, // of uninitialised bytes
  Copy,   // of uninitialised bytes
  Lost,   // the last pointer to a leaked block
  EarlierAccess,
  HeldLock,        // the acquisition of a lock that was held at the error
  EarlierHeldLock, // likewise, at the earlier access
  Acquisition,     // another of a cycle of locks
  Spawn,           // the start of a thread that has a part in the error
};

/// As in JSON: "scope_end".
std::string_view nameOf(Role role);

struct Related {
  Role role = Role::Allocation;
  Moment moment{};
  /// A phrase that the moment's location can follow, such as "allocated, 24 bytes". If empty, the role gives one.
  std::string description{};
  std::optional<names::Place> place{};
};

/// One error, which stands for all that are equal to it.
struct Finding {
  Kind kind = Kind::Overflow;
  uint64_t count = 0;
  Moment at{}; // of the first of them
  /// What the code at `at` does wrong, with no subject or full stop: "writes 4 bytes past the end of conn.buffer".
  std::string description{};
  std::optional<names::Place> place{}; // the bytes or the object concerned
  std::optional<uint64_t> bytes{};     // of a leak: in all of the `count` blocks
  std::vector<Related> related{};
  /// A sentence that says which guess the finding rests on. Empty if it is certain.
  std::string doubt{};

  bool isCertain() const { return doubt.empty(); }
};

/// Errors are equal if all of this is. Locations are compared by address here; `findErrors` later joins findings whose
/// source lines are the same, as those of an unrolled loop are.
struct Key {
  Kind kind = Kind::Overflow;
  bool isCertain = true;
  const SourceLocation *location = nullptr; // of the error's own moment
  /// The calls that led there, from CallTracker::path. It keeps apart the users of one helper, so that suppressing one
  /// does not hide the others.
  const CallPath *path = nullptr;
  const void *other = nullptr; // whatever else tells errors apart: the object's declaration, or a race's other site

  bool operator==(const Key &) const = default;
};

/// Counts equal errors together. Belongs to one thread at a time.
class Collector {
public:
  /// Counts an error at the cost of one hash lookup. Only for the first with its key does it call `describe(Finding
  /// &)`, which fills in the rest, with a `doubt` if the key is not certain. The result is valid until the next report.
  template <class Describe>
  Finding &report(const Key &key, const Describe &describe) {
    const auto [entry, isNew] = indices_.try_emplace(key, findings_.size());
    if (isNew)
      describe(findings_.emplace_back(Finding{.kind = key.kind}));
    Finding &finding = findings_[entry->second];
    ++finding.count;
    return finding;
  }
  /// A sentence that says what could not be judged, and why. The same sentence is kept once.
  void addGap(std::string sentence);

  /// In the order in which they were first reported.
  std::vector<Finding> &findings() { return findings_; }
  const std::vector<std::string> &gaps() const { return gaps_; }

private:
  struct KeyHash {
    size_t operator()(const Key &key) const;
  };

  std::unordered_map<Key, size_t, KeyHash> indices_;
  std::vector<Finding> findings_;
  std::vector<std::string> gaps_;
};

/// What each checker is given, beside the trace's names and a collector of its own.
struct CheckOptions {
  Kinds kinds = Kinds::all(); // a checker may report others too; they are dropped
  unsigned jobs = 0;
  std::function<void(uint64_t)> advance{}; // see ScanOptions::advance
};

} // namespace memreel::errors
