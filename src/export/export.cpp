#include "export/job.h"
#include "export/thread_files.h"
#include "output/text.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>

namespace memreel::exporting {

extern const Format kDin, kLackey, kRamulator2, kRamulator2O3, kDramsim3, kChampSim, kGem5, kDrmemtrace, kCallgrind,
    kDhat, kParquet;

std::span<const Format *const> allFormats() {
  static constexpr std::array kFormats = {&kDin,  &kLackey,     &kRamulator2, &kRamulator2O3, &kDramsim3, &kChampSim,
                                          &kGem5, &kDrmemtrace, &kCallgrind,  &kDhat,         &kParquet};
  return kFormats;
}

const Format *findFormat(std::string_view name) {
  const std::span<const Format *const> formats = allFormats();
  const auto found = std::ranges::find(formats, name, &Format::name);
  return found == formats.end() ? nullptr : *found;
}

void Job::noteFailures(const std::vector<std::string> &failures) {
  if (!failures.empty() && !request.skipDamaged)
    throw Error(failures.front() + ", or export what is intact with --skip-damaged");
  for (const std::string &failure : failures)
    listener.warn(failure);
  totals.failedEpochs += failures.size();
}

void Job::write() {
  if (!request.format->isFolder || !request.format->threadSuffix.empty())
    destination.emplace(request.output, listener.print);
  request.format->write(*this);
  if (destination)
    totals.bytes = destination->finish();
}

Totals write(const Trace &trace, const Request &request, const Listener &listener) {
  const Format &format = *request.format;
  Job job{trace, request, listener};
  if (needsThreadFiles(job))
    writeThreadFiles(job);
  else
    job.write();
  if (job.totals.uncertain != 0 && !format.marksUncertain)
    listener.warn(fmt::format("this format cannot mark the {} that may not have happened; `memreel dump` marks them",
                              output::counted(job.totals.uncertain, "access", "accesses")));
  return job.totals;
}

} // namespace memreel::exporting
