#include "scan/heap_cursor.h"

#include <algorithm>

namespace memreel::scan {
namespace {

constexpr unsigned kRecentSiteBits = 9;

} // namespace

HeapCursor::HeapCursor(const HeapNoteFile &file, AllocationSites &sites)
    : file_(&file), sites_(&sites), notes_(file), recentSites_(size_t{1} << kRecentSiteBits) {
  const replay::TraceIndex &index = file.contents().index();
  const auto forks = std::make_shared<std::vector<std::pair<uint64_t, uint32_t>>>();
  for (const Process &process : index.processes)
    if (process.forkedFrom != 0)
      forks->emplace_back(index.startStamps.at(process.id), process.id);
  std::ranges::sort(*forks);
  forks_ = forks;
}

/// A child's space is made when it is first needed, or before any change that follows its fork.
HeapSpace &HeapCursor::editSpace(uint32_t process) {
  if (const auto known = spaces_.find(process); known != spaces_.end())
    return known->second;
  const std::vector<Process> &processes = file_->contents().index().processes;
  std::vector<uint32_t> missing;
  while (process != 0 && !spaces_.contains(process)) {
    missing.push_back(process);
    const auto found = std::ranges::lower_bound(processes, process, {}, &Process::id);
    process = found != processes.end() && found->id == process ? found->forkedFrom : 0;
  }
  HeapSpace *space = &spaces_[process]; // that of process zero stays empty
  for (; !missing.empty(); missing.pop_back())
    space = &spaces_.emplace(missing.back(), *space).first->second;
  return *space;
}

AllocationSites::Numbers HeapCursor::numbersOf(const format::HeapNote &note) {
  const AllocationSites::Key key = AllocationSites::keyOf(note);
  RecentSite &recent = recentSites_[AllocationSites::hashOf(key, kRecentSiteBits)];
  if (!recent.isKnown || recent.key != key) [[unlikely]]
    recent = {key, sites_->numbersOf(note), true};
  return recent.numbers;
}

void HeapCursor::advanceTo(Instant now, const Visitor *visit) {
  HeapSpace *space = nullptr;
  for (uint32_t process = 0; isBehind(now); notes_.advance()) {
    const format::HeapNote &note = *notes_.note();
    last_ = notes_.instant();
    for (; nextFork_ < forks_->size() && (*forks_)[nextFork_].first < last_.stamp; ++nextFork_)
      editSpace((*forks_)[nextFork_].second);
    if (!space || process != notes_.stream().process)
      space = &editSpace(process = notes_.stream().process);

    implied_.clear();
    const std::optional<Block> block =
        note.allocates() ? space->allocate(note, last_, numbersOf(note), implied_) : space->release(note, implied_);
    if (note.isResize() && !note.allocates())
      lastResizes_[last_.stream] = note;
    if (visit)
      tell(*visit, block ? &*block : nullptr);
  }
}

void HeapCursor::tell(const Visitor &visit, const Block *block) {
  const HeapChange change = notes_.change();
  for (const auto &[ended, action] : implied_) {
    HeapChange implied = change;
    implied.isImplied = true;
    implied.note.pointAndAction = change.note.point() << 8 | format::HeapOperation{action}.pack();
    implied.event.kind = static_cast<HeapEventKind>(action);
    implied.event.address = implied.note.address = ended.address;
    implied.event.size = implied.note.size = action == format::HeapAction::Unmap ? ended.size : 0;
    visit(implied, &ended);
  }
  visit(change, block);
}

const format::HeapNote *HeapCursor::lastResize(uint32_t stream) const {
  const auto found = lastResizes_.find(stream);
  return found == lastResizes_.end() ? nullptr : &found->second;
}

} // namespace memreel::scan
