// The profile format of Valgrind's Callgrind, which callgrind_annotate and KCachegrind read.
#include "export/call_graph.h"
#include "export/source.h"
#include "output/text.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::exporting {
namespace {

using output::commandLine;
using output::printable;

struct CallgrindEvent {
  std::string_view name;
  std::string_view description;
};

// Where Callgrind has the same event, the name is Callgrind's.
constexpr std::array<CallgrindEvent, 4> kAccessEvents = {
    {{"Dr", "Reads"}, {"Dw", "Writes"}, {"BytesRead", "Bytes read"}, {"BytesWritten", "Bytes written"}}};
constexpr std::array<CallgrindEvent, 3> kMemoryEvents = {
    {{"DLmr", "Last-level read misses"}, {"DLmw", "Last-level write misses"}, {"WriteBacks", "Lines written back"}}};

void countAccess(Costs &costs, const Transfer &transfer) {
  ++costs[transfer.isWrite];
  costs[2 + transfer.isWrite] += transfer.size;
}

void countLine(Costs &costs, const Transfer &transfer) { ++costs[transfer.isWrite ? 2 : transfer.access->isWrite()]; }

/// Gives "(7) name" the first time and "(7)" after that, so that no name can be taken for such a number.
class NumberedNames {
public:
  std::string operator()(std::string_view name) {
    const auto [entry, isNew] = numbers_.try_emplace(name, numbers_.size() + 1);
    const bool isBlank = name.find_first_not_of(' ') == std::string_view::npos;
    return isNew ? fmt::format("({}) {}", entry->second, isBlank ? "???" : printable(name))
                 : fmt::format("({})", entry->second);
  }

private:
  std::map<std::string_view, size_t> numbers_;
};

class Writer {
public:
  Writer(const CallGraph &graph, size_t eventCount, std::string &text)
      : graph_(graph), eventCount_(eventCount), text_(text) {}

  void putFunction(const CallGraph::Function &function, const CallGraph::Body &body) {
    text_ += fmt::format("\nfl={}\nfn={}\n", files_(function.file), functions_(function.name));
    std::string_view file = function.file;
    for (const auto &[at, line] : body.lines) {
      if (at.first != file) {
        file = at.first;
        text_ += fmt::format("{}={}\n", file == function.file ? "fe" : "fi", files_(file));
      }
      putCosts(std::to_string(at.second), line.own); // even of nothing, or callgrind_annotate hides the line's calls
      for (const auto &[callee, call] : line.calls) {
        if (callee.file != file)
          text_ += fmt::format("cfi={}\n", files_(callee.file));
        // Readers take the cost after a count of zero for the caller's own.
        text_ += fmt::format("cfn={}\ncalls={} {}\n", functions_(callee.name), std::max<uint64_t>(call.count, 1),
                             graph_.functions.at(callee).firstLine);
        putCosts(std::to_string(at.second), call.inclusive);
      }
    }
  }

  void putCosts(std::string_view start, const Costs &costs) {
    text_ += start;
    for (size_t i = 0; i < eventCount_; ++i)
      text_ += fmt::format(" {}", costs[i]);
    text_ += '\n';
  }

private:
  const CallGraph &graph_;
  size_t eventCount_;
  std::string &text_;
  NumberedNames files_;
  NumberedNames functions_;
};

/// `events` say what the first of the graph's costs count. Each of `notes` is "TOPIC: TEXT".
std::string callgrindProfile(const CallGraph &graph, std::span<const CallgrindEvent> events,
                             const std::vector<std::string> &command, const std::vector<std::string> &notes) {
  std::string text = "# callgrind format\nversion: 1\ncreator: memreel\n";
  if (!command.empty())
    text += fmt::format("cmd: {}\n", printable(commandLine(command)));
  for (const std::string &note : notes)
    text += fmt::format("desc: {}\n", printable(note));
  text += "positions: line\n";
  std::string names;
  for (const CallgrindEvent &event : events) {
    text += fmt::format("event: {} : {}\n", event.name, event.description);
    names += fmt::format(" {}", event.name);
  }
  text += fmt::format("events:{}\n", names);

  Writer writer(graph, events.size(), text);
  writer.putCosts("summary:", graph.total);
  for (const auto &[function, body] : graph.functions)
    if (!body.lines.empty())
      writer.putFunction(function, body);
  writer.putCosts("\ntotals:", graph.total);
  return text;
}

void tallyPart(Source::Part &part, bool afterCache, CallTally &tally) {
  const scan::Reader *current = nullptr;
  const auto prepare = [&](scan::Reader &reader) {
    current = &reader;
    reader.onCall([&](const CallPath &path, const SourceLocation &reached) {
      if (part.isChosen(reader.running()->stream()))
        tally.countCall(path, reached);
    });
  };
  part.read(prepare, [&](const Transfer &transfer) {
    Costs &costs = tally.costsAt(current->callPath(), *transfer.access->site->location);
    if (afterCache)
      countLine(costs, transfer);
    else
      countAccess(costs, transfer);
  });
}

std::vector<std::string> notesOn(const Job &job) {
  const Request &request = job.request;
  std::vector<std::string> notes;
  if (request.cache)
    notes.push_back("Cache: " + cacheOptionsOf(*request.cache));
  if (!request.shard.isWhole())
    notes.push_back(fmt::format("Shard: {} of {}", request.shard.number, request.shard.count));
  if (!request.filters.selectsAll())
    notes.emplace_back("Filtered: only some accesses are counted");
  if (!job.isComplete())
    notes.emplace_back("Incomplete: the trace lacks part of the run");
  return notes;
}

void writeCallgrind(Job &job) {
  const bool afterCache = job.request.cache.has_value();
  Source source(job, {.calls = true});
  std::vector<CallTally> tallies(source.workers());
  source.forEachPart([&](Source::Part &part) { tallyPart(part, afterCache, tallies[part.worker()]); });
  for (const CallTally &tally : std::span(tallies).subspan(1))
    tallies.front().add(tally);
  const auto events = afterCache ? std::span<const CallgrindEvent>(kMemoryEvents) : kAccessEvents;
  job.destination->write(callgrindProfile(tallies.front().graph(job.request.filters.selectsAll()), events,
                                          job.trace.recording().command, notesOn(job)));
}

} // namespace

extern const Format kCallgrind{.name = "callgrind", .write = writeCallgrind, .isProfile = true};

} // namespace memreel::exporting
