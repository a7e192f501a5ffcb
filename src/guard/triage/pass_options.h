// Finds the LLVM option that turns a pass off. There is no rule that leads from the name of a pass to its option, so
// the compiler's own list of options is searched for the words of that name.
#pragma once

#include "guard/triage/session.h"

namespace memreel::guard {

struct PassOptions {
  std::string removing; // With this one, the pass is seen to be missing from the pipeline. Empty if none was found.
  Words likely;         // Otherwise the best matches, since some passes stay in the pipeline and do nothing.
};

// It compiles only an empty module, so it is quick however long the crash takes.
PassOptions findPassOptions(Session &session, const Reproducer &reproducer, const std::string &triple,
                            const std::string &pass);

} // namespace memreel::guard
