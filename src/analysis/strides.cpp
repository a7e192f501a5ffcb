#include "analysis/strides.h"

#include <algorithm>

namespace memreel::analysis {
namespace {

constexpr size_t kMaxStrides = 8;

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

void Strides::addOther(int64_t bytes, uint64_t count) {
  auto entry = std::ranges::find(entries_, bytes, &Entry::bytes);
  if (entry != entries_.end())
    entry->count += count;
  else if (entries_.size() < kMaxStrides)
    entry = entries_.insert(entry, {bytes, count});
  else
    *(entry = std::ranges::min_element(entries_, {}, &Entry::count)) = {bytes, count};
  std::iter_swap(entries_.begin(), entry);
}

Strides &Strides::operator+=(const Strides &other) {
  for (const Entry &entry : other.entries_)
    add(entry.bytes, entry.count);
  return *this;
}

std::vector<Strides::Entry> Strides::ranked() const {
  std::vector<Entry> entries = entries_;
  std::ranges::sort(entries, std::greater(), [](const Entry &entry) { return std::pair(entry.count, entry.bytes); });
  return entries;
}

} // namespace memreel::analysis
