// Opens the input of `check` and `fix`, and runs it through each configuration that the options ask for.
#pragma once

#include "guard/commands/commands.h"
#include "guard/host/worker.h"

namespace memreel::guard {

struct IrInput {
  IrFile file;
  std::vector<Worker> readers; // The wanted versions that can read it, newest first; never empty.
  Reply facts;
};

// Throws Failure if no wanted version can read it.
IrInput openInput(const IrOptions &options, const TemporaryFolder &scratch);

struct CheckRun {
  int llvm = 0;
  CheckSettings settings;
  Reply reply;

  std::string_view selector() const { return settings.globalIsel ? "GlobalISel" : "SelectionDAG"; }
  // Such as "LLVM 22, GlobalISel, after -O2".
  std::string name() const;
};

std::vector<CheckRun> checkAll(const IrFile &file, const std::vector<Worker> &workers, const IrOptions &options);

// For input that is meant for another target.
std::string otherTargetNote(const IrInput &input);

} // namespace memreel::guard
