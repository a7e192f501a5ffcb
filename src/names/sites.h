// Names and types a heap block from the calls that its note gives.
#pragma once

#include "names/program.h"

namespace memreel::names {

/// Any thread may use it.
class Sites {
public:
  explicit Sites(const Program &program) : program_(program) {}

  const Shape &shapeOf(const format::HeapNote &allocation);
  /// The line of the program's own code that led to the note, or null.
  const SourceLocation *lineOf(const format::HeapNote &note) const;
  /// Those that have been asked for.
  std::vector<const Declaration *> declarations();

  using Key = std::array<uint64_t, 3>;
  static Key keyOf(const format::HeapNote &note) {
    return {uint64_t{note.function} << 32 | note.pointAndAction, note.receiver, note.user};
  }

private:
  const Program &program_;
  std::mutex mutex_;
  std::map<Key, Shape> shapes_;
  std::map<std::pair<std::string, std::string>, Declaration> declarations_; // by name and path
  std::map<std::string, uint32_t> counters_;
};

/// Makes blocks of allocations, for one thread.
class BlockMaker {
public:
  explicit BlockMaker(Sites &sites) : sites_(sites) {}

  const Shape &shapeOf(const format::HeapNote &note) {
    const Sites::Key key = Sites::keyOf(note);
    auto &[known, shape] = recent_[(key[0] + 3 * key[1] + 5 * key[2]) * 0x9e3779b97f4a7c15 >> (64 - kRecentBits)];
    if (!shape || known != key) {
      shape = &sites_.shapeOf(note);
      known = key;
    }
    return *shape;
  }

  /// Counts it in `serials`.
  Extent make(const HeapEvent &event, const format::HeapNote &note, std::vector<uint64_t> &serials) {
    const Shape &shape = shapeOf(note);
    if (shape.counter >= serials.size())
      serials.resize(shape.counter + 1);
    const bool isArray = shape.isArray && event.size > shape.type->size &&
                         (event.size % shape.type->size == 0 || !isRecord(*shape.type));
    return {event.address,
            event.size,
            &shape,
            event.process,
            event.position.stream,
            event.position.tick,
            note.stamp,
            ++serials[shape.counter],
            isArray ? event.size / shape.type->size : 1};
  }

private:
  static constexpr unsigned kRecentBits = 9;

  Sites &sites_;
  std::array<std::pair<Sites::Key, const Shape *>, 1U << kRecentBits> recent_{};
};

inline bool allocates(const HeapEvent &event) {
  return event.kind == HeapEventKind::Allocate || event.kind == HeapEventKind::Map ||
         event.kind == HeapEventKind::PoolAllocate;
}

} // namespace memreel::names
