#include "names/threads.h"

#include "scan/walker.h"

#include <algorithm>

namespace memreel::names {
namespace {

using Owners = std::vector<ThreadMemory::Owner>;

/// No thread's stack is larger.
constexpr uint64_t kMaxStackBytes = uint64_t{1} << 32;

Owners::const_iterator firstAbove(const Owners &owners, uint64_t address) {
  return std::ranges::upper_bound(owners, address, {}, &ThreadMemory::Owner::threadPointer);
}

/// Of the streams that have this thread pointer, the last that has begun, or else the first.
const ThreadMemory::Owner &ownerAt(const Owners &owners, uint64_t threadPointer, scan::Instant now) {
  const auto same = std::ranges::equal_range(owners, threadPointer, {}, &ThreadMemory::Owner::threadPointer);
  const auto later = std::ranges::partition_point(same, [&](const auto &owner) { return !(now < owner.start); });
  return later == same.begin() ? *later : later[-1];
}

} // namespace

ThreadMemory::ThreadMemory(const Trace::Contents &contents) {
  for (const Stream &stream : contents.streams()) {
    const auto epochs = contents.epochsOf(stream.id);
    if (epochs.empty())
      continue;
    OfProcess &process = processes_[stream.process];
    process.owners.push_back(
        {contents.index().streams.at(stream.id).definition.threadPointer, &stream, scan::startOf(*epochs.front())});
    if (stream.systemThreadId == stream.pid)
      process.firstThread.insert(process.firstThread.begin(), stream.id);
    streamsByThread_[stream.thread].insert(streamsByThread_[stream.thread].begin(), stream.id);
  }
  for (auto &[id, process] : processes_)
    std::ranges::sort(process.owners, {}, [](const Owner &owner) {
      return std::tuple(owner.threadPointer, owner.start.stamp, owner.stream->id);
    });
}

/// A thread's stack lies just below its thread pointer, but for that of the first thread.
std::vector<uint32_t> ThreadMemory::stackOwners(uint32_t process, uint64_t address, scan::Instant now) const {
  const auto found = processes_.find(process);
  if (found == processes_.end())
    return {};
  const Owners &owners = found->second.owners;
  const auto above = firstAbove(owners, address);
  if (above == owners.end())
    return found->second.firstThread;
  if (above->threadPointer - address >= kMaxStackBytes)
    return {};
  return streamsByThread_.at(ownerAt(owners, above->threadPointer, now).stream->thread);
}

std::array<const ThreadMemory::Owner *, 2> ThreadMemory::nearestThreads(uint32_t process, uint64_t address,
                                                                        scan::Instant now) const {
  const auto found = processes_.find(process);
  if (found == processes_.end())
    return {};
  const Owners &owners = found->second.owners;
  const auto above = firstAbove(owners, address);
  return {above == owners.end() ? nullptr : &ownerAt(owners, above->threadPointer, now),
          above == owners.begin() ? nullptr : &ownerAt(owners, above[-1].threadPointer, now)};
}

bool ThreadMemory::isAboveAll(uint32_t process, uint64_t address) const {
  const auto found = processes_.find(process);
  return found == processes_.end() || found->second.owners.back().threadPointer <= address;
}

} // namespace memreel::names
