#include "analysis/layout/layout.h"

#include "analysis/caveats.h"
#include "analysis/layout/layout_counts.h"
#include "analysis/layout/layout_orders.h"
#include "analysis/layout/thread_distances.h"
#include "support/scheduler.h"

#include <cmath>
#include <fnmatch.h>

namespace memreel::analysis {
namespace {

constexpr uint64_t kOneInSoManyIsHot = 10;
// An order is suggested for its misses if it saves this many, and this share of the struct's.
constexpr uint64_t kFewestSaved = 10;
constexpr uint64_t kOneInSoManySaved = 50;
/// Each takes a hierarchy of its own, and as long as `cache` does.
constexpr size_t kMaxChecks = 16;

bool isChosen(const names::Type &type, const LayoutChoice &choice) {
  if (choice.names.empty())
    return choice.withSystemStructs ||
           ((!type.declared || !isInSystemHeader(*type.declared)) && !std::ranges::all_of(type.fields, isImplicit));
  return std::ranges::any_of(choice.names, [&](const std::string &name) {
    const std::array patterns = {name, "*::" + name, name + "<*>", "*::" + name + "<*>"};
    return name == type.name || std::ranges::any_of(patterns, [&](const std::string &pattern) {
             return fnmatch(pattern.c_str(), type.name.c_str(), 0) == 0;
           });
  });
}

std::string fieldName(const names::Field &field) {
  if (field.isBase)
    return "(base " + field.type->name + ")";
  if (field.name.empty())
    return "(unnamed at " + std::to_string(field.offset) + ")";
  return isImplicit(field) ? "(vptr)" : std::string(field.name);
}

void describeFields(StructLayout &layout, const StructMap &map, const std::vector<SlotCounts> &counts) {
  uint64_t busiest = 0;
  for (const SlotCounts &slot : counts)
    busiest = std::max(busiest, slot.reads + slot.writes);
  for (size_t i = 0; i < map.slots.size(); ++i) {
    const Slot &slot = map.slots[i];
    for (uint32_t member = 0; member < slot.fieldCount; ++member) {
      const names::Field &field = *map.fields[slot.firstField + member];
      FieldUse use{&field, fieldName(field), counts[i].reads, counts[i].writes, counts[i].copies};
      use.l1Misses = member == 0 ? counts[i].l1Misses : 0;
      if (use.accesses() != 0)
        use.heat = use.accesses() * kOneInSoManyIsHot >= busiest ? Heat::Hot : Heat::Cold;
      use.size = field.bitSize != 0 ? field.size() : slot.size;
      use.neverRead = use.reads == 0 && !isImplicit(field) && slot.begin != slot.end;
      layout.fields.push_back(std::move(use));
    }
    const uint64_t next = i + 1 < map.slots.size() ? map.slots[i + 1].begin : map.size;
    layout.padding += layout.fields.back().paddingAfter = next - std::min(next, slot.end);
  }
}

bool isWorthwhile(const LayoutSuggestion &suggestion, const StructLayout &layout) {
  if (suggestion.after.l1 > suggestion.before.l1)
    return false;
  const uint64_t saved = suggestion.before.l1 - suggestion.after.l1;
  return suggestion.size < layout.type->size ||
         saved >= std::max(kFewestSaved, layout.counts.l1Misses / kOneInSoManySaved);
}

Arrangement arrangementOf(const LayoutSuggestion &suggestion, const StructMap &map) {
  std::vector<uint64_t> offsets(map.fields.size());
  for (const PlacedField &placed : suggestion.order)
    offsets[placed.field] = placed.offset;
  Arrangement arrangement{suggestion.order, {}, suggestion.size};
  for (const Slot &slot : map.slots)
    arrangement.begins.push_back(offsets[slot.firstField]);
  return arrangement;
}

class Check : public Analysis {
public:
  Check(LayoutResult &result, StructMaps &maps) : maps_(maps), present_(result.shape, maps) {
    for (StructLayout &layout : result.structs)
      if (layout.suggestion && layout.suggestion->estimated && trials_.size() < kMaxChecks) {
        const StructMap &map = maps.of(*layout.type);
        trials_.emplace_back(&layout, LayoutTrial(result.shape, maps, &map, arrangementOf(*layout.suggestion, map)));
      }
  }

  Needs needs() const override { return {.objects = true, .history = true}; }
  void see(const Batch &batch) override {
    accesses_.clear();
    for (size_t i = 0; i < batch.touches.size(); ++i)
      accesses_.push_back(StructAccess::of(batch, i, maps_));
    present_.see(accesses_);
    for (auto &[layout, trial] : trials_)
      trial.see(accesses_);
  }
  void finish() override {
    for (auto &[layout, trial] : trials_) {
      LayoutSuggestion &suggestion = *layout->suggestion;
      suggestion.before = present_.misses();
      suggestion.after = trial.misses();
      suggestion.estimated = false;
      if (!isWorthwhile(suggestion, *layout))
        layout->suggestion.reset();
    }
  }

private:
  StructMaps &maps_;
  LayoutTrial present_;
  std::vector<std::pair<StructLayout *, LayoutTrial>> trials_;
  std::vector<StructAccess> accesses_;
};

} // namespace

struct Layout::State {
  State(const Trace &itsTrace, const HierarchyShape &hierarchy)
      : trace(itsTrace), shape(hierarchy), counts(shape, maps, knowsLibraryCalls(trace)) {}

