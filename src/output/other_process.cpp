#include "output/other_process.h"

#include "output/json.h"

#include <fmt/core.h>

namespace memreel::output {

std::string otherProcessText(const Trace &trace, const query::Question &question) {
  if (!question.writeInOtherProcess)
    return {};
  const query::SavedAccess &write = *question.writeInOtherProcess;
  const names::Place &place = question.location.place;
  const query::Span part = query::spanOf(place).within(write.address, write.bytes.size());
  return fmt::format(
      "\nThis is about process {}. Process {}, which descends from it, wrote its own copy:\n"
      "    {} thread {} wrote {}{} in {}\n"
      "To ask about that one, add --pid {}\n",
      std::ranges::find(trace.processes(), place.process, &Process::id)->pid, write.stream->pid,
      write.position().toString(), write.stream->thread, partValue(place, part, {write.address, write.value()}),
      part.size == place.size ? "" : " to " + partName(place, part), siteText(write.asAccess()), write.stream->pid);
}

Json otherProcessJson(const query::Question &question) {
  return question.writeInOtherProcess ? accessJson(question.writeInOtherProcess->asAccess()) : Json();
}

} // namespace memreel::output
