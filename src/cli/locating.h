// What the commands that ask about a LOCATION have in common.
//
//   LocatingOptions options;
//   addLocatingOptions(arguments, options);
//   arguments.parse();
//   Inquiry inquiry(options);
//   const query::Location location = inquiry.locate();
//   query::MemoryState found = inquiry.memory().stateBefore(location.span(), location.at);
#pragma once

#include "cli/reading.h"
#include "cli/source_options.h"
#include "query/location.h"

namespace memreel::cli {

struct LocatingOptions {
  ReadingOptions reading;
  names::SourceSearch sources;
  std::string location;
  std::optional<std::string> at;
  uint32_t pid = 0;
  uint32_t thread = 0;
  query::IndexUse index = query::IndexUse::Auto;
};

/// TRACE, LOCATION, --json, --jobs, --at, --index, --pid and --thread.
void addLocatingOptions(Arguments &arguments, LocatingOptions &options);
/// The same, but with all the filters. Call `chooseInstance` after parsing.
void addLocatingOptions(Arguments &arguments, LocatingOptions &options, query::FilterOptions &filters);
/// A single --pid or --thread also says whose variable is meant.
void chooseInstance(LocatingOptions &options, const query::FilterOptions &filters);
/// For a command that searches memory but takes no LOCATION.
void addIndexOption(Arguments &arguments, LocatingOptions &options);

/// With progress and warnings on the console.
query::SearchOptions searchOptions(const ReadingOptions &reading, query::IndexUse index = query::IndexUse::Auto);

/// Opens the trace, and warns of what it lacks.
class Inquiry {
public:
  explicit Inquiry(const LocatingOptions &options);

  const Trace &trace() const { return trace_; }
  const names::Names &names() const { return names_; }
  query::Memory &memory() { return memory_; }
  /// The last tick that counts. Nothing means the end of the trace.
  std::optional<Position> at() const { return at_; }
  query::Location locate() { return locate(at_); }
  query::Location locate(std::optional<Position> at);

private:
  const LocatingOptions &options_;
  Trace trace_;
  names::Names names_;
  query::Memory memory_;
  std::optional<Position> at_;
};

/// For what makes an answer less than sure.
void warnOfDoubts(const std::vector<std::string> &doubts);
/// Takes out of the filters the --pid or --thread that only served to choose the location.
void dropInstanceFilters(query::FilterOptions &filters, const query::Location &location);

} // namespace memreel::cli
