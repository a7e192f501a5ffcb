#include "query/memory/unseen_writes.h"

#include "query/own_line.h"
#include "scan/stacks.h"
#include "support/scheduler.h"

#include <fmt/core.h>

namespace memreel::query {
namespace {

using replay::ReplaySite;
using scan::Event;
using scan::SiteTest;

/// So many are named even if later calls may have changed the same bytes. Each may take a replay to find its line.
constexpr size_t kAlwaysNamed = 4;
/// For loads that have followed a call. Without one, its bytes stay in doubt.
constexpr size_t kMostSearches = 32;

bool mayWriteUnseen(const ReplaySite &site) {
  const auto mayWrite = [](const format::PointerArgument &pointer) { return pointer.uses & format::kMayWrite; };
  return site.callee && (format::changesBytes(site.note) ||
                         (site.callsUntraced && std::ranges::any_of(site.callee->pointers, mayWrite)));
}

scan::Replayer replayerFor(const Trace &trace, bool (*wanted)(const ReplaySite &)) {
  scan::Replayer replayer(
      trace, {[wanted](const ReplaySite &site) { return SiteTest{wanted(site) ? SiteTest::Keep : SiteTest::Drop}; }});
  replayer.markDoubtsLate();
  return replayer;
}

std::vector<UntracedCall> callsIn(const scan::Replayer &replayer, const SearchedEpoch &epoch, const Span &object,
                                  const Span &asked) {
  std::map<std::tuple<const SourceLocation *, const void *, uint64_t, uint64_t>, UntracedCall> latest;
  std::vector<std::pair<UntracedCall *, int64_t>> running; // each with the depth of the calls while it runs
  int64_t depth = 0;
  scan::Walker walker(replayer, epoch.epoch);
  const auto take = [&](const ReplaySite &site, uint64_t address, uint64_t size) {
    if (size == 0 ? !object.overlaps(address, 1) : !asked.overlaps(address, size))
      return;
    const Span bytes = size == 0 ? asked : asked.within(address, size);
    const bool isRunning = site.kind == SiteKind::Call || site.isTailCall;
    UntracedCall &call = latest[{site.location, site.callee, bytes.address, bytes.size}];
    call = {walker.instant(),       isRunning ? epoch.end : walker.instant().next(),
            site.callee->name,      site.location,
            walker.stream().thread, {bytes}};
    if (isRunning)
      running.emplace_back(&call, depth);
  };
  for (Event event; (event = walker.advance()) != Event::EpochEnd;) {
    if (event == Event::Tick) {
      const replay::Record &record = walker.takeRecord();
      if (!(walker.instant() < epoch.before))
        break;
      depth += (record.site->kind == SiteKind::Call) - (record.site->kind == SiteKind::Return);
      forEachUnseenWrite(record, [&](uint64_t address, uint64_t size) { take(*record.site, address, size); });
    }
    depth += (event == Event::Enter) - (event == Event::Leave);
    // A new stack ends them too: control has jumped out, or come back to a caller whose values the replay lacked.
    for (; !running.empty() && (event == Event::NewStack || depth < running.back().second); running.pop_back())
      running.back().first->end = walker.instant();
  }
  std::vector<UntracedCall> calls;
  for (auto &[key, call] : latest)
    if (epoch.from < call.end)
      calls.push_back(std::move(call));
  return calls;
}

void findOwnLine(const Trace &trace, UntracedCall &call, bool mayReplay) {
  if (const SourceLocation *own = ownLine(call.location)) {
    call.location = own;
  } else if (mayReplay) {
    const CallStack stack = scan::callsBefore(trace, call.start.position(), call.location).stack;
    const auto caller = std::ranges::find_if(stack.frames, [](const auto *frame) { return !isInSystemHeader(*frame); });
    call.location = caller != stack.frames.end() ? *caller : call.location;
  }
}

void addBytes(std::vector<Span> &spans, const Span &more) {
  if (!spans.empty() && spans.back().last() + 1 == more.address)
    spans.back().size += more.size;
  else
    spans.push_back(more);
}

} // namespace

std::string UntracedCall::describe() const {
  const std::string place = location->line == 0 ? fmt::format("in {}", location->function)
                                                : fmt::format("{}:{}", location->file, location->line);
  return fmt::format("{} ({}, at {})", callee.empty() ? "a call through a pointer" : callee, place,
                     start.position().toString());
}

std::vector<UntracedCall> findUntracedCalls(Memory &memory, const names::Place &place, Instant from, Instant before) {
  const Span asked = spanOf(place);
  if (memory.trace().recording().formatVersion < 2 || asked.size == 0 || !(from < before))
    return {};
  const uint64_t first = place.object ? std::min(place.object->address, asked.address) : asked.address;
  const uint64_t end = std::max(place.object ? place.object->address + place.object->size : 0, asked.last() + 1);
  const Span object{asked.process, first, end - first};

  const std::vector<SearchedEpoch> epochs = memory.epochsTouching(footprintOfUnseenWrites(object), from, before, true);
  const scan::Replayer replayer = replayerFor(memory.trace(), mayWriteUnseen);
  std::vector<std::vector<UntracedCall>> byEpoch(epochs.size());
  support::parallelFor(epochs.size(), memory.options().jobs,
                       [&](size_t i) { byEpoch[i] = callsIn(replayer, epochs[i], object, asked); });
  std::vector<UntracedCall> all;
  for (std::vector<UntracedCall> &some : byEpoch)
    std::ranges::move(some, std::back_inserter(all));
  std::ranges::sort(all, [](const UntracedCall &left, const UntracedCall &right) { return right.end < left.end; });

  std::vector<UntracedCall> calls;
  for (UntracedCall &call : all) {
    const Span &bytes = call.bytes.front();
    const bool isFew = calls.size() < kAlwaysNamed;
    const auto makesNeedless = [&](const UntracedCall &later) {
      return later.bytes.front().overlaps(bytes.address, 1) && later.bytes.front().overlaps(bytes.last(), 1) &&
             (!isFew || (later.location == call.location && later.callee == call.callee));
    };
    if (std::ranges::none_of(calls, makesNeedless))
      calls.push_back(std::move(call));
  }
  for (size_t i = 0; i < calls.size(); ++i)
    findOwnLine(memory.trace(), calls[i], i < kAlwaysNamed);
  return calls;
}

std::vector<UntracedCall> findUntracedCalls(Memory &memory, const names::Place &place, const MemoryState &state,
                                            Instant from, Instant before) {
  std::vector<UntracedCall> calls = findUntracedCalls(memory, place, from, before);
  size_t searches = 0;
  for (UntracedCall &call : calls) {
    const Span changed = std::exchange(call.bytes, {}).front();
    const auto isOlder = [&](const ByteRun &run) {
      return changed.overlaps(run.span.address, run.span.size) && run.last && run.last->instant < call.end;
    };
    // A search that the index has cut short gives an access that shows the value, which need not be the last.
    std::optional<MemoryState> since;
    if (std::ranges::any_of(state.runs, isOlder) && changed.size <= Memory::kMaxStateBytes &&
        ++searches <= kMostSearches)
      since = memory.stateBefore(changed, before, Detail::LastWrite, call.end);
    for (const ByteRun &run : (since ? *since : state).runs)
      if (changed.overlaps(run.span.address, run.span.size) && (!run.last || run.last->instant < call.end))
        addBytes(call.bytes, changed.within(run.span.address, run.span.size));
  }
  return calls;
}

} // namespace memreel::query
