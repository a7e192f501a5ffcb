#include "output/origins.h"
#include "output/places.h"
#include "output/text.h"

#include <fmt/core.h>

namespace memreel::output {
namespace {

using query::Difference;
using query::DifferenceKind;
using query::RunAction;

constexpr size_t kMostOtherThreads = 10;

std::string subjectOf(const Difference &difference) {
  const std::string_view access = difference.isWrite ? "write" : "read";
  switch (difference.kind) {
  case DifferenceKind::Branch:
    return "the way that a branch takes";
  case DifferenceKind::Call:
    return "the code that a call leads to";
  case DifferenceKind::Entry:
    return "the functions that untraced code calls";
  case DifferenceKind::End:
    return "where a thread ends";
  case DifferenceKind::Thread:
    return "whether a thread exists";
  case DifferenceKind::Address:
    return fmt::format("the address of a {}", access);
  case DifferenceKind::Size:
    return fmt::format("the length of a {}", access);
  default:
    return fmt::format("the value of a {}", access);
  }
}

std::string actionPhrase(const Difference &difference, const RunAction &action) {
  if (!action.place)
    return action.next ? "goes on in " + describe(*action.next) : "goes no further";
  const std::string_view verb = difference.isWrite ? "writes" : "reads";
  const names::Place &place = *action.place;
  if (difference.kind == DifferenceKind::Value)
    return fmt::format("{} {} = {}", verb, placeName(place), actionValue(action));
  if (difference.kind == DifferenceKind::Size)
    return fmt::format("{} {} at {}", verb, counted(place.size, "byte"),
                       place.name.empty() ? fmt::format("{:#x}", place.address) : placeName(place));
  return fmt::format("{} {}", verb, placeName(place));
}

std::string actionLines(const ComparedRuns &runs, const Difference &difference) {
  const std::array paths{printable(runs.paths[0]) + ':', printable(runs.paths[1]) + ':'};
  std::string text;
  for (size_t run = 0; run < 2; ++run) {
    const RunAction &action = difference.runs[run];
    text += fmt::format("  {:{}} ", paths[run], std::max(paths[0].size(), paths[1].size()));
    text += action.position ? fmt::format("{} thread {} {}\n", action.position->toString(), action.thread,
                                          actionPhrase(difference, action))
                            : "has no such thread\n";
  }
  return text;
}

std::string whereLines(const ComparedRuns &runs, const Difference &difference) {
  return locationLines(*runs.names[difference.runs[0].position ? 0 : 1], difference.location, difference.stack);
}

std::string firstDifferenceText(const ComparedRuns &runs, const query::Comparison &comparison) {
  if (comparison.differences.empty())
    return fmt::format("{} in path, address or value, over {}.\n",
                       comparison.isAllClear() ? "The runs do not differ" : "It is not known whether the runs differ",
                       counted(comparison.accesses, "access", "accesses"));
  const Difference &first = comparison.differences.front();
  std::string text = fmt::format("The runs first differ in {}\n{}{}", subjectOf(first), whereLines(runs, first),
                                 actionLines(runs, first));
  if (first.kind == DifferenceKind::Value) {
    const RunAction &action = first.runs[0];
    const names::Place &place = *action.place;
    std::vector<std::string> command{"memreel",     "origin",
                                     runs.paths[0], fmt::format("{:#x}:{}", place.address, place.size),
                                     "--at",        action.position->toString()};
    text += fmt::format("To see where it came from: {}\n", commandLine(command));
  }
  const auto others = std::span(comparison.differences).subspan(1);
  if (!others.empty())
    text += "\nOther threads first differ in:\n";
  for (const Difference &other : others.first(std::min(others.size(), kMostOtherThreads)))
    text += fmt::format("  thread {}: {}{}\n", other.runs[other.runs[0].position ? 0 : 1].thread, subjectOf(other),
                        other.location ? ", in " + describe(*other.location) : "");
  if (others.size() > kMostOtherThreads)
    text += fmt::format("  ... and {} more, which --json lists\n", grouped(others.size() - kMostOtherThreads));
  return text;
}

std::string dependenceText(const ComparedRuns &runs, const query::Comparison &comparison) {
  const std::string compared = fmt::format("{} and {}", counted(comparison.accesses, "access", "accesses"),
                                           counted(comparison.branches, "branch", "branches"));
  std::string text;
  for (const Difference &line : comparison.undecided)
    text += fmt::format("The runs may differ {} in {}\n{}{}\n", counted(line.count, "time"), subjectOf(line),
                        whereLines(runs, line), actionLines(runs, line));
  if (comparison.isAllClear())
    return fmt::format("No branch or address differs between the runs, over {}.\n", compared);
  if (comparison.differences.empty())
    return text + fmt::format("It is not known whether a branch or address differs, over {}.\n", compared);
  for (const Difference &difference : comparison.differences)
    text += fmt::format("The runs differ {} in {}\n{}{}\n", counted(difference.count, "time"), subjectOf(difference),
                        whereLines(runs, difference), actionLines(runs, difference));
  text += fmt::format("Found {}, over {}.\n", counted(comparison.differences.size(), "dependence"), compared);
  return text;
}

/// What the comparison did not cover.
std::string limitsText(const ComparedRuns &runs, const query::Comparison &comparison) {
  std::string text;
  for (const std::string &doubt : comparison.doubts)
    text += fmt::format("This may not be the whole answer: {}.\n", printable(doubt));
  if ((comparison.apart[0] != 0 || comparison.apart[1] != 0) &&
      (runs.options.onlyAddresses || comparison.differences.empty()))
    text += fmt::format("Code that only one run reached was not compared: {} and {} ticks.\n",
                        grouped(comparison.apart[0]), grouped(comparison.apart[1]));
  if (comparison.assumed != 0 && comparison.differences.empty())
    text += fmt::format(
        fmt::runtime(runs.options.onlyAddresses
                         ? "The addresses of {} to the command line and the environment were not compared.\n"
                         : "The addresses of {} to memory without a name were compared only within their pages.\n"),
        counted(comparison.assumed, "access", "accesses"));
  if (comparison.threadsLeftOut != 0)
    text +=
        fmt::format("{} that never came to {} {} not compared.\n", counted(comparison.threadsLeftOut, "earlier thread"),
                    printable(runs.options.start.value_or("")), comparison.threadsLeftOut == 1 ? "was" : "were");
  for (size_t i = 0; i < comparison.skipped.size(); ++i)
    text += fmt::format("--skip {} hid {}.\n", printable(runs.options.skips[i]),
                        comparison.skipped[i] == 0 ? "nothing" : counted(comparison.skipped[i], "difference"));
  return text;
}

} // namespace

std::string actionValue(const RunAction &action) {
  const std::string value = valueText(*action.place, action.value);
  return action.pointee.empty() ? value : fmt::format("{} (&{})", value, printable(action.pointee));
}

std::string diffText(const ComparedRuns &runs, const query::Comparison &comparison) {
  return (runs.options.onlyAddresses ? dependenceText : firstDifferenceText)(runs, comparison) +
         limitsText(runs, comparison);
}

} // namespace memreel::output
