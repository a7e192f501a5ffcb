// Shows one stream to some analyses a few ticks at a time, so that scan::Overlap can interleave it with the others.
#pragma once

#include "analysis/feeder.h"
#include "scan/overlap.h"

#include <list>

namespace memreel::analysis {

class StreamFeed final : public scan::Overlap::Runner, BlockOutlet {
public:
  struct Setup {
    const std::vector<Analysis *> &analyses;
    const RunOptions &options;
    Needs needs; // with ticks
    Contexts &contexts;
    const names::Names *names;
    RunSummary &summary; // gets the counts at the end
  };

  StreamFeed(const Setup &setup, const scan::Scan &scan, const scan::Part &part, bool inWindow);

  std::optional<uint64_t> runUntil(uint64_t endTick, bool hasWaited) override;

private:
  Block &nextBlock() override;
  void publish() override;
  /// Returns the tick of the batch's first touch or event that is left, if any is.
  std::optional<uint64_t> showUntil(const Batch &batch, uint64_t endTick);

  const Setup &setup_;
  scan::Reader reader_;
  Feeder feeder_;
  bool hasMore_ = true;
  std::list<Block> full_;
  std::list<Block> spare_; // the first is being filled
  // How far it has come in the first full block.
  size_t batch_ = 0;
  size_t touch_ = 0;
  size_t event_ = 0;
  std::vector<Event> shownEvents_;
};

} // namespace memreel::analysis
