#include "output/dump.h"

#include "support/ordered_queue.h"

namespace memreel::output {
namespace {

constexpr size_t kMostWaitingBytes = 64U << 20;

struct Lines {
  Block text;
  DumpTotals totals;
};

/// What a thread keeps from one part to the next.
struct Worker {
  explicit Worker(const DumpOptions &options)
      : scene(options.names ? std::optional<names::Scene>(*options.names) : std::nullopt),
        formatter(options.format, scene ? &*scene : nullptr) {}

  std::optional<names::Scene> scene;
  AccessLines formatter;
  Lines lines;
};

void dumpPart(scan::Reader &reader, const DumpOptions &options, Worker &worker,
              const std::function<void(Lines &)> &handOver) {
  if (worker.scene)
    worker.scene->follow(reader);
  Lines &lines = worker.lines;
  const auto flush = [&] {
    handOver(lines);
    lines.text.clear();
    lines.totals = {};
  };
  while (const Access *access = reader.next()) {
    if (options.format == LineFormat::Log && (access->site->library || access->uncertain)) {
      lines.totals.leftOut += !access->site->library;
      continue;
    }
    if (options.withStacks) {
      const CallStack stack = reader.callStack();
      worker.formatter.append(lines.text, *access, &stack);
    } else {
      worker.formatter.append(lines.text, *access, nullptr);
    }
    ++lines.totals.written;
    if (lines.text.size() >= kDumpBlockBytes)
      flush();
  }
  if (lines.totals.written + lines.totals.leftOut != 0)
    flush();
}

} // namespace

DumpTotals dump(const scan::Scan &scan, const DumpOptions &options,
                const std::function<void(std::string_view, uint64_t)> &write) {
  write(AccessLines::heading(options.format, options.names != nullptr, options.withStacks), 0);
  DumpTotals totals;
  const auto consume = [&](Lines &lines) {
    write(lines.text.text(), lines.totals.written);
    totals.written += lines.totals.written;
    totals.leftOut += lines.totals.leftOut;
  };
  // Where threads run side by side, there are few parts, and each must replay its way to its start. Behind a filter,
  // replay is most of the work, so it is then better to have one reader, ahead of which the other cores replay.
  const std::vector<scan::Part> parts = scan.parts(scan::Split::ByTime);
  if (scan.sifts() && std::ranges::any_of(parts, [](const scan::Part &part) { return part.epochs.size() > 1; })) {
    scan::Reader reader = scan.read();
    Worker worker(options);
    dumpPart(reader, options, worker, consume);
    return totals;
  }
  std::vector<std::optional<Worker>> workers(support::threadsFor(scan.options().jobs));
  support::OrderedQueue<Lines> queue(kMostWaitingBytes / (2 * kDumpBlockBytes), consume);
  queue.run(parts.size(), scan.options().jobs, [&](size_t part, unsigned number) {
    std::optional<Worker> &worker = workers[number];
    scan::Reader reader = scan.read(parts[part]);
    dumpPart(reader, options, worker ? *worker : worker.emplace(options),
             [&](Lines &lines) { queue.add(part, lines); });
  });
  return totals;
}

} // namespace memreel::output
