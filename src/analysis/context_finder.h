// Gives each access its context. A site mostly has the context that it had last time, so that is kept at hand.
#pragma once

#include "analysis/analysis.h"
#include "replay/module.h"
#include "scan/filter.h"

namespace memreel::analysis {

/// Belongs to one worker.
class ContextFinder {
public:
  /// What is known of a site, and the context that it had last.
  struct Entry {
    /// The last four members of a Touch.
    struct Rest {
      uint32_t context = 0;
      uint16_t size = 0; // zero if it varies
      bool write = false;
      bool counted = false; // by the filters that concern code
    } rest;
    bool isPlain = false;   // the size is fixed, and `rest` is right whatever the path
    bool needsPath = false; // the context depends on who called
    bool isLoaded = false;
    bool isRecordOuter = false;     // the member's record is `outer`
    const CallPath *path = nullptr; // a representative: see representativeOf
    const names::Declaration *declaration = nullptr;
    const names::Member *member = nullptr;
    const names::Type *type = nullptr; // of the object
    const names::Type *outer = nullptr;
    const SourceLocation *ownLine = nullptr; // null if it takes the callers to tell
  };

  ContextFinder(Contexts &contexts, const scan::Filter &filter, bool withStacks, bool innermost)
      : contexts_(contexts), filter_(filter), withStacks_(withStacks), innermost_(innermost) {}

  /// Valid until the next call. Unless it is plain, `load` it if need be.
  Entry &entryOf(const replay::ReplaySite &site) {
    if (site.id >= entryCount_) [[unlikely]]
      grow(site.id);
    return entries_[site.id];
  }
  /// The same as a plain entry's `rest`, from a table that takes far less of the cache. Else its size is zero.
  Entry::Rest plainRestOf(const replay::ReplaySite &site) const {
    return site.id < entryCount_ ? plainRests_[site.id] : Entry::Rest();
  }
  void load(Entry &entry, const Site &site);
  /// Sets the entry's context, after its path or its object has changed.
  void update(Entry &entry, const Site &site);

  /// Without stacks, paths that charge the same line need not be told apart, so one stands for them all.
  const CallPath *representativeOf(const CallPath &path) {
    if (withStacks_)
      return &path;
    return path.id < charges_.size() && charges_[path.id].path ? charges_[path.id].path : chargeOf(path).path;
  }
  /// Above every id that it has given.
  uint32_t contextCount() const { return contextCount_; }

private:
  struct Charge {
    const SourceLocation *line;
    const CallPath *path; // the first that was seen to end in that line
  };

  void grow(uint32_t site);
  const Charge &chargeOf(const CallPath &path);

  Contexts &contexts_;
  const scan::Filter &filter_;
  bool withStacks_;
  bool innermost_;
  uint32_t entryCount_ = 0;
  uint32_t contextCount_ = 0;
  std::vector<Entry> entries_; // by the id of a site
  std::vector<Entry::Rest> plainRests_;
  std::vector<Charge> charges_; // by the id of a path
  support::PointerMap<SourceLocation, const CallPath *> firstPaths_;
  tsl::robin_map<Context, uint32_t, ContextHash> ids_; // spares taking the lock of `contexts_`
};

} // namespace memreel::analysis
