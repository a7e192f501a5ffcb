// Gives each access its context, in a few nanoseconds.
#pragma once

#include "analysis/analysis.h"
#include "query/filter.h"

namespace memreel::analysis {

class ContextFinder {
public:
  struct Key {
    const Site *site = nullptr;
    const CallPath *path = nullptr;
    const names::Declaration *declaration = nullptr;
    const names::Member *member = nullptr;
    bool operator==(const Key &) const = default;
  };
  /// What is known of a site, and the context that it had last.
  struct Entry {
    Key last;
    uint32_t context = 0;
    bool write = false;
    bool selected = false;  // by the filters that concern code
    bool needsPath = false; // or else `path` is null in its keys
  };

  ContextFinder(Contexts &contexts, const query::Filter &filter, bool withStacks, bool innermost);

  Entry &entryOf(const Site *site) {
    Entry &entry = recent_[query::PointerHash()(site) % kRecentSites];
    if (entry.last.site != site) [[unlikely]]
      load(entry, site);
    return entry;
  }
  /// Without `WithObjects`, every key's declaration and member are null.
  template <bool WithObjects>
  uint32_t contextOf(Entry &entry, const Key &key) {
    if (entry.last.path != key.path ||
        (WithObjects && (entry.last.declaration != key.declaration || entry.last.member != key.member))) [[unlikely]] {
      entry.context = find(key);
      entry.last = key;
    }
    return entry.context;
  }

  /// Paths that charge the same line need not be told apart, so one stands for them all.
  const CallPath *representativeOf(const CallPath *path) {
    if (withStacks_)
      return path;
    return path->id < charges_.size() && charges_[path->id].path ? charges_[path->id].path : chargeOf(path).path;
  }

private:
  static constexpr size_t kRecentSites = 1 << 14;
  /// A path that no key has, so that a new entry looks its context up.
  static constexpr CallPath kUnset{};

  struct KeyHash {
    size_t operator()(const Key &key) const;
  };
  struct Traits {
    const SourceLocation *line; // null if it takes the callers to tell
    bool selected;
  };
  struct Charge {
    const SourceLocation *line;
    const CallPath *path; // the first that was seen to end in that line
  };

  void load(Entry &entry, const Site *site);
  uint32_t find(Key key);
  const Charge &chargeOf(const CallPath *path);

  Contexts &contexts_;
  const query::Filter &filter_;
  bool withStacks_;
  bool innermost_;
  std::vector<Entry> recent_;
  query::PointerMap<Site, Traits> sites_;
  std::vector<Charge> charges_; // by the id of a path
  query::PointerMap<SourceLocation, const CallPath *> firstPaths_;
  tsl::robin_map<Key, uint32_t, KeyHash> ids_;
};

} // namespace memreel::analysis
