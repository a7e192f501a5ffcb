// Goes from a name to its bytes, and from an address to its name.
#pragma once

#include "names/objects.h"
#include "names/source_search.h"

namespace memreel::scan {
class HeapTimeline;
class Timeline;
} // namespace memreel::scan

namespace memreel::names {

/// Any number of threads may use one. It must not outlive its Trace. It decodes symbols only when first asked.
class Names {
public:
  explicit Names(const Trace &trace, SourceSearch sources = {});
  Names(const Names &) = delete;
  Names &operator=(const Names &) = delete;
  ~Names();

  const Trace &trace() const;
  bool hasDebugInfo() const;
  /// Those that names are looked up in. Questions use them too, so that no stamp or note is worked out twice.
  scan::Timeline &timeline() const;
  scan::HeapTimeline &heap() const;

  /// Fills `bytes` with what they held at the position asked about; false if the trace never saw them. If they are
  /// part of a variable that was gone by then, `before` is its Object::released, and later accesses do not count.
  using ReadMemory =
      std::function<bool(uint32_t process, uint64_t address, std::span<uint8_t> bytes, std::optional<Position> before)>;
  /// A LOCATION, at a position (default: the end). Throws Error, with near matches or candidates that can be pasted
  /// back. `pid` narrows it to a process, and `thread` picks a thread-local's or stack variable's instance; zero is
  /// not given. A block that is gone by then, or a variable whose function has returned, has Object::released: later
  /// accesses to those bytes are not its own. A bare address has size 1.
  Place locate(std::string_view text, std::optional<Position> at, const ReadMemory &read, uint32_t pid = 0,
               uint32_t thread = 0) const;
  /// One-off; may replay part of an epoch. Also names a block that was released before `at` (Object::released).
  Place describe(uint32_t process, uint64_t address, uint64_t size, std::optional<Position> at) const;
  /// Every Declaration that a Scene can give. Reads the heap notes, and replays nothing.
  void forEachDeclaration(const std::function<void(const Declaration &)> &visit) const;
  /// The line's text, only if the file still matches the one that was compiled.
  std::optional<std::string> sourceLine(const SourceLocation &location) const;

  // For this folder's own use.
  struct Parts;
  Parts &parts() const { return *parts_; }

private:
  std::unique_ptr<Parts> parts_;
};

} // namespace memreel::names
