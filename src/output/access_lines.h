// Accesses as lines of text, JSON, CSV or log mode's text. There may be billions, so digits are written by hand.
#pragma once

#include "memreel/trace.h"
#include "output/block.h"
#include "query/pointer_map.h"

namespace memreel::output {

enum class LineFormat : uint8_t { Text, Jsonl, Csv, Log };

/// Belongs to one thread at a time.
class AccessLines {
public:
  explicit AccessLines(LineFormat format) : format_(format) {}

  /// What comes before the first line, if anything.
  static std::string heading(LineFormat format, bool withStacks);
  /// `stack` is null if stacks are not wanted.
  void append(Block &block, const Access &access, const CallStack *stack);

private:
  void appendStack(Block &block, const CallStack &stack);
  const std::string &siteText(const Site &site);
  const std::string &frameText(const SourceLocation &frame);
  void describeThread(const Access &access);

  LineFormat format_;
  query::PointerMap<Site, std::string> sites_;
  query::PointerMap<SourceLocation, std::string> frames_;
  // What stands before and after the tick, for the stream of the last access.
  std::optional<uint32_t> stream_;
  std::string beforeTick_;
  std::string afterTick_;
};

} // namespace memreel::output
