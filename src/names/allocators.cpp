#include "names/allocators.h"

#include "format/symbols.h"
#include "names/parts.h"
#include "scan/filter.h"
#include "scan/walker.h"
#include "support/scheduler.h"

namespace memreel::names {
namespace {

struct Allocation {
  format::HeapNote note;
  const SourceLocation *line;
};

} // namespace

void lookPastAllocators(const Names &names, const std::vector<std::string> &globs, unsigned jobs) {
  const Trace &trace = names.trace();
  Sites &sites = names.parts().sites();
  scan::FilterOptions options;
  options.functions = globs;
  const scan::Filter filter(options);
  std::map<size_t, std::vector<Allocation>> byEpoch;
  std::map<scan::AllocationSites::Key, const SourceLocation *> lines; // null for those in no such function
  const scan::HeapNoteFile file(trace.contents());
  for (scan::HeapNoteMerger notes(file); const format::HeapNote *note = notes.note(); notes.advance()) {
    if (!note->allocates())
      continue;
    const auto [line, isNew] = lines.try_emplace(scan::AllocationSites::keyOf(*note));
    if (const SourceLocation *at = isNew ? sites.lineOf(*note) : nullptr; at && filter.matchesCode(*at))
      line->second = at;
    if (const auto epochs =
            line->second ? scan::fromEpochAt(trace, {notes.instant().stream, note->tick - 1}) : scan::Walker::Epochs();
        !epochs.empty())
      byEpoch[trace.contents().indexOf(*epochs.front())].push_back({*note, line->second});
  }

  std::vector<std::pair<size_t, std::vector<Allocation>>> work(std::move_iterator(byEpoch.begin()),
                                                               std::move_iterator(byEpoch.end()));
  scan::Replayer replayer(trace);
  replayer.markDoubtsLate();
  support::parallelFor(work.size(), jobs, [&](size_t item) {
    scan::Walker walker(replayer, work[item].first);
    for (auto &[note, line] : work[item].second) {
      if (!walker.skipTo(note.tick - 1))
        return;
      const CallStack stack = walker.calls().stackAt(file.callerOf(note));
      const auto isAllocator = [&](const SourceLocation *frame) { return filter.matchesCode(*frame); };
      const auto user = std::find_if(
          std::ranges::find_if(stack.frames, isAllocator), stack.frames.end(), [&](const SourceLocation *frame) {
            return !isAllocator(frame) && !format::isLibrarySource(frame->file, frame->function);
          });
      line = user == stack.frames.end() ? line : *user;
    }
  });
  scan::HeapNoteFile::Users users;
  for (const auto &[epoch, allocations] : work)
    for (const auto &[note, line] : allocations)
      users[{note.stamp, note.tick, note.address}] = sites.userKeyOf(*line);
  names.heap().replaceUsers(std::move(users));
}

} // namespace memreel::names
