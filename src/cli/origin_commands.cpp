// `origin` and `crash`, which both follow a trail.
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/debug/subject.h"
#include "cli/locating.h"
#include "output/origins.h"
#include "query/crash/crash.h"
#include "support/numbers.h"

namespace memreel::cli {
namespace {

bool parseChoices(std::string_view text, std::vector<size_t> &choices) {
  while (true) {
    const size_t comma = text.find(',');
    const std::optional<uint64_t> choice = support::parseNumber(text.substr(0, comma));
    if (!choice || *choice == 0)
      return false;
    choices.push_back(*choice);
    if (comma == std::string_view::npos)
      return true;
    text.remove_prefix(comma + 1);
  }
}

void addTrailOptions(Arguments &arguments, query::TrailOptions &options) {
  arguments.option("--follow", "N,...", "Where a value has several inputs, go on with these, one for each such hop",
                   "numbers from 1, such as 2 or 2,1",
                   [&](const std::string &text) { return parseChoices(text, options.choices); });
  arguments.number("--limit", "Follow at most N hops (default: a few seconds' worth)", 1, UINT64_MAX,
                   [&](uint64_t hops) { options.limit = hops; });
}

/// The command as it was given, so that --follow can be added.
std::vector<std::string> withoutChoices(const std::string &command, const Arguments &arguments) {
  std::vector<std::string> words{"memreel", command};
  bool isValue = false;
  for (const std::string &word : arguments.words())
    if (!std::exchange(isValue, word == "--follow") && word != "--follow" && !word.starts_with("--follow="))
      words.push_back(word);
  return words;
}

int runOrigin(Arguments &arguments) {
  LocatingOptions options;
  query::TrailOptions following;
  addLocatingOptions(arguments, options, Filters::OnlyInstance);
  addTrailOptions(arguments, following);
  addSourceOptions(arguments, options.sources);
  arguments.example("memreel origin trace.reel 'job->reply' --at 2:1400");
  arguments.parse();

  Inquiry inquiry(options);
  const Subject subject(inquiry, options.question);
  const query::Question &question = subject.question();
  const query::Trail trail = [&] {
    Progress progress("ticks replayed");
    query::BackwardSlicer slicer(inquiry.trace(), inquiry.memory(), [&](uint64_t ticks) { progress.advance(ticks); });
    return query::findOrigin(slicer, inquiry.names(), question.location, question.at, following);
  }();
  print(options.reading.json
            ? output::originJson(inquiry.trace(), question, trail)
            : output::originText(inquiry.names(), question, trail, withoutChoices("origin", arguments)));
  warnOfDoubts(trail.doubts);
  return trail.entries.front().hop.kind == query::HopKind::Unwritten ? kNegativeAnswer : 0;
}

int runCrash(Arguments &arguments) {
  LocatingOptions options;
  query::TrailOptions following;
  query::CrashChoice choice;
  addReadingOptions(arguments, options.reading);
  addIndexOption(arguments, options);
  addTrailOptions(arguments, following);
  addSourceOptions(arguments, options.sources);
  arguments.number("--thread", "The crash of this thread", 1, UINT32_MAX, [&](uint64_t id) { choice.thread = id; });
  arguments.number("--pid", "The crash of this process", 1, UINT32_MAX, [&](uint64_t pid) { choice.pid = pid; });
  arguments.number("--stream", "The crash that ended this stream, if a thread had several", 1, UINT32_MAX,
                   [&](uint64_t id) { choice.stream = id; });
  arguments.parse();

  Inquiry inquiry(options);
  const Trace &trace = inquiry.trace();
  const query::CrashedStreams streams = query::crashedStreams(trace, choice);
  if (!streams.chosen) {
    print(options.reading.json ? output::crashJson(trace, nullptr, {})
          : streams.others.empty()
              ? output::noCrashText(trace)
              : "That one did not crash, but another did; leave out --thread, --pid and --stream.\n");
    return kNegativeAnswer;
  }
  const query::Crash crash = [&] {
    Progress progress("ticks replayed");
    query::BackwardSlicer slicer(trace, inquiry.memory(), [&](uint64_t ticks) { progress.advance(ticks); });
    return query::explainCrash(slicer, inquiry.names(), *streams.chosen, following);
  }();
  print(options.reading.json
            ? output::crashJson(trace, &crash, streams.others)
            : output::crashText(inquiry.names(), crash, streams.others, withoutChoices("crash", arguments)));
  if (!options.reading.json)
    print(framesWithArguments(inquiry, *streams.chosen));
  warnOfDoubts(crash.doubts);
  return 0;
}

const Registration kOrigin({"origin", Group::Debugging, 4, "Follow a value back to what made it", runOrigin});
const Registration kCrash({"crash", Group::Debugging, 6, "Show the fatal access, and where its pointer came from",
                           runCrash});

} // namespace
} // namespace memreel::cli
