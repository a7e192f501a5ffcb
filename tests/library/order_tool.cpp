// order-tool TRACE < EXPECTATIONS
//
// Checks lines of programs/ordering.h against the trace, both by one pass with vector clocks and by asking about each
// pair of writes. Prints what differs, and then how many variables it has checked.
#include "scan/thread_order.h"
#include "scan/walker.h"

#include <iostream>
#include <set>

namespace memreel::test {
namespace {

using scan::Instant;
using scan::Order;

const char *nameOf(Order order) {
  return order == Order::Ordered ? "ordered" : order == Order::PerhapsOrdered ? "perhaps" : "unordered";
}

struct Variable {
  std::string name;
  std::string expected;
  std::set<std::string> found;
  std::optional<Instant> lastWrite;
  scan::ThreadTime lastTime;
};

/// An event, or else a write.
struct Step {
  Instant instant;
  std::optional<scan::SyncEvent> event;
  Variable *written = nullptr;
  size_t number = 0; // keeps the order of those at one tick
};

std::vector<Step> stepsOf(const Trace &trace, std::map<uint64_t, Variable> &variables) {
  std::vector<Step> steps;
  const scan::Replayer forEvents(trace, scan::synchronisationSieve());
  const scan::Replayer forWrites(trace);
  for (size_t epoch = 0; epoch < trace.epochs().size(); ++epoch) {
    for (const auto &[stamp, tick, event] : scan::readSyncLog(forEvents, epoch).entries)
      steps.push_back({{stamp, trace.epochs()[epoch].stream, tick}, event});
    scan::Walker walker(forWrites, epoch);
    for (scan::Event event; (event = walker.advance()) != scan::Event::End;)
      if (event == scan::Event::Tick && walker.takeTick().kind == SiteKind::Write)
        if (const auto variable = variables.find(walker.access().address); variable != variables.end())
          steps.push_back({walker.instant(), std::nullopt, &variable->second});
  }
  for (size_t i = 0; i < steps.size(); ++i)
    steps[i].number = i;
  std::ranges::sort(steps, [](const Step &left, const Step &right) {
    return left.instant < right.instant || (!(right.instant < left.instant) && left.number < right.number);
  });
  return steps;
}

void check(const Trace &trace) {
  std::map<uint64_t, Variable> variables;
  Variable read;
  for (uint64_t address = 0; std::cin >> read.name >> address >> read.expected;)
    variables[address] = read;

  const scan::Timeline timeline(trace);
  scan::ThreadOrder pairs(timeline);
  scan::HappensBefore clocks(trace);
  for (const auto &[instant, event, variable, number] : stepsOf(trace, variables)) {
    const Stream &stream = trace.contents().stream(instant.stream);
    if (event) {
      clocks.see(stream, *event);
      continue;
    }
    if (variable->lastWrite && variable->lastTime.thread != stream.thread) {
      variable->found.insert(nameOf(clocks.clockOf(stream).follows(variable->lastTime)));
      variable->found.insert(nameOf(pairs.between(*variable->lastWrite, instant)));
    }
    variable->lastWrite = instant;
    variable->lastTime = clocks.timeOf(stream);
  }
  for (const auto &[address, variable] : variables) {
    if (variable.found == std::set{variable.expected})
      continue;
    std::cout << variable.name << " is not " << variable.expected << " but:";
    for (const std::string &order : variable.found)
      std::cout << ' ' << order;
    std::cout << '\n';
  }
  std::cout << variables.size() << '\n';
}

} // namespace
} // namespace memreel::test

int main(int, char **argv) { memreel::test::check(memreel::Trace(argv[1])); }
