// What the interpreter does for a sieve. Compiled code does the same in native/x86_64/sieve_compiler.cpp.
#include "replay/machine.h"

#include <sys/mman.h>

namespace memreel::replay {

void Machine::prepareSieve() {
  // Only the counters that are used take memory, or time to clear.
  constexpr size_t kCounterBytes = kMaxCountedSites * sizeof(uint64_t);
  void *counters =
      mmap(nullptr, kCounterBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (counters == MAP_FAILED)
    throw std::bad_alloc();
  madvise(counters, kCounterBytes, MADV_NOHUGEPAGE);
  siteCounts_ = {static_cast<uint64_t *>(counters), [](void *pages) noexcept { munmap(pages, kCounterBytes); }};
  core_.siteCounts = siteCounts_.get();
  core_.watchedFirst = watched_.first;
  const uint64_t reach = watched_.last - watched_.first;
  for (uint64_t size = 1; size < core_.watchedReach.size(); ++size)
    core_.watchedReach[size] = reach + std::min(size - 1, ~reach);
}

std::vector<SiteCount> Machine::siteCounts() const {
  std::vector<SiteCount> counts;
  const uint64_t *counter = core_.siteCounts;
  for (const ReplaySite *site : counter ? program_->countedSites() : std::vector<const ReplaySite *>())
    if (const uint64_t count = *counter++)
      counts.push_back({site, count});
  return counts;
}

/// For an access. If it passes, the tick is left for `sift`.
bool Machine::siftsOut(uint64_t address, std::span<const uint8_t> value, const ReplaySite *site) {
  const SiftedSite &test = op_->function->siftedOf(site);
  const bool isWatched =
      address <= watched_.last && (address >= watched_.first || watched_.first - address < value.size());
  if ((test.action == SiteTest::Keep || (test.action == SiteTest::KeepIfWatched && isWatched)) &&
      test.value.passes(address, value))
    return false;
  if (test.action == SiteTest::Count)
    ++core_.siteCounts[test.counter];
  ++core_.out;
  return true;
}

void Machine::sift(uint64_t address, uint64_t value, const ReplaySite *site) {
  if (site != &kIdleSite)
    if (const SiftedSite &test = op_->function->siftedOf(site); test.action != SiteTest::Drop || test.isScaffolding)
      keep(address, value, site, !test.isScaffolding);
  ++core_.out;
}

void Machine::keep(uint64_t address, uint64_t value, const ReplaySite *site, bool isNeeded) {
  *core_.kept++ = {address, value, site, reinterpret_cast<uintptr_t>(core_.out) + core_.clockBias};
  if (isNeeded)
    core_.neededUntil = core_.kept;
}

} // namespace memreel::replay
