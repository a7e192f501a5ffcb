#include "guard/commands/ir_input.h"

#include "guard/host/basics.h"
#include "support/scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace memreel::guard {
namespace {

// Each holds a copy of the module, and of LLVM.
constexpr unsigned kMostWorkersAtOnce = 4;

std::vector<Worker> wantedWorkers(int version) {
  std::vector<Worker> workers = Worker::installed();
  if (workers.empty())
    throw Failure(fmt::format("no guard-worker is in {}. Build or install memreel again", partsFolder().string()));
  Words versions;
  for (const Worker &worker : workers)
    versions.push_back(std::to_string(worker.version()));
  std::erase_if(workers, [&](const Worker &worker) { return version != 0 && worker.version() != version; });
  if (workers.empty())
    throw Failure(fmt::format("memreel was not built for LLVM {}. Choose from {}", version, join(versions, ", ")));
  return workers;
}

} // namespace

IrInput openInput(const IrOptions &options, const TemporaryFolder &scratch) {
  IrInput input{{options.input}, {}, {}};
  // A pipe can be read only once.
  if (!isFile(options.input) || options.input == "-" || options.input.starts_with("/dev/")) {
    input.file = {scratch / "input", options.input == "-" ? "<stdin>" : options.input};
    writeFile(input.file.path, readFile(options.input));
  }
  std::string newestError;
  for (const Worker &worker : wantedWorkers(options.llvm)) {
    const Reply reply = worker.read(input.file, options.triple);
    throwIfInterrupted();
    if (reply) {
      input.readers.push_back(worker);
      input.facts = reply;
    } else if (newestError.empty()) {
      newestError =
          reply.crashed ? fmt::format("invalid IR: while reading {}, {}", input.file.name, reply.error) : reply.error;
    }
  }
  if (input.readers.empty())
    throw Failure(newestError);
  if (input.facts.isBlank)
    throw Failure(
        fmt::format("{} holds no IR. Check that the command which writes it succeeded", visible(input.file.name)));
  if (!input.facts.isKnownTarget)
    throw Failure(
        fmt::format("unknown target '{}'. Give one such as -mtriple=aarch64-linux-gnu", visible(input.facts.triple)));
  return input;
}

std::string CheckRun::name() const {
  return fmt::format("LLVM {}, {}, {}", llvm, selector(),
                     settings.optimizeFirst ? "after the -O" + settings.level + " pipeline" : "as given");
}

std::vector<CheckRun> checkAll(const IrFile &file, const std::vector<Worker> &workers, const IrOptions &options) {
  std::vector<CheckRun> runs;
  std::vector<const Worker *> runners;
  for (const Worker &worker : workers) {
    for (const bool optimizeFirst : {false, true}) {
      for (const bool globalIsel : {false, true}) {
        if ((optimizeFirst && (options.asIs || options.level == "0")) || options.globalIsel == !globalIsel)
          continue;
        runs.push_back(
            {worker.version(),
             {options.triple, options.cpu, join(options.features, ","), options.level, globalIsel, optimizeFirst},
             {}});
        runners.push_back(&worker);
      }
    }
  }
  parallelFor(runs.size(), std::min(usableCores(), kMostWorkersAtOnce),
              [&](size_t index) { runs[index].reply = runners[index]->check(file, runs[index].settings); });
  throwIfInterrupted();

  std::set<std::string_view> warned;
  for (const CheckRun &run : runs)
    for (const std::string_view line : splitLines(run.reply.warnings))
      if (warned.insert(line).second)
        fmt::print(stderr, "LLVM {}: {}\n", run.llvm, visible(line));
  return runs;
}

std::string otherTargetNote(const IrInput &input) {
  return fmt::format("{} is for {}, which the bug does not affect. For AArch64, add -mtriple=aarch64-linux-gnu.",
                     visible(input.file.name), visible(input.facts.triple));
}

} // namespace memreel::guard
