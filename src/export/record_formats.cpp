#include "export/record_formats.h"

#include "support/ordered_queue.h"

namespace memreel::exporting {
namespace {

constexpr size_t kMostWaitingBytes = 64 << 20;

} // namespace

void writeParts(Job &job, const std::function<void(Source::Part &, const HandOver &)> &writePart) {
  const bool hasCycles = job.request.format->hasCycles;
  Source source(job, {.order = hasCycles ? Source::Order::OnePart : Source::Order::Interleaved,
                      .instructions = hasCycles || job.request.format->countsInstructions});
  if (source.separatesThreads())
    job.listener.warn(
        "a shard holds whole epochs, so its threads are not interleaved as they ran; leave out --shard for that");

  support::OrderedQueue<output::Block> queue(kMostWaitingBytes / (2 * kBlockBytes),
                                             [&](output::Block &block) { job.destination->write(block.text()); });
  queue.run(source.partCount(), source.workers(), [&](size_t index, unsigned worker) {
    source.withPart(index, worker, [&](Source::Part &part) {
      writePart(part, [&](output::Block &block) {
        queue.add(index, block);
        block.clear();
      });
    });
  });
  source.finish();
  if (source.hasSeveralProcesses() && !job.request.format->tellsProcessesApart)
    job.listener.warn("this format cannot tell the addresses of different processes apart; choose one with --pid");
}

} // namespace memreel::exporting
