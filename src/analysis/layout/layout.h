// How each struct's fields are used, and in what order they would miss the cache less.
//
// One replay is enough. It counts exactly, and keeps a sample of the accesses on which `result` tries several orders.
// If the sample is not the whole trace, the savings are estimates, which a second replay can replace: see `checkOf`.
#pragma once

#include "analysis/layout/layout_result.h"

namespace memreel::analysis {

struct LayoutChoice {
  size_t top = 5;                   // each struct takes up to a few tenths of a second
  std::vector<std::string> names{}; // or globs; none for all but those of system headers
  bool withSystemStructs = false;
  unsigned jobs = 0; // how many structs are tried at once; zero for one on each core
};

class Layout : public Analysis {
public:
  Layout(const Trace &trace, const HierarchyShape &shape);
  ~Layout() override;

  Needs needs() const override { return {.objects = true, .history = true}; }
  void see(const Batch &batch) override;
  void finish() override;

  LayoutResult result(const Grouping &grouping, const LayoutChoice &choice) const;
  /// An analysis that simulates the whole trace with the suggestions that are estimates, and amends them when it
  /// finishes. Null if there are none.
  std::unique_ptr<Analysis> checkOf(LayoutResult &result);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace memreel::analysis
