// What a moment of one thread is known to come after.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace memreel::scan {

enum class Order : uint8_t {
  Unordered,
  /// Only through calls of untraced code that may or may not have synchronised, such as a write to a pipe and a read.
  PerhapsOrdered,
  Ordered,
};

/// A thread's time rises each time that it releases.
struct ThreadTime {
  uint32_t thread = 0;
  uint64_t time = 0;
};

class VectorClock {
public:
  Order follows(ThreadTime earlier) const {
    const auto found = std::ranges::lower_bound(entries_, earlier.thread, {}, &Entry::thread);
    if (found == entries_.end() || found->thread != earlier.thread || found->perhaps < earlier.time)
      return Order::Unordered;
    return found->surely < earlier.time ? Order::PerhapsOrdered : Order::Ordered;
  }

  /// The greatest time of any other thread that it may follow.
  uint64_t latestBesides(uint32_t thread) const {
    uint64_t latest = 0;
    for (const Entry &entry : entries_)
      latest = std::max(latest, entry.thread == thread ? 0 : entry.perhaps);
    return latest;
  }

  bool empty() const { return entries_.empty(); }
  void clear() { entries_.clear(); }
  void set(ThreadTime now) { *entryFor(now.thread, entries_.begin()) = {now.thread, now.time, now.time}; }

  /// Returns whether that changed anything.
  bool join(const VectorClock &other, Order how = Order::Ordered) {
    bool isChanged = false;
    auto own = entries_.begin();
    for (const Entry &entry : other.entries_) {
      own = entryFor(entry.thread, own);
      const Entry joined{entry.thread, std::max(own->surely, how == Order::Ordered ? entry.surely : 0),
                         std::max(own->perhaps, entry.perhaps)};
      isChanged |= joined.surely != own->surely || joined.perhaps != own->perhaps;
      *own = joined;
    }
    return isChanged;
  }

private:
  struct Entry {
    uint32_t thread;
    uint64_t surely;
    uint64_t perhaps; // never less
  };
  using Entries = std::vector<Entry>; // by thread

  /// Adds it if need be. It does not lie before `from`.
  Entries::iterator entryFor(uint32_t thread, Entries::iterator from) {
    while (from != entries_.end() && from->thread < thread)
      ++from;
    return from != entries_.end() && from->thread == thread ? from : entries_.insert(from, {thread, 0, 0});
  }

  Entries entries_;
};

} // namespace memreel::scan
