// One export while it is being written: all that a format's `write` works with.
#pragma once

#include "export/destination.h"
#include "export/export.h"

namespace memreel::exporting {

struct Job {
  const Trace &trace;
  const Request &request;
  const Listener &listener;
  std::optional<Destination> destination{}; // none for a format that is a folder
  Totals totals{};

  /// Runs the format's `write`, and finishes the destination.
  void write();
  /// Takes a sentence for each epoch that did not replay. Throws Error, unless the request is to go on.
  void noteFailures(const std::vector<std::string> &failures);
  bool isComplete() const { return trace.gaps().empty() && totals.failedEpochs == 0; }
};

} // namespace memreel::exporting
