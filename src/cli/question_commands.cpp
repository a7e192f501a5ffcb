// who, history, show and find.
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/debug/subject.h"
#include "cli/listing.h"
#include "cli/locating.h"
#include "output/other_process.h"
#include "output/show.h"
#include "output/text.h"
#include "output/who.h"
#include "support/numbers.h"

#include <bit>
#include <fmt/core.h>

namespace memreel::cli {
namespace {

void addTop(Arguments &arguments, std::string_view what, size_t &top) {
  arguments.option("--top", "N", fmt::format("List this many {}, or all (default: {})", what, top),
                   "a number from 1, or all", [&top](const std::string &text) {
                     top = text == "all" ? SIZE_MAX : support::parseNumber(text).value_or(0);
                     return top != 0;
                   });
}

int runWho(Arguments &arguments) {
  LocatingOptions options;
  size_t top = 5;
  addLocatingOptions(arguments, options, Filters::All);
  addTop(arguments, "writes to different bytes", top);
  addSourceOptions(arguments, options.sources);
  arguments.example("memreel who trace.reel conn.is_admin");
  arguments.parse();
  scan::FilterOptions &filters = options.question.filters;
  if (filters.reads && !filters.writes)
    throw arguments.usageError("who finds writes; for the last read, use `memreel history --reads --last 1`");
  filters.reads = filters.writes = false;

  Inquiry inquiry(options);
  const Subject subject(inquiry, options.question);
  if (!subject.isInMemory())
    return subject.showAssignment(options.reading.json);
  const query::Question &question = subject.question();
  const query::LastWriters writers =
      query::findLastWriters(inquiry.names(), inquiry.memory(), question.location,
                             {question.filters, question.range.from, top, options.reading.jobs});
  print((options.reading.json ? output::whoJson : output::whoText)(inquiry.names(), question, writers));
  warnOfDoubts(writers.contents.doubts);
  return writers.writes.empty() && writers.changes.empty() ? kNegativeAnswer : 0;
}

int runHistory(Arguments &arguments) {
  LocatingOptions options{.index = query::IndexUse::IfPresent};
  std::optional<std::string> value;
  Listing listing;
  addLocatingOptions(arguments, options, Filters::All);
  arguments.text("--value", "VALUE", "Only accesses at which it has this value: a number, an enumerator or text",
                 value);
  listing.addOptions(arguments);
  arguments.example("memreel history trace.reel queue.length --value -1 --first");
  arguments.parse();
  const std::optional<query::ValuePattern> pattern = value ? std::optional(query::ValuePattern(*value)) : std::nullopt;

  Inquiry inquiry(options);
  const Subject subject(inquiry, options.question);
  const query::Question &question = subject.question();
  const bool json = options.reading.json;
  listing.begin(json, output::historyOpening(inquiry.trace(), question, {json}));
  const query::HistoryVisitor visitor{[&](const query::HistoryEntry &entry) {
                                        return listing.add(
                                            output::historyEvent(question.location.place, entry, listing.style()));
                                      },
                                      [&](const scan::HeapChange &change) {
                                        return listing.add(output::heapEvent(inquiry.trace(), change, listing.style()));
                                      }};
  const int status = listing.finish(query::scanHistory(
      inquiry.memory(), question.location,
      {question.range.from, question.range.before, &question.filters, pattern ? &*pattern : nullptr}, visitor));
  if (!json)
    print(output::otherProcessText(inquiry.trace(), question));
  return status;
}

int runShow(Arguments &arguments) {
  LocatingOptions options;
  size_t top = 50;
  addLocatingOptions(arguments, options, Filters::OnlyInstance);
  addTop(arguments, "lines of each array", top);
  arguments.example("memreel show trace.reel '*list->head' --at 1:2040");
  arguments.parse();

  Inquiry inquiry(options);
  const Subject subject(inquiry, options.question);
  if (!subject.isInMemory() || (!options.reading.json && subject.needsItsContents()))
    return subject.show(options.reading.json);
  const query::Question &question = subject.question();
  if (question.location.place.size > query::Memory::kMaxStateBytes)
    warn(fmt::format("this shows the first {}; for the rest, name an element or give 0xADDRESS:SIZE",
                     output::byteSize(query::Memory::kMaxStateBytes)));
  const query::LocationValue contents(inquiry.names(), inquiry.memory(), question.location, question.at, top);
  print((options.reading.json ? output::showJson : output::showText)(inquiry.trace(), question, contents, top));
  warnOfDoubts(contents.doubts());
  return contents.whole().found->anySeen() ? 0 : kNegativeAnswer;
}

int runFind(Arguments &arguments) {
  ReadingOptions options;
  scan::FilterOptions filters;
  std::string value;
  bool asText = false;
  uint64_t width = 0;
  Listing listing;
  addReadingOptions(arguments, options);
  arguments.positional("VALUE", value, "42, 0x2a, -1, 2.5, 'c', or any other text");
  arguments.flag("--string", asText, "Take VALUE as text, even if it looks like a number");
  arguments.option("--size", "N", "Only numbers of this many bytes, also inside wider accesses", "1, 2, 4, 8 or 16",
                   [&](const std::string &text) {
                     width = support::parseNumber(text).value_or(0);
                     return std::has_single_bit(width) && width <= 16;
                   });
  listing.addOptions(arguments);
  addFilters(arguments, filters);
  arguments.example("memreel find trace.reel 0xdeadbeef --writes --first --stack");
  arguments.parse();
  const query::ValuePattern pattern(value, asText);
  if (width != 0 && pattern.isText())
    throw arguments.usageError("--size is for numbers, and this VALUE is text");

  const Trace trace = openTrace(options);
  filters = resolveFilters(trace, options, filters);
  const names::Names names(trace);
  listing.begin(options.json, options.json ? "{\"matches\":[" : "");
  const auto take = [&](const query::Match &match) {
    return listing.add(output::matchEvent(match, pattern, listing.style()));
  };
  Progress progress("searching", query::countTicks(trace));
  const auto advance = [&](uint64_t ticks) { progress.advance(ticks); };
  const int status = listing.finish(
      query::findValue(names, {.filters = filters, .jobs = options.jobs, .advance = advance}, pattern, width, take));
  if (status == kNegativeAnswer && pattern.isText() && pattern.text().size() > 1)
    say("text that was put together in pieces, far apart in time, may be missed; try a shorter part of it");
  return status;
}

const Registration kWho({"who", Group::Debugging, 1, "Find the last write to a variable or an address", runWho});
const Registration kHistory({"history", Group::Debugging, 2, "List every access to a variable or an address",
                             runHistory});
const Registration kShow({"show", Group::Debugging, 3, "Print what a variable or an address held", runShow});
const Registration kFind({"find", Group::Debugging, 5, "Find where a value was read or written", runFind});

} // namespace
} // namespace memreel::cli
