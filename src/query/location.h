// From the words on a command line to bytes and moments.
#pragma once

#include "names/names.h"
#include "query/filter.h"
#include "query/memory/memory.h"
#include "query/memory/parts.h"

namespace memreel::query {

struct Location {
  names::Place place;
  bool isAddress = false; // it was given as one, so it stands for its bytes whatever lives there
  Instant at;             // asked about

  Span span() const { return spanOf(place); }
};

/// When a location's bytes are its own, up to the moment asked about.
struct Lifetime {
  Instant born = kStart;
  Instant released = kEnd;
  /// A released block's bytes are still of interest, until they are allocated again.
  Instant reused = kEnd;
};

/// The last tick that counts for `--at TEXT`: a position's own, or the one before the first mark of that name.
Position parseMoment(const Trace &trace, const std::string &text, std::string_view option = "--at");

/// As Names::locate, with the access at `at` included. An address may have a size or an end, as for `--address`, and
/// gets a name and type where it has one.
Location locate(const names::Names &names, Memory &memory, const std::string &text, std::optional<Position> at,
                uint32_t pid = 0, uint32_t thread = 0);

/// A block that `realloc` resized in place counts as born when it was first allocated.
Lifetime lifetimeOf(const Timeline &timeline, const Location &location);

/// Turns the names among the filters into addresses, as of `to` or else the end.
void resolveLocations(const names::Names &names, Memory &memory, FilterOptions &filters);

/// An allocation or release.
struct HeapMoment {
  Instant instant;
  HeapEvent event; // a release has the size of its block, if that is known

  bool allocates() const;
};

/// Those of the span's process and its ancestors that concern the span, in order. Stops early at damaged notes.
std::vector<HeapMoment> heapMomentsOf(const Timeline &timeline, const Span &span, Instant before);

/// The calls that led to the accesses at these positions, with one replay for each epoch. Empty where that fails.
std::vector<CallStack> stacksAt(const Trace &trace, const std::vector<Position> &positions, unsigned jobs = 0);

} // namespace memreel::query
