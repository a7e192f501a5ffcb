// The filters that every command shares.
#pragma once

#include "scan/instant.h"
#include "support/pointer_map.h"

#include <map>

namespace memreel::scan {

struct AddressRange {
  uint64_t first = 0;
  uint64_t last = 0;
  // Only for a name, whose bytes are its own just in these processes, from `born` until the instant given for each.
  Instant born = kStart;
  std::map<uint32_t, Instant> owners{};

  /// "0xADDRESS[:SIZE]" or "0xSTART-0xEND", where END is the first address outside.
  static std::optional<AddressRange> parse(std::string_view text);
};

/// An access must match each kind of filter that is given, and any one entry of a list.
struct FilterOptions {
  std::vector<uint32_t> threads;
  std::vector<uint32_t> pids;
  std::vector<std::string> functions; // names or globs, with or without their namespaces and template arguments
  std::vector<std::string> files;     // the ends of paths, or globs, each with an optional ":LINE"
  std::vector<AddressRange> addresses;
  std::vector<std::string> locations; // names, which `resolveLocations` has to turn into addresses
  bool reads = false;                 // neither means both
  bool writes = false;
  std::optional<std::string> from; // a position or the name of a mark
  std::optional<std::string> to;

  bool selectsAll() const;
  /// Apart from `from` and `to`.
  bool selectsEveryKind() const;
};

/// All but `from` and `to`, which a Timeline resolves. Belongs to one thread at a time.
class Filter {
public:
  explicit Filter(const FilterOptions &options);

  /// `now` tells whether the access comes within the lifetime of a name.
  bool matches(const Access &access, Instant now) { return matchesEvery_ || check(access, now); }
  /// Whether it matches every access of the threads that it matches.
  bool matchesEveryAccess() const;
  bool matchesThread(uint32_t pid, uint32_t thread) const;
  bool matchesCode(const SourceLocation &location) const;
  bool matchesSite(const Site &site) const;
  /// For an allocation or release, which is neither a read nor a write.
  bool matchesCall(const SourceLocation *caller) const;

private:
  bool check(const Access &access, Instant now);

  const FilterOptions &options_;
  bool matchesEvery_;
  support::PointerMap<Site, bool> sites_;
};

} // namespace memreel::scan
