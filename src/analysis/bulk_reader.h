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
  enum class Action : uint32_t { Stop, Skip, Call, Return, AskPath };
  /// With a size, it is the touch but for its address. Without, its context is an Action.
  struct BySite {
    const Site *site = nullptr;
    uint32_t context = 0;
    uint16_t size = 0;
    bool write = false;
    bool counted = false;
  };
  struct ByPath {
    BySite touch;
    const CallPath *path = nullptr;
  };
  static constexpr size_t kSites = 1 << 15;
  static constexpr size_t kPaths = 1 << 13;

  BySite classify(const Site *site);
  BySite touchOf(const Site *site, const CallPath *path);

  ContextFinder &finder_;
  std::vector<BySite> bySite_{kSites};
  std::vector<ByPath> byPath_{kPaths};
};

} // namespace memreel::analysis
