// Turns a stream's records straight into touches. Where only addresses and code are asked for, this is several times
// as fast as taking one Access after another.
#pragma once

#include "analysis/context_finder.h"

namespace memreel::replay {
class StreamReader;
} // namespace memreel::replay

namespace memreel::analysis {

class BulkReader {
public:
  explicit BulkReader(ContextFinder &finder) : finder_(finder) {}

  struct Taken {
    size_t touches = 0;
    size_t selected = 0; // by the filters that concern code; these are marked as counted
  };
  /// Goes on from the stream's last access for at most `ticks`, and stops early at anything unusual. There must be
  /// room for that many touches. It follows calls, but not frames.
  Taken read(replay::StreamReader &stream, Touch *out, uint64_t ticks);

private:
  enum class Action : uint8_t { Take, TakeOnPath, Call, Return, Skip, Stop };
  struct alignas(32) Entry {
    const Site *site = nullptr;
    const CallPath *path = nullptr; // that the context is for, if it depends on one
    /// As in a Touch.
    struct Rest {
      uint32_t context;
      uint16_t size;
      bool write;
      bool counted;
    } rest{};
    Action action = Action::Stop;
  };
  static constexpr size_t kEntries = 1 << 15;

  Entry entryOf(const Site *site);
  void setPath(Entry &entry, const CallPath *path);

  ContextFinder &finder_;
  std::vector<Entry> entries_{kEntries};
};

} // namespace memreel::analysis
