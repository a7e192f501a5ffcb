#include "instrument/recording/record_module.h"

#include <llvm/Support/ErrorHandling.h>

namespace memreel::instrument {

void recordModule(llvm::Module &, llvm::ArrayRef<llvm::Function *>, const RecordingOptions &,
                  llvm::FunctionAnalysisManager &) {
  llvm::report_fatal_error("memreel: this build cannot record; use --memreel-log", false);
}

} // namespace memreel::instrument
