// The options of the commands that ask about a LOCATION, and what those commands open.
//
//   LocatingOptions options;
//   addLocatingOptions(arguments, options);
//   arguments.parse();
//   Inquiry inquiry(options);
//   const query::Question question = inquiry.pose();
#pragma once

#include "cli/reading.h"
#include "cli/source_options.h"
#include "query/question.h"

namespace memreel::cli {

struct LocatingOptions {
  ReadingOptions reading{};
  names::SourceSearch sources{};
  query::QuestionOptions question{};
  query::IndexUse index = query::IndexUse::Auto;
};

enum class Filters : uint8_t { OnlyInstance, All };

/// TRACE, LOCATION, --json, --jobs, --at and --index, with --pid and --thread or with all the filters.
void addLocatingOptions(Arguments &arguments, LocatingOptions &options, Filters filters);
/// For a command that searches memory but takes no LOCATION.
void addIndexOption(Arguments &arguments, LocatingOptions &options);

/// With progress and warnings on the console.
query::SearchOptions searchOptions(const ReadingOptions &reading, query::IndexUse index);

/// Opens the trace, and warns of what it lacks.
class Inquiry {
public:
  explicit Inquiry(const LocatingOptions &options);

  const Trace &trace() const { return trace_; }
  const names::Names &names() const { return names_; }
  query::Memory &memory() { return memory_; }
  query::Question pose() { return query::pose(names_, memory_, options_.question); }

private:
  const LocatingOptions &options_;
  Trace trace_;
  names::Names names_;
  query::Memory memory_;
};

/// For what makes an answer less than sure.
void warnOfDoubts(const std::vector<std::string> &doubts);

} // namespace memreel::cli
