// The commands that move, select, or set breakpoints.
#include "cli/console.h"
#include "cli/debug/prompt.h"
#include "debugger/values/value_text.h"
#include "output/text.h"
#include "support/numbers.h"
#include "support/text.h"

#include <fmt/core.h>

namespace memreel::cli {
namespace {

using namespace debugger;
using Reason = Arrival::Reason;

/// Cuts " if COND" off the end, and returns COND.
std::string_view takeCondition(std::string_view &text) {
  const std::string padded = " " + std::string(text);
  const size_t at = std::min(padded.find(" if "), padded.find(" if("));
  if (at == std::string::npos)
    return {};
  return support::trim(std::exchange(text, support::trim(text.substr(0, at))).substr(at + 2));
}

} // namespace

void Prompt::begin(std::optional<Position> at) { show(at ? session_.goTo(*at) : Arrival{Reason::Start}, true); }

void Prompt::show(const Arrival &arrival, bool showsFrame) {
  const Context context = session_.context();
  const bool isAtBreakpoint = arrival.hit && !arrival.watch;
  print(arrivalText(session_, arrival));
  if (showsFrame || arrival.reason != Reason::Step) {
    const bool namesThread = isAtBreakpoint && trace_.debuggee().trace.streams().size() > 1;
    print(fmt::format("{}{}{}\n", namesThread ? fmt::format("Thread {} hit ", context.stream().thread) : "",
                      isAtBreakpoint ? fmt::format("Breakpoint {}, ", arrival.hit->breakpoint) : "",
                      frameText(context)));
  }
  printSourceLine(*context.frame().location);
  if (arrival.returned)
    print(fmt::format("Value returned is ${} = {}\n", ++valueCount_,
                      output::printable(textOf(context, *arrival.returned))));
  showDisplays();
}

void Prompt::move(Text count, const std::function<Arrival()> &once) {
  const auto identity = [this] {
    const Frame &frame = session_.frames().front();
    return std::tuple(frame.depth, frame.function, frame.location->inlinedAt);
  };
  const auto before = identity();
  Arrival arrival;
  for (uint64_t left = numberIn(count, 1); left > 0; --left) {
    arrival = once();
    if (arrival.reason > Reason::Breakpoint || (arrival.hit && arrival.hit->isUndecided))
      break;
    trace_.debuggee().execution.poll();
  }
  show(arrival, identity() != before);
}

void Prompt::finish(Direction direction) { show(session_.finish(direction), true); }

void Prompt::goTo(Text where) {
  show(where == "start" ? session_.goToStart()
       : where == "end" ? session_.goToEnd()
                        : session_.goTo(trace_.debuggee().names.timeline().resolve(std::string(where), "goto")),
       true);
}

void Prompt::advance(Text where) {
  Breakpoints &breakpoints = session_.breakpoints();
  const uint32_t number = breakpoints.add({.place = placeOf(where)});
  Arrival arrival;
  try {
    arrival = session_.resume(Direction::Forward);
  } catch (...) {
    breakpoints.remove(number);
    throw;
  }
  breakpoints.remove(number);
  show(arrival.hit && arrival.hit->breakpoint == number ? Arrival() : arrival, true);
}

void Prompt::showSelectedFrame() {
  print(fmt::format("#{:<2} {}\n", session_.selectedFrame(), frameText(session_.context())));
  printSourceLine(*session_.context().frame().location);
}

void Prompt::selectFrame(Text number) {
  session_.selectFrame(numberIn(number, session_.selectedFrame()));
  showSelectedFrame();
}

void Prompt::moveFrame(Text count, int step) {
  const auto selected = static_cast<int64_t>(session_.selectedFrame());
  const int64_t wanted = std::clamp<int64_t>(selected + step * static_cast<int64_t>(numberIn(count, 1)), 0,
                                             std::ssize(session_.frames()) - 1);
  if (wanted == selected)
    throw Error(step > 0 ? "this is the outermost frame" : "this is the innermost frame");
  session_.selectFrame(wanted);
  showSelectedFrame();
}

void Prompt::selectThread(Text number) {
  session_.selectThread(numberIn(number, session_.context().stream().thread));
  print(fmt::format("Thread {}\n", session_.context().stream().thread));
  showSelectedFrame();
}

CodePlace Prompt::placeOf(Text where) {
  const SourceLocation &here = *session_.context().frame().location;
  DebugSymbols &symbols = trace_.debuggee().symbols;
  if (!where.empty() && !support::parseNumber(where))
    return {symbols, std::string(where)};
  return {symbols, [&](const SourceLocation &location) { return location.file == here.file; },
          static_cast<uint32_t>(numberIn(where, here.line)), std::string(here.file)};
}

void Prompt::addBreakpoint(Text text, bool isTemporary) {
  const Text condition = takeCondition(text);
  Breakpoint breakpoint{.place = placeOf(text), .isTemporary = isTemporary};
  const CodePlace &place = *breakpoint.place;
  if (!condition.empty())
    breakpoint.condition.emplace(std::string(condition), trace_.debuggee().symbols, place.anyFunction());
  const std::string description =
      output::printable(output::describe(place.location())) + (place.functions().empty() ? ", which never ran" : "");
  print(fmt::format("Breakpoint {} at {}\n", session_.breakpoints().add(std::move(breakpoint)), description));
}

void Prompt::addWatch(Text text, Watch::Trigger trigger) {
  const Text condition = takeCondition(text);
  if (text.starts_with("-l ") || text.starts_with("-location "))
    takeWord(text);
  const Context context = session_.context();
  Breakpoint breakpoint{.watch = watchOf(std::string(text), parse(text).evaluate(context), context)};
  breakpoint.watch->trigger = trigger;
  if (!condition.empty())
    breakpoint.condition = parse(condition);
  print(fmt::format("Watchpoint {}: {}\n", session_.breakpoints().add(std::move(breakpoint)), output::printable(text)));
}

void Prompt::setCondition(Text text) {
  Breakpoint &breakpoint = session_.breakpoints().edit(numberIn(takeWord(text), 0));
  breakpoint.condition = text.empty() ? std::nullopt : std::optional(parse(text));
}

void Prompt::forEachBreakpoint(Text numbers, const std::function<void(uint32_t)> &act) {
  std::vector<uint32_t> chosen;
  for (const auto &[number, breakpoint] : session_.breakpoints().all())
    if (numbers.empty())
      chosen.push_back(number);
  while (!numbers.empty())
    chosen.push_back(numberIn(takeWord(numbers), 0));
  std::ranges::for_each(chosen, act);
}

} // namespace memreel::cli
