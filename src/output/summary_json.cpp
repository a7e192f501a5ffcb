#include "output/json.h"
#include "output/summary.h"

#include <fmt/core.h>

namespace memreel::output {
namespace {

const char *endingName(Ending ending) {
  constexpr std::array kNames = {"settled", "abrupt", "fault", "derailed", "missing"};
  return kNames.at(static_cast<size_t>(ending));
}

Json describeThread(const query::ThreadTotals &thread) {
  const Stream &last = *thread.ending;
  Json json;
  json["thread"] = thread.own->thread;
  json["tid"] = thread.own->systemThreadId;
  json["accesses"] = thread.accesses;
  json["ending"] = endingName(last.ending);
  json["signal"] = last.signal != 0 ? Json(last.signal) : Json();
  json["fault_addr"] = last.faultAddress ? Json(fmt::format("{:#x}", *last.faultAddress)) : Json();
  return json;
}

Json describeProcess(const Process &process, const query::Census &census) {
  Json json;
  json["id"] = process.id;
  json["pid"] = process.pid;
  json["forked_from"] = process.forkedFrom != 0 ? Json(process.forkedFrom) : Json();
  json["architecture"] = process.architecture;
  json["arguments"] = process.arguments;
  Json &threads = json["threads"] = Json::array();
  if (auto found = census.threads.find(process.id); found != census.threads.end())
    for (const auto &[id, thread] : found->second)
      threads.push_back(describeThread(thread));
  return json;
}

Json describeHeap(const query::HeapTotals &heap) {
  return {{"allocations", heap.allocations},  {"allocated_bytes", heap.allocatedBytes},
          {"releases", heap.releases},        {"mappings", heap.mappings},
          {"mapped_bytes", heap.mappedBytes}, {"pool_allocations", heap.poolAllocations}};
}

Json counts(const Trace &trace, const query::Census &census) {
  return {{"complete", census.complete},     {"accesses", census.accesses()},   {"reads", census.total.reads},
          {"writes", census.total.writes},   {"library", census.total.library}, {"uncertain", census.total.uncertain},
          {"threads", census.threadCount()}, {"epochs", trace.epochs().size()}, {"gaps", trace.gaps()},
          {"failures", census.failures}};
}

} // namespace

std::string infoJson(const Trace &trace, const query::Census &census) {
  const Recording &recording = trace.recording();
  Json json = counts(trace, census);
  json["command"] = recording.command;
  json["exit_status"] = orNull(recording.exitStatus);
  json["started_paused"] = recording.startedPaused;
  json["may_lack_programs"] = mayLackPrograms(trace);
  json["only_end"] = recording.onlyEnd;
  json["format_version"] = recording.formatVersion;
  json["file_bytes"] = recording.fileBytes;
  json["heap"] = describeHeap(census.heap);
  Json &processes = json["processes"] = Json::array();
  for (const Process &process : trace.processes())
    processes.push_back(describeProcess(process, census));
  Json &marks = json["marks"] = Json::array();
  for (const Mark &mark : trace.marks())
    marks.push_back({{"name", mark.name}, {"pos", mark.position.toString()}});
  Json &untraced = json["untraced"] = Json::array();
  for (const UntracedCode &code : trace.untracedCode())
    untraced.push_back({{"reason", code.reason},
                        {"function", code.location->function},
                        {"file", code.location->file},
                        {"line", code.location->line}});
  return toText(json);
}

std::string verdictJson(const Trace &trace, const query::Census &census) {
  Json json = {{"ok", census.sound},
               {"failed_epochs", census.failedEpochs},
               {"checkpoints", census.total.checkpoints},
               {"unchecked", census.total.unchecked}};
  json.update(counts(trace, census));
  return toText(json);
}

} // namespace memreel::output
