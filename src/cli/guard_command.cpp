#include "cli/commands.h"
#include "support/installation.h"
#include "support/subprocess.h"

namespace memreel::cli {
namespace {

int runGuard(Arguments &arguments) {
  using support::operator+;
  support::execute(support::Words{support::prefixFolder() / "bin" / "memreel-guard"} + arguments.words(),
                   "build and install all of memreel");
}

const Registration kCommand({"guard", Group::Tools, 5,
                             "Run memreel-guard, which protects against an AArch64 code generation bug", runGuard});

} // namespace
} // namespace memreel::cli
