#include "analysis/waste/waste_tally.h"

#include <map>

namespace memreel::analysis {
namespace {

struct Pair {
  WasteKind kind;
  WasteCause cause;
  uint32_t wasted;
  uint32_t other;
};

Pair unpack(uint64_t key) {
  constexpr uint32_t kMask = (1 << 28) - 1;
  return {WasteKind(key >> 60), WasteCause(key >> 56 & 15), uint32_t(key >> 28 & kMask), uint32_t(key & kMask)};
}

bool isOf(const Context &context, names::ObjectKind kind) {
  return context.declaration && context.declaration->kind == kind;
}

/// Variables take turns at the same bytes of a stack, and have nothing to do with one another. Returns whether the pair
/// is still waste.
bool allowForScopes(Pair &pair, const Contexts &contexts) {
  const Context &wasted = contexts[pair.wasted];
  if (pair.cause == WasteCause::Ended) {
    if (isOf(wasted, names::ObjectKind::Stack))
      pair.cause = WasteCause::Released;
    return !isOf(wasted, names::ObjectKind::Mapping); // it may be a file's, or another process's
  }
  if (pair.other == WasteTally::kNoContext || pair.cause == WasteCause::Released)
    return true;
  const Context &other = contexts[pair.other];
  if (other.declaration == wasted.declaration ||
      !(isOf(wasted, names::ObjectKind::Stack) || isOf(other, names::ObjectKind::Stack)))
    return true;
  pair.cause = WasteCause::Released;
  pair.other = WasteTally::kNoContext;
  return pair.kind == WasteKind::DeadStore;
}

} // namespace

void WasteTally::replace(Recent &recent, uint64_t key) {
  if (recent.key != kNoKey)
    pairs_[recent.key] += recent.counts;
  recent = {key, {}};
}

void WasteTally::flush() {
  for (Recent &recent : recent_)
    replace(recent, kNoKey);
}

std::array<WasteTable, kWasteKinds> WasteTally::tables(const Grouping &grouping,
                                                       const std::vector<const SourceLocation *> &releasers) const {
  const Contexts &contexts = grouping.contexts();
  const GroupBy codeBy = grouping.by() == GroupBy::Function ? GroupBy::Function : GroupBy::Line;
  auto keyOfLine = [&](const SourceLocation *line) { return keyOf(groupOf({.line = line}, codeBy)); };

  std::array<WasteTable, kWasteKinds> tables;
  std::vector<std::array<uint64_t, 2>> groupBytes(grouping.size()); // read and written
  for (uint32_t context = 0; context < all_.size(); ++context) {
    const bool writes = contexts[context].site->kind == SiteKind::Write;
    groupBytes[grouping.idOf(context)][writes] += all_[context].bytes;
    tables[size_t(writes ? WasteKind::DeadStore : WasteKind::RepeatedLoad)].all += all_[context];
  }
  tables[size_t(WasteKind::SilentStore)].all = tables[size_t(WasteKind::DeadStore)].all;

  std::map<std::tuple<WasteKind, uint32_t, std::string, WasteCause, std::string>, WasteRow> rows;
  for (const auto &[key, counts] : pairs_) {
    Pair pair = unpack(key);
    if (!allowForScopes(pair, contexts))
      continue;
    const uint32_t group = grouping.idOf(pair.wasted);
    const SourceLocation *line = contexts[pair.wasted].line;
    const SourceLocation *other = nullptr;
    if (pair.other != kNoContext)
      other = pair.cause == WasteCause::Released ? releasers[pair.other] : contexts[pair.other].line;
    WasteRow &row = rows[{pair.kind, group, keyOfLine(line), pair.cause, keyOfLine(other)}];
    if (!row.line)
      row = {
          grouping[group], line, other, pair.cause, {}, false, groupBytes[group][pair.kind != WasteKind::RepeatedLoad]};
    row.counts += counts;
    row.inHeader |= line != contexts[pair.wasted].site->location;
    tables[size_t(pair.kind)].wasted += counts;
  }

  std::vector<decltype(rows)::value_type *> order;
  order.reserve(rows.size());
  for (auto &entry : rows)
    order.push_back(&entry);
  std::ranges::sort(order, [](const auto *left, const auto *right) {
    return std::tie(right->second.counts.bytes, left->first) < std::tie(left->second.counts.bytes, right->first);
  });
  for (auto *entry : order)
    tables[size_t(std::get<WasteKind>(entry->first))].rows.push_back(std::move(entry->second));
  return tables;
}

} // namespace memreel::analysis
