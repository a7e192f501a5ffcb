// One-off searches for an object, which keep nothing but the answer.
#pragma once

#include "names/parts.h"

namespace memreel::names {

/// What lies at an address `when`, or last lay there if it is a block. A release is looked for `until` later.
std::optional<Object> findObject(Names::Parts &parts, uint32_t process, uint64_t address, const When &when,
                                 const When &until);
std::optional<Object> findBlock(Names::Parts &parts, uint32_t process, uint64_t address, const When &when,
                                const When &until);

struct SerialSearch {
  std::optional<Object> block;
  uint64_t count = 0; // of the site's blocks so far
};
SerialSearch findBlock(Names::Parts &parts, uint32_t process, std::string_view site, uint64_t serial, const When &at);
/// The processes that allocate at each site.
std::map<std::string, std::vector<uint32_t>> listSites(Names::Parts &parts);

struct Instance {
  std::vector<Object> parts;        // several if the optimiser has split it
  std::optional<Position> lastSeen; // if it is gone
};
/// The innermost one that is live, or else the last that ended. `thread` may be zero.
std::optional<Instance> findInstance(Names::Parts &parts, const Declaration &variable, uint32_t process,
                                     uint32_t thread, const When &at);
std::optional<Object> findOnStacks(Names::Parts &parts, uint32_t process, uint64_t address, const When &at);

} // namespace memreel::names
