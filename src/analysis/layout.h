// How each struct's fields are used, and in what order they would miss the cache less.
//
// One replay is enough. It counts exactly, and keeps a sample of the accesses on which `result` tries several orders.
// If the sample is not the whole trace, the savings are estimates, which a LayoutCheck can replace in a second replay.
#pragma once

#include "analysis/layout_result.h"

namespace memreel::analysis {

struct LayoutChoice {
  size_t top = 5;                 // each struct takes a few tenths of a second
  std::vector<std::string> names; // or globs; none for all but those of system headers
  bool withSystemStructs = false;
};

class Layout : public Analysis {
public:
  explicit Layout(const HierarchyShape &shape);
  ~Layout() override;

  Needs needs() const override { return {.objects = true, .history = true}; }
  void see(const Batch &batch) override;

  LayoutResult result(const Grouping &grouping, const LayoutChoice &choice);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace memreel::analysis
