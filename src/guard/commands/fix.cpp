#include "guard/commands/ir_input.h"
#include "guard/host/basics.h"

#include <fmt/core.h>

namespace memreel::guard {
namespace {

void verifyFixed(const Path &fixed, const Worker &worker, const IrOptions &options) {
  for (const CheckRun &run : checkAll({fixed, "the fixed IR"}, {worker}, options)) {
    if (!run.reply)
      return fmt::print(stderr, "warning: the result could not be checked: {}\n", run.reply.error);
    if (!run.reply.hits.empty())
      throw Failure(fmt::format("{} would still hit the bug ({}), so nothing was written. Compile with -mllvm "
                                "-aarch64-enable-sink-fold=false, and report this to memreel",
                                visible(run.reply.hits.front().function), run.name()),
                    kExitNegative);
  }
}

} // namespace

int runFix(const IrOptions &options, const std::string &output, bool verify) {
  if (isSameFile(options.input, output) && isFile(output))
    throw Failure(fmt::format("{} is the input, which is never modified. Give -o another file", output));
  const TemporaryFolder scratch;
  const IrInput input = openInput(options, scratch);

  // Newer compilers read what an older LLVM writes, but not the other way round.
  const Worker &writer = input.readers.back();
  const bool asBitcode =
      output.ends_with(".bc") || (input.facts.isBitcode && !output.ends_with(".ll") && output != "-");
  const Path fixed = scratch / "fixed";
  const Reply reply = writer.fix(input.file, options.triple, fixed, asBitcode);
  throwIfInterrupted();
  if (!reply)
    throw Failure(reply.error);
  if (verify && reply.isAArch64)
    verifyFixed(fixed, input.readers.front(), options);
  output == "-" ? fmt::print("{}", readFile(fixed)) : writeFile(output, readFile(fixed));

  if (reply.isAArch64)
    fmt::print(stderr, "Guarded {} {}; written by LLVM {}.\n", reply.guarded,
               reply.guarded == 1 ? "address" : "addresses", writer.version());
  else
    fmt::print(stderr, "Nothing guarded: {}\n", otherTargetNote(input));
  return 0;
}

} // namespace memreel::guard
