#include "cli/debug/arrivals.h"

#include "debugger/values/value_text.h"
#include "output/origins.h"
#include "output/text.h"

#include <fmt/core.h>

namespace memreel::cli {
namespace {

using namespace debugger;
using Reason = Arrival::Reason;

std::string watchText(Session &session, const Watch &watch, uint32_t number) {
  const Context after = session.context();
  auto stack = std::make_shared<Stack>(*session.debuggee().execution.stackAt(after.moment()));
  stack->instant.tick = after.moment().tick;
  const std::string now = output::printable(textOf(after, watch.value));
  const std::string heading = fmt::format("Watchpoint {}: {}\n", number, output::printable(watch.expression));
  if (watch.trigger != Watch::Trigger::Change)
    return fmt::format("{}Value = {}\n", heading, now);
  return fmt::format("{}Old value = {}\nNew value = {}\n", heading,
                     output::printable(textOf(Context(session.debuggee(), stack), watch.value)), now);
}

std::string whyUndecided(Session &session, uint32_t number) {
  try {
    judge(session.breakpoints().all().at(number).condition.value(), session.context());
    return "it needs a value that the trace lacks";
  } catch (const Error &error) {
    return output::printable(error.what());
  }
}

} // namespace

std::string arrivalText(Session &session, const Arrival &arrival) {
  const Stream &stream = session.context().stream();
  const std::optional<int> status = session.debuggee().trace.recording().exitStatus;
  switch (arrival.reason) {
  case Reason::Step:
    return "";
  case Reason::Start:
    return "This is the start of the recording.\n";
  case Reason::End:
    return fmt::format("This is the end of the recording{}.\n",
                       status ? fmt::format("; the exit status was {}", *status) : "");
  case Reason::Crash:
    return fmt::format("Thread {} received {}. This is the end of the recording.\n", stream.thread,
                       output::signalName(stream.signal));
  case Reason::StartOfThread:
  case Reason::EndOfThread:
    return fmt::format("This is the {} of thread {} in the recording.\n",
                       arrival.reason == Reason::EndOfThread ? "end" : "start", stream.thread);
  case Reason::Breakpoint:
    break;
  }
  const Hit &hit = arrival.hit.value();
  std::string text = arrival.watch ? watchText(session, *arrival.watch, hit.breakpoint) : "";
  if (!hit.isUndecided)
    return text;
  return fmt::format("{}The condition of breakpoint {} cannot be tested here: {}.\n", text, hit.breakpoint,
                     whyUndecided(session, hit.breakpoint));
}

} // namespace memreel::cli
