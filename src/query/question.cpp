#include "query/question.h"

#include "replay/contents.h"

namespace memreel::query {
namespace {

uint32_t onlyOneOf(const std::vector<uint32_t> &ids) { return ids.size() == 1 ? ids.front() : 0; }

SharedAccess lastWriteByDescendant(Memory &memory, const Location &location) {
  std::map<uint32_t, Instant> heirs = descendantsOf(memory.trace(), location.place.process);
  if (heirs.empty() || isShared(memory.timeline(), memory.heap(), location.span(), kEnd))
    return nullptr;
  const Lifetime lifetime = location.isAddress ? Lifetime() : lifetimeOf(memory, location);
  std::vector<SearchedEpoch> epochs;
  for (const auto &[process, forked] : heirs) {
    if (forked.stamp < lifetime.born.stamp || lifetime.released < forked)
      continue;
    Location copy = location;
    copy.place.process = process;
    Instant before = kEnd;
    if (copy.place.object && !location.isAddress && copy.place.object->declaration->kind >= names::ObjectKind::Heap)
      if (const auto life = memory.heap().lifeOf(process, copy.place.address, forked))
        before = life->reused;
    for (const scan::ScopedEpoch &epoch : memory.timeline().epochsOf(process, before))
      if (memory.trace().contents().stream(epoch.start.stream).process == process)
        epochs.push_back({epoch, copy.span()});
  }
  std::ranges::sort(epochs, {}, &SearchedEpoch::epoch);
  SavedAccesses last = memory.lastWriteIn(std::move(epochs), [](const SavedAccess &) { return true; });
  if (!last.failure.empty())
    memory.noteFailures({last.failure});
  return last.list.empty() ? nullptr : std::make_shared<const SavedAccess>(std::move(last.list.front()));
}

} // namespace

Question pose(const names::Names &names, Memory &memory, QuestionOptions options) {
  scan::FilterOptions &filters = options.filters;
  const uint32_t pid = onlyOneOf(filters.pids);
  const uint32_t thread = onlyOneOf(filters.threads);
  std::optional<Position> at = options.at ? std::optional(memory.timeline().resolve(*options.at)) : std::nullopt;
  resolveLocations(names, memory, filters);
  scan::Range range = memory.timeline().resolveRange(filters.from, filters.to);
  at = at ? at : range.last;
  Location location = locate(names, memory, options.location, at, pid, thread);
  location.at = range.before = range.last ? range.before : location.at;
  SharedAccess otherWrite = pid == 0 && thread == 0 && !at ? lastWriteByDescendant(memory, location) : nullptr;

  // What a child inherited was written under its parent's pid, and another thread may be what spoiled a local.
  if (pid != 0)
    filters.pids.clear();
  if (thread != 0 && !location.isAddress && location.place.object && location.place.object->thread == thread)
    filters.threads.clear();
  return {std::move(location), at, std::move(filters), range, std::move(otherWrite)};
}

} // namespace memreel::query
