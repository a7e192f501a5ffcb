// From the words on a command line to bytes, and to the time for which those bytes are a name's own.
#pragma once

#include "query/memory/memory.h"
#include "query/memory/parts.h"
#include "scan/filter.h"

namespace memreel::query {

struct Location {
  names::Place place;
  bool isAddress = false; // it was given as one, so it stands for its bytes whatever lives there
  Instant at;             // asked about

  Span span() const { return spanOf(place); }
};

/// As Names::locate, with the access at `at` included. An address may have a size or an end, as for `--address`, and
/// gets a name and type where it has one.
Location locate(const names::Names &names, Memory &memory, const std::string &text, std::optional<Position> at,
                uint32_t pid = 0, uint32_t thread = 0);

/// Turns the names among the filters into addresses, as of `to` or else the end.
void resolveLocations(const names::Names &names, Memory &memory, scan::FilterOptions &filters);

/// When a location's bytes are its own, up to the moment asked about. Every question uses these bounds, so that they
/// agree on memory that was freed or never written.
struct Lifetime {
  Instant born = kStart;
  Instant released = kEnd;
  /// A released block's bytes are still of interest, until they are allocated again.
  Instant reused = kEnd;
};

/// A block that `realloc` resized in place counts as born when it was first allocated. A shared mapping has no birth,
/// since it shows what was written before it was made.
Lifetime lifetimeOf(const Memory &memory, const Location &location);
/// Only accesses before this instant count for a question about the location.
inline Instant limitOf(const Location &location, const Lifetime &lifetime) {
  return location.isAddress ? location.at : std::min(location.at, lifetime.reused);
}

} // namespace memreel::query
