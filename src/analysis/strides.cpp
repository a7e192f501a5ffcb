#include "analysis/strides.h"

#include <algorithm>

namespace memreel::analysis {
namespace {

constexpr size_t kListedStrides = 8;

} // namespace

void Walkers::extend(const Contexts &contexts, uint32_t count) {
  while (pairs_.size() < count) {
    const Context &context = contexts[pairs_.size()];
    const Site &site = *context.site;
    auto idOf = [&](const void *place) {
      return ids_.try_emplace({place, context.line, site.kind}, ids_.size()).first->second;
    };
    const uint32_t instruction = idOf(&site);
    // Without a line, a location says nothing of which instructions belong together.
    pairs_.push_back({instruction, site.location->line == 0 ? idOf(&site.size) : idOf(site.location)});
  }
}

void Strides::turnTo(int64_t bytes) {
  std::swap(latest_, previous_);
  if (latest_.bytes == bytes)
    return;
  if (latest_.count != 0)
    earlier_[latest_.bytes] += latest_.count;
  latest_ = {bytes, 0};
}

std::map<int64_t, uint64_t> Strides::all() const {
  std::map<int64_t, uint64_t> counts = earlier_;
  for (const Entry &entry : {latest_, previous_})
    if (entry.count != 0)
      counts[entry.bytes] += entry.count;
  return counts;
}

Strides &Strides::operator+=(const Strides &other) {
  for (const auto &[bytes, count] : other.all())
    earlier_[bytes] += count;
  return *this;
}

uint64_t Strides::total() const {
  uint64_t sum = latest_.count + previous_.count;
  for (const auto &[bytes, count] : earlier_)
    sum += count;
  return sum;
}

std::vector<Strides::Entry> Strides::mostCommon() const {
  std::vector<Entry> entries;
  for (const auto &[bytes, count] : all())
    entries.push_back({bytes, count});
  std::ranges::sort(entries, std::greater(), [](const Entry &entry) { return std::pair(entry.count, entry.bytes); });
  entries.resize(std::min(entries.size(), kListedStrides));
  return entries;
}

} // namespace memreel::analysis
