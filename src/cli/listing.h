// The list of events that `history` or `find` prints as it goes.
#pragma once

#include "cli/arguments.h"
#include "output/events.h"

#include <deque>

namespace memreel::cli {

class Listing {
public:
  /// --stack, --first, --limit and --last.
  void addOptions(Arguments &arguments);
  /// After parsing. `opening` comes before the first event; in JSON it ends in the bracket of their array.
  void begin(bool json, std::string opening);
  output::EventStyle style() const { return style_; }

  /// Returns whether more are wanted.
  bool add(std::string event);
  /// Warns of what the trace lacks, and returns the exit status.
  int finish(const std::vector<std::string> &gaps, std::string_view ifNone = "no access matches");

private:
  void put(const std::string &event);

  output::EventStyle style_;
  bool onlyFirst_ = false;
  uint64_t limit_ = UINT64_MAX;
  uint64_t last_ = 0;
  uint64_t count_ = 0;
  bool hasPut_ = false;
  std::deque<std::string> held_;
  std::string pending_;
};

} // namespace memreel::cli