  Misses simulate(const HierarchyShape &caches, const StructMap *map = nullptr,
                  const Arrangement &arrangement = {}) const {
    LayoutTrial trial(caches, maps, map, arrangement);
    for (const LayoutSample::Run &run : sample.runs())
      trial.see(run.accesses);
    return trial.misses();
  }
  std::optional<LayoutSuggestion> bestOrder(const StructMap &map, const StructRules &rules,
                                            bool &keepsThreadsApart) const;

  const Trace &trace;
  HierarchyShape shape;
  StructMaps maps;
  LayoutCounts counts;
  LayoutSample sample;
  uint64_t sampleMisses = 0; // in L1, with every field where it is
};

std::optional<LayoutSuggestion> Layout::State::bestOrder(const StructMap &map, const StructRules &rules,
                                                         bool &keepsThreadsApart) const {
  std::vector<uint64_t> accesses;
  for (const SlotCounts &slot : counts.slotsOf(map))
    accesses.push_back(slot.reads + slot.writes);
  std::vector<Arrangement> proposals = proposeOrders(map, rules, accesses, sample, maps, shape.l1.line);
  keepsThreadsApart = std::erase_if(proposals, [&](const Arrangement &proposal) {
                        return bringsThreadsTogether(map, counts.slotsOf(map), proposal, shape.l1.line);
                      }) != 0;
  if (proposals.empty())
    return std::nullopt;
  std::vector<std::tuple<uint64_t, uint64_t, const Arrangement *>> ranks;
  ranks.reserve(proposals.size());
  for (const Arrangement &proposal : proposals)
    ranks.emplace_back(simulate(onlyFirstLevel(shape), &map, proposal).l1, proposal.size, &proposal);
  const auto [misses, size, best] = std::ranges::min(ranks);
  if (sample.isWhole())
    return LayoutSuggestion{best->order, size, simulate(shape), simulate(shape, &map, *best)};

  const uint64_t all = counts.total().l1Misses;
  const double share = sampleMisses == 0 ? 1 : static_cast<double>(misses) / static_cast<double>(sampleMisses);
  return LayoutSuggestion{
      best->order, size, {all}, {static_cast<uint64_t>(std::llround(share * static_cast<double>(all)))}, true};
}

Layout::Layout(const Trace &trace, const HierarchyShape &shape) : state_(std::make_unique<State>(trace, shape)) {}
Layout::~Layout() = default;

void Layout::see(const Batch &batch) {
  state_->counts.see(batch);
  state_->sample.see(batch, state_->maps);
}

void Layout::finish() {
  state_->counts.finish();
  state_->sample.finish();
  state_->sampleMisses = state_->simulate(onlyFirstLevel(state_->shape)).l1;
}

LayoutResult Layout::result(const Grouping &grouping, const LayoutChoice &choice) const {
  const LayoutCounts &counts = state_->counts;
  std::vector<const StructMap *> chosen;
  for (const StructMap &map : state_->maps.all())
    if (counts.of(map).accesses != 0 && !map.slots.empty() && isChosen(*map.type, choice))
      chosen.push_back(&map);
  std::ranges::sort(chosen, {}, [&](const StructMap *map) {
    return std::tuple(~counts.of(*map).l1Misses, ~counts.of(*map).accesses, std::string_view(map->type->name), map->id);
  });
  LayoutResult result{state_->shape, grouping.by(), counts.total(), state_->sample.counted(), chosen.size(), {}};
  chosen.resize(std::min(chosen.size(), choice.top));
  if (!state_->trace.gaps().empty() && !state_->trace.recording().onlyEnd)
    result.whyNoOrders =
        "No order is suggested, since the trace has gaps, and what it lacks may use the fields otherwise.";

  result.structs.resize(chosen.size());
  support::parallelFor(chosen.size(), choice.jobs, [&](size_t index) {
    const StructMap *map = chosen[index];
    StructLayout &layout = result.structs[index];
    layout.type = map->type;
    layout.counts = counts.of(*map);
    describeFields(layout, *map, counts.slotsOf(*map));
    if (grouping.by() != GroupBy::Field)
      layout.rows = grouping.rank(counts.byContext(*map),
                                  [](const StructCounts &row) { return std::pair(row.l1Misses, row.accesses); });
    const std::optional<StructRules> rules = StructRules::of(*map);
    layout.movable = rules.has_value();
    if (rules && rules->movable().size() > 1 && result.whyNoOrders.empty())
      layout.suggestion = state_->bestOrder(*map, *rules, layout.keepsThreadsApart);
    if (layout.suggestion && !isWorthwhile(*layout.suggestion, layout))
      layout.suggestion.reset();
  });
  return result;
}

std::unique_ptr<Analysis> Layout::checkOf(LayoutResult &result) {
  const bool anyIsEstimated = std::ranges::any_of(
      result.structs, [](const StructLayout &layout) { return layout.suggestion && layout.suggestion->estimated; });
  return anyIsEstimated ? std::make_unique<Check>(result, state_->maps) : nullptr;
}

} // namespace memreel::analysis
