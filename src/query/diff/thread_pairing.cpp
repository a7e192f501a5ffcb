#include "query/diff/thread_pairing.h"

#include "scan/walker.h"
#include "support/hash.h"

#include <algorithm>
#include <deque>
#include <set>

namespace memreel::query {
namespace {

constexpr unsigned kOpeningTicks = 256;

uint64_t mix(uint64_t hash, uint64_t word) { return (std::rotl(hash, 23) ^ word) * support::kHashMultiplier; }
uint64_t hashOf(std::string_view text) { return std::hash<std::string_view>()(text); }

/// How a stream begins, from the most telling to the least: with its small values, only its path, only its function.
using Opening = std::array<uint64_t, 4>;

Opening openingOf(const Trace &trace, uint32_t stream) {
  Opening opening{};
  const scan::Replayer replayer(trace);
  scan::Walker walker(replayer, trace.contents().epochsOf(stream).first(1));
  scan::Event event{};
  for (unsigned ticks = 0; ticks < kOpeningTicks && (event = walker.advance()) != scan::Event::End;) {
    if (event != scan::Event::Tick)
      continue;
    const Site &site = walker.takeTick();
    if (ticks++ == 0)
      opening[2] = hashOf(site.location->function);
    opening[1] = mix(opening[1], mix(hashOf(site.location->function), site.location->line));
    const uint64_t value = site.kind <= SiteKind::Write && site.size - 1 < 8 ? replay::numberIn(walker.access()) : 0;
    opening[0] = mix(opening[0], mix(opening[1], value <= UINT16_MAX ? value : 0));
  }
  return opening;
}

/// Threads get their numbers as they happen to start, so they are told apart by what they do first.
void pairWithin(std::array<const Trace *, 2> traces, std::array<std::vector<const Stream *>, 2> streams,
                std::vector<StreamPair> &pairs) {
  const size_t first = pairs.size();
  for (const Stream *stream : streams[0])
    pairs.push_back({stream, nullptr});
  std::array<std::vector<Opening>, 2> openings;
  for (size_t run = 0; run < 2; ++run)
    for (const Stream *stream : streams[run])
      openings[run].push_back(stream == streams[run].front() ? Opening{} : openingOf(*traces[run], stream->id));
  for (size_t level = 0; level < Opening().size(); ++level) {
    std::map<uint64_t, std::deque<size_t>> unpaired;
    for (size_t i = 0; i < streams[1].size(); ++i)
      if (streams[1][i])
        unpaired[openings[1][i][level]].push_back(i);
    for (size_t i = 0; i < streams[0].size(); ++i) {
      std::deque<size_t> &alike = unpaired[openings[0][i][level]];
      if (!pairs[first + i][1] && !alike.empty()) {
        std::swap(pairs[first + i][1], streams[1][alike.front()]);
        alike.pop_front();
      }
    }
  }
  for (const Stream *stream : streams[1])
    if (stream)
      pairs.push_back({nullptr, stream});
}

std::vector<std::vector<const Stream *>> streamsByProcess(const Trace &trace) {
  std::map<uint32_t, std::vector<const Stream *>> found;
  for (const Stream &stream : trace.streams())
    if (!trace.contents().epochsOf(stream.id).empty())
      found[stream.process].push_back(&stream);
  std::vector<std::vector<const Stream *>> lists;
  lists.reserve(found.size());
  for (auto &[process, streams] : found) {
    // The system numbers threads as they are created, which varies less than when they begin to run.
    std::ranges::sort(streams.begin() + 1, streams.end(), {},
                      [](const Stream *stream) { return std::pair(stream->systemThreadId, stream->id); });
    lists.push_back(std::move(streams));
  }
  return lists;
}

/// The functions that ran, by their names and files. Several may share those.
using Functions = std::map<std::pair<std::string_view, std::string_view>, std::vector<const replay::FunctionEntry *>>;

const format::Recipe &recipeOf(const Trace &trace, const replay::FunctionEntry &function) {
  return trace.contents().catalog().module(function.definition.module).function(function.definition.index).recipe;
}

template <class Filter>
Functions functionsOf(const Trace &trace, Filter takesProcess) {
  Functions functions;
  for (const auto &[id, entry] : trace.contents().index().functions) {
    if (!takesProcess(entry.definition.process))
      continue;
    const SourceLocation &location =
        trace.contents().catalog().module(entry.definition.module).location(recipeOf(trace, entry).location);
    functions[{location.function, location.file.substr(location.file.rfind('/') + 1)}].push_back(&entry);
  }
  return functions;
}

Functions allFunctionsOf(const Trace &trace) {
  return functionsOf(trace, [](uint32_t) { return true; });
}

Functions functionsOfLineage(const Trace &trace, uint32_t process) {
  std::set<uint32_t> lineage;
  for (; process != 0; process = std::ranges::lower_bound(trace.processes(), process, {}, &Process::id)->forkedFrom)
    lineage.insert(process);
  return functionsOf(trace, [&](uint32_t each) { return lineage.contains(each); });
}

/// Visits those that are the only ones of their name in both.
template <class Visit>
void forEachCommon(const Functions &one, const Functions &other, Visit visit) {
  for (const auto &[key, entries] : one)
    if (const auto found = other.find(key); found != other.end() && entries.size() == 1 && found->second.size() == 1)
      visit(*entries.front(), *found->second.front());
}

} // namespace

bool isSameLocation(const SourceLocation &one, const SourceLocation &other) {
  return one.line == other.line && one.column == other.column && one.function == other.function;
}

std::vector<StreamPair> pairStreams(const Trace &one, const Trace &other) {
  if (one.recording().onlyEnd || other.recording().onlyEnd)
    throw Error("a trace that kept only its end cannot be lined up with another; record both without --last");
  const Functions ours = allFunctionsOf(one);
  const Functions theirs = allFunctionsOf(other);
  const auto isShared = [&](const auto &entry) {
    const auto found = theirs.lower_bound({entry.first.first, {}});
    return found != theirs.end() && found->first.first == entry.first.first;
  };
  if (!ours.empty() && !theirs.empty() && std::ranges::none_of(ours, isShared))
    throw Error("the traces have no function in common; give two recordings of one program");

  std::array processes{streamsByProcess(one), streamsByProcess(other)};
  const size_t count = std::max(processes[0].size(), processes[1].size());
  processes[0].resize(count);
  processes[1].resize(count);
  std::vector<StreamPair> pairs;
  for (size_t i = 0; i < count; ++i)
    pairWithin({&one, &other}, {processes[0][i], processes[1][i]}, pairs);
  return pairs;
}

Difference lackOfThread(Runs runs, StreamPair streams) {
  const size_t run = streams[0] ? 0 : 1;
  const scan::Replayer replayer(runs[run]->trace());
  scan::Walker walker(replayer, runs[run]->trace().contents().epochsOf(streams[run]->id));
  scan::Event event = walker.advance();
  while (event != scan::Event::Tick && event != scan::Event::End)
    event = walker.advance();
  const Site *first = event == scan::Event::Tick ? &walker.takeTick() : nullptr;
  Difference difference{.kind = DifferenceKind::Thread};
  RunAction &action = difference.runs[run];
  action.position = walker.instant().position();
  action.pid = streams[run]->pid;
  action.thread = streams[run]->thread;
  difference.location = action.next = first ? first->location : nullptr;
  return difference;
}

bool areOneBuild(const Trace &one, const Trace &other) {
  const std::array functions{allFunctionsOf(one), allFunctionsOf(other)};
  bool same = functions[0].empty() || functions[1].empty() ||
              std::ranges::any_of(functions[0], [&](const auto &entry) { return functions[1].contains(entry.first); });
  forEachCommon(functions[0], functions[1], [&](const auto &ours, const auto &theirs) {
    same = same && std::ranges::equal(recipeOf(one, ours).instructions, recipeOf(other, theirs).instructions, {},
                                      &format::Instruction::opcode, &format::Instruction::opcode);
  });
  return same;
}

std::vector<std::array<uint64_t, 2>> pairLinkedConstants(Runs runs, std::array<uint32_t, 2> processes) {
  std::vector<std::array<uint64_t, 2>> pairs;
  forEachCommon(functionsOfLineage(runs[0]->trace(), processes[0]), functionsOfLineage(runs[1]->trace(), processes[1]),
                [&](const replay::FunctionEntry &ours, const replay::FunctionEntry &theirs) {
                  if (ours.constants.size() == theirs.constants.size())
                    for (size_t i = 0; i < ours.constants.size(); ++i)
                      pairs.push_back({ours.constants[i], theirs.constants[i]});
                });
  return pairs;
}

} // namespace memreel::query
