// Accesses as lines of text, JSON, CSV or log mode's text. There may be billions, so digits are written by hand.
#pragma once

#include "names/scene.h"
#include "output/block.h"
#include "support/pointer_map.h"

namespace memreel::output {

enum class LineFormat : uint8_t { Text, Jsonl, Csv, Log };

/// Belongs to one thread at a time.
class AccessLines {
public:
  /// `scene` follows the accesses' reader, or is null if names are not wanted.
  AccessLines(LineFormat format, names::Scene *scene) : format_(format), scene_(scene) {}

  /// What comes before the first line, if anything.
  static std::string heading(LineFormat format, bool withNames, bool withStacks);
  /// `stack` is null if stacks are not wanted.
  void append(Block &block, const Access &access, const CallStack *stack);

private:
  /// What is printed for some bytes of an object, up to their value.
  struct Naming {
    std::tuple<uint64_t, size_t, const names::Declaration *, uint64_t, uint64_t, const names::Type *> key{};
    std::string text;
    const names::Type *type = nullptr;
    uint32_t bitOffset = 0;
    uint32_t bitSize = 0;
  };

  const Naming *namingOf(const Access &access);
  void appendName(Block &block, const Access &access);
  void appendStack(Block &block, const CallStack &stack);
  const std::string &siteText(const Site &site);
  const std::string &frameText(const SourceLocation &frame);
  void describeThread(const Access &access);

  LineFormat format_;
  names::Scene *scene_;
  std::vector<Naming> recentNames_;
  support::PointerMap<Site, std::string> sites_;
  support::PointerMap<SourceLocation, std::string> frames_;
  // What stands before and after the tick, for the stream of the last access.
  std::optional<uint32_t> stream_;
  std::string beforeTick_;
  std::string afterTick_;
};

} // namespace memreel::output
