#include "format/gap_text.h"

#include "format/limits.h"
#include "support/text.h"

#include <fmt/core.h>

namespace memreel::format {
namespace {

struct Wording {
  std::string_view one;
  std::string_view many;
  std::string_view sentence; // {0} is the counted noun with where it first happened, and {1} the most live threads
};

Wording wordingOf(GapKind kind) {
  switch (kind) {
  case GapKind::UnrecordedThread:
    return {"thread", "threads", "The trace lacks all or part of {0}."};
  case GapKind::NoSlot:
    return {"thread", "threads",
            "The trace lacks {0}: at most {1} can be recorded at once, and fewer under `ulimit -f`."};
  case GapKind::NoMemory:
    return {"thread", "threads",
            "The trace lacks {0} for want of memory: each needs 75 MiB of address space, so check `ulimit -v`."};
  case GapKind::Sandboxed:
    return {"thread", "threads",
            "The trace lacks {0} that could not map its buffers: a sandbox must allow mmap, and mremap or openat."};
  case GapKind::ForeignNamespace:
    return {"thread", "threads",
            "The trace lacks {0} in a PID namespace from which the recorder could not be reached."};
  case GapKind::UnreachableExec:
    return {"program", "programs",
            "The trace may lack {0}, started in a sandbox or namespace from which the recorder could not be reached."};
  case GapKind::HiddenProgram:
    return {"instrumented program", "instrumented programs",
            "The trace lacks {0} that never reached the recorder; have its launcher pass on MEMREEL_SESSION."};
  case GapKind::NestedRecording:
    return {"nested `memreel record`", "nested runs of `memreel record`",
            "The trace lacks what ran under {0}; see the trace that was written there."};
  case GapKind::UnrecordedHandler:
    return {"run of a signal handler", "runs of signal handlers",
            "The trace lacks {0}, for want of memory or because a sandbox forbids rt_sigprocmask."};
  case GapKind::DroppedHeapNote:
    return {"allocation or release", "allocations or releases", "The trace lacks {0}, so heap blocks may be misnamed."};
  case GapKind::UnorderedAtomic:
    return {"atomic operation", "atomic operations",
            "The order of {0} is not known: its thread was stopped in the middle while others went on."};
  case GapKind::Dropped:
    return {{}, {}, "Only the end of the run was kept, by --last."};
  }
  return {"part", "parts", "The trace lacks {0} of the run."};
}

} // namespace

std::string describeGap(const GapDefinition &gap, std::string_view program) {
  const Wording wording = wordingOf(gap.kind);
  std::string where = support::visible(program);
  if (gap.pid != 0)
    where += fmt::format("{}pid {}", where.empty() ? "in " : ", ", gap.pid);
  std::string what = fmt::format("{} {}", gap.count, gap.count == 1 ? wording.one : wording.many);
  if (!where.empty())
    what += fmt::format(" ({}{})", gap.count == 1 ? "" : "first ", where);
  return fmt::format(fmt::runtime(wording.sentence), what, kMaxLiveStreams);
}

} // namespace memreel::format
