#include "export/job.h"
#include "output/text.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>

namespace memreel::exporting {

extern const Format kDin, kLackey, kRamulator2, kDramsim3, kCallgrind, kDhat, kParquet;

std::span<const Format *const> allFormats() {
  static constexpr std::array kFormats = {&kDin, &kLackey, &kRamulator2, &kDramsim3, &kCallgrind, &kDhat, &kParquet};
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

Totals write(const Trace &trace, const Request &request, const Listener &listener) {
  const Format &format = *request.format;
  Job job{trace, request, listener};
  if (!format.isFolder)
    job.destination.emplace(request.output, listener.print);
  format.write(job);
  if (job.destination)
    job.totals.bytes = job.destination->finish();
  if (job.totals.uncertain != 0 && !format.marksUncertain)
    listener.warn(fmt::format("this format cannot mark the {} that may not have happened; `memreel dump` marks them",
                              output::counted(job.totals.uncertain, "access", "accesses")));
  return job.totals;
}

} // namespace memreel::exporting
