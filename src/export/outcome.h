// What an export has to say for itself when it ends.
#pragma once

#include "export/request.h"

namespace memreel::cli {

struct ExportTotals {
  uint64_t accesses = 0;  // that passed the filters
  uint64_t uncertain = 0; // of those
  uint64_t reads = 0;     // after a cache, these two count lines that were fetched and written back
  uint64_t writes = 0;
  uint64_t failedEpochs = 0;
  std::optional<uint64_t> blocks; // of a heap profile
  uint32_t lowestProcess = UINT32_MAX;
  uint32_t highestProcess = 0;

  void noteProcess(uint32_t process) {
    lowestProcess = std::min(lowestProcess, process);
    highestProcess = std::max(highestProcess, process);
  }
  bool hasSeveralProcesses() const { return lowestProcess < highestProcess; }
  ExportTotals &operator+=(const ExportTotals &other);
};

/// Not if the export itself may reach the terminal.
bool showsProgress(const ExportRequest &request);
/// Throws Error, unless the request is to go on.
void noteFailure(const ExportRequest &request, const std::string &failure, ExportTotals &totals);
/// Prints a summary, unless the export went to standard output. Returns the exit status.
int concludeExport(const ExportRequest &request, const Trace &trace, const ExportTotals &totals, uint64_t bytes);

} // namespace memreel::cli
