// The entries that `history` and `find` list. In JSON, each is one line of an array.
#pragma once

#include "query/find/value_search.h"
#include "query/history/history.h"
#include "query/question.h"

namespace memreel::output {

struct EventStyle {
  bool json = false;
  bool withStacks = false;
};

// None ends in a newline.
std::string historyEvent(const names::Place &place, const query::HistoryEntry &entry, EventStyle style);
std::string heapEvent(const Trace &trace, const scan::HeapChange &moment, EventStyle style);
std::string matchEvent(const query::Match &match, const query::ValuePattern &pattern, EventStyle style);

/// What comes before the first entry of `history`.
std::string historyOpening(const Trace &trace, const query::Question &question, EventStyle style);

} // namespace memreel::output
