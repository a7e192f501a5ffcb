#include "export/formats.h"
#include "export/source.h"
#include "output/ordered_output.h"
#include "output/simulator_lines.h"

namespace memreel::cli {
namespace {

using output::OrderedOutput;

/// What one request to DRAM moves.
constexpr uint64_t kBurstBytes = 64;

/// An access becomes several lines if one cannot tell how large it is.
template <class Lines>
void appendInPieces(output::Block &block, output::MemoryRequest request) {
  for (uint64_t left = request.size; left != 0; left -= request.size, request.address += request.size) {
    if constexpr (Lines::kHasSize)
      request.size = std::min(left, Lines::kMaxSize);
    else
      request.size = std::min(left, kBurstBytes - request.address % kBurstBytes);
    Lines::append(block, request);
  }
}

template <class Lines>
void writePart(const ExportRequest &request, ExportSource::Part &part, OrderedOutput &out, size_t index) {
  constexpr bool kHasCycles = std::is_same_v<Lines, output::DramsimLines>;
  const auto prepare = [](Cursor &cursor) {
    if (kHasCycles)
      cursor.countInstructions();
  };
  output::Block block;
  part.read(prepare, [&](const Transfer &transfer) {
    const double cycle = kHasCycles ? static_cast<double>(transfer.clock) * request.cyclesPerInstruction : 0;
    const output::MemoryRequest line{transfer.address, transfer.size, static_cast<uint64_t>(cycle), transfer.isWrite};
    if (request.cache && !Lines::kHasSize)
      Lines::append(block, line);
    else
      appendInPieces<Lines>(block, line);
    if (block.size() >= OrderedOutput::kBlockBytes)
      out.add(index, block);
  });
  out.add(index, block);
  out.finish(index);
}

auto writerFor(ExportFormat format) {
  switch (format) {
  case ExportFormat::Din:
    return writePart<output::DinLines>;
  case ExportFormat::Lackey:
    return writePart<output::LackeyLines>;
  case ExportFormat::Ramulator2:
    return writePart<output::RamulatorLines>;
  default:
    return writePart<output::DramsimLines>;
  }
}

} // namespace

ExportTotals exportForSimulator(const Trace &trace, const ExportRequest &request, Destination &destination) {
  using Order = ExportSource::Order;
  ExportSource source(trace, request, request.format == ExportFormat::Dramsim3 ? Order::Serial : Order::Merged);
  if (source.partsThreads())
    warn("a shard holds whole epochs, so its threads are not interleaved as they ran; leave out --shard for that");

  const auto produce = [&](OrderedOutput &out) {
    source.forEachPart([&](size_t index, ExportSource::Part &part) {
      try {
        writerFor(request.format)(request, part, out, index);
      } catch (...) {
        out.abandon(std::current_exception());
        throw;
      }
    });
  };
  OrderedOutput::run(produce, [&](std::string_view text) { destination.write(text); });
  if (source.totals().hasSeveralProcesses())
    warn("this format cannot tell the addresses of different processes apart; choose one with --pid");
  return source.totals();
}

} // namespace memreel::cli
