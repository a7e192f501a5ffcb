#include "output/origins.h"
#include "output/places.h"
#include "output/text.h"

#include <cstring>
#include <fmt/core.h>

namespace memreel::output {
namespace {

using query::Crash;
using query::CrashCause;
using query::FaultKind;

constexpr int kSignalStatus = 128;

std::string untracedPhrase(const Crash &crash, const std::string &at) {
  const std::string callee = crash.callee.empty() ? "untraced code" : printable(crash.callee);
  switch (crash.cause) {
  case CrashCause::Assertion:
    return "a failed assertion";
  case CrashCause::Abort:
    return crash.callee.empty() ? "a call that ends the program" : "a call of " + callee;
  case CrashCause::Exception:
    return crash.thrown ? "an exception that could not go on" : "an exception that nothing caught";
  case CrashCause::InvalidFree:
    return fmt::format("in {}, which was given {}, where no heap block starts", callee,
                       crash.place->name.empty() ? fmt::format("{:#x}", crash.place->address)
                                                 : '&' + placeName(*crash.place));
  case CrashCause::BrokenHeap:
    return fmt::format("in {}{}, after a write had broken the heap", callee, at);
  case CrashCause::SmashedStack:
    return "after a write had smashed the stack";
  default:
    return "in " + callee + at;
  }
}

std::string faultPhrase(const Crash &crash) {
  const std::optional<uint64_t> address = crash.stream->faultAddress;
  const std::string at = address ? fmt::format(", at address {:#x}", *address) : "";
  switch (crash.kind) {
  case FaultKind::Read:
  case FaultKind::Write:
    return fmt::format("a {} of {} at {:#x}{}", crash.kind == FaultKind::Read ? "read" : "write",
                       counted(crash.place->size, "byte"), crash.place->address,
                       crash.place->name.empty() ? "" : fmt::format(" ({})", placeName(*crash.place)));
  case FaultKind::Call:
    return "a call of an address that holds no code";
  case FaultKind::Return:
    return "a return to an address that holds no code";
  case FaultKind::Division:
    return "a division by zero, or of the most negative number by -1";
  case FaultKind::Untraced:
    return untracedPhrase(crash, at);
  case FaultKind::Trap:
    return "a trap at or just after this line: a failed check, or the end of a function that lacks a `return`";
  case FaultKind::StackOverflow:
    return fmt::format("a stack overflow, {} deep", counted(crash.stack.frames.size(), "call"));
  default:
    return fmt::format("no traced access is to blame{}; the thread had come about this far", at);
  }
}

std::string trailHeading(const Crash &crash) {
  if (crash.trail->entries.front().hop.kind == query::HopKind::Call)
    return "The trace does not show what went wrong in there. These pointers were passed:";
  if (crash.trail->entries.front().hop.kind == query::HopKind::Branch)
    return "This branch decided it, and the values that it tested came from:";
  if (crash.kind == FaultKind::Untraced)
    return fmt::format("{} is the likely cause. It came from:",
                       crash.argument ? fmt::format("Argument {}", *crash.argument) : "An argument");
  return crash.kind == FaultKind::Division ? "The divisor came from:" : "The pointer came from:";
}

std::string endingOf(const Recording &recording) {
  if (!recording.exitStatus)
    return "the trace does not say how the command ended";
  const int status = *recording.exitStatus;
  const std::string signal = status > kSignalStatus && sigabbrev_np(status - kSignalStatus)
                                 ? fmt::format(", as after {}", signalName(status - kSignalStatus))
                                 : "";
  return fmt::format("the command ended with status {}{}", status, signal);
}

} // namespace

std::string signalName(uint32_t signal) {
  const char *name = sigabbrev_np(static_cast<int>(signal));
  return name ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

std::string noCrashText(const Trace &trace) {
  return fmt::format("No traced thread crashed; {}.\n"
                     "If it crashes without memreel, note that recording changes the layout of stack frames. A bug "
                     "that depends on it may show at another -O level.\n",
                     endingOf(trace.recording()));
}

std::string crashText(const names::Names &names, const Crash &crash, std::span<const Stream *const> others,
                      const std::vector<std::string> &command) {
  const Trace &trace = names.trace();
  const Stream &stream = *crash.stream;
  const std::string process = trace.processes().size() > 1 ? fmt::format(" of process {}", stream.pid) : "";
  std::string text = fmt::format("{} in thread {}{}", signalName(stream.signal), stream.thread, process);
  if (crash.location)
    text += fmt::format(" at {}: {}\n{}", crash.position.toString(), faultPhrase(crash),
                        locationLines(names, crash.location, crash.stack));
  else
    text += crash.kind == FaultKind::Untraced ? ", in untraced code, with no traced call under way\n"
                                              : ", of whose last steps the trace holds nothing\n";
  if (crash.thrown)
    text += fmt::format("It was thrown at {}\n{}", crash.thrown->position.toString(),
                        locationLines(names, crash.thrown->location, crash.thrown->stack));
  if (crash.trail)
    text += fmt::format("\n{}\n{}", trailHeading(crash), trailLines(names, *crash.trail, command));
  text += misuseLines(names, crash.misuses);
  text += uncheckedLines(crash.unchecked);

  constexpr size_t kMostOthers = 5;
  if (!others.empty())
    text += '\n';
  for (const Stream *other : others.first(std::min(others.size(), kMostOthers)))
    text += fmt::format("{} also stopped thread {} of process {}; see that with --stream {}\n",
                        signalName(other->signal), other->thread, other->pid, other->id);
  if (others.size() > kMostOthers)
    text += fmt::format("... and {} more, which --json lists\n", grouped(others.size() - kMostOthers));
  if (trace.recording().exitStatus != kSignalStatus + static_cast<int>(stream.signal))
    text += fmt::format("\nNote that {}.\n", endingOf(trace.recording()));
  return text;
}

} // namespace memreel::output
