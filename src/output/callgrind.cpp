#include "output/callgrind.h"

#include "output/text.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::output {
namespace {

using query::CallGraph;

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

  void putCosts(std::string_view start, const query::Costs &costs) {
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

} // namespace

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

} // namespace memreel::output
