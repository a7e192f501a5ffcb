#include "query/memory/search_scope.h"

#include "replay/contents.h"

#include <algorithm>
#include <ranges>

namespace memreel::query {
namespace {

using Mapping = format::SharedMappingDefinition;

Instant startOf(const Mapping &mapping) { return {mapping.stamp, mapping.stream, mapping.tick}; }

class ScopeBuilder {
public:
  ScopeBuilder(const scan::Timeline &timeline, const scan::HeapTimeline &heap, Instant before)
      : timeline_(timeline), heap_(heap), before_(before),
        mappings_(timeline.trace().contents().index().sharedMappings) {}

  /// The latest shared mapping that overlaps the span, unless its bytes have been given to something else since.
  const Mapping *mappingOf(const Span &span) const {
    const std::map<uint32_t, Instant> lineage =
        mappings_.empty() ? std::map<uint32_t, Instant>() : timeline_.lineage(span.process, before_);
    for (const Mapping &mapping : std::views::reverse(mappings_)) {
      const auto limit = lineage.find(mapping.process);
      if (limit == lineage.end() || limit->second < startOf(mapping) || !span.overlaps(mapping.address, mapping.size))
        continue;
      const auto reuses = [&](const scan::HeapChange &change) {
        return change.event.kind == HeapEventKind::Map && startOf(mapping) < change.instant;
      };
      if (std::ranges::none_of(heap_.changesOf(span.within(mapping.address, mapping.size), before_), reuses))
        return &mapping;
    }
    return nullptr;
  }

  void add(const Span &span) {
    const Mapping *mapping = mappingOf(span);
    if (!mapping) {
      scope_.processes.push_back(span.process);
      for (const scan::ScopedEpoch &epoch : timeline_.epochsOf(span.process, before_))
        scope_.epochs.push_back({epoch, span});
      return;
    }
    const Span shared = span.within(mapping->address, mapping->size);
    if (span.address < shared.address)
      add({span.process, span.address, shared.address - span.address});
    if (shared.last() < span.last())
      add({span.process, shared.last() + 1, span.last() - shared.last()});
    const Span inObject{0, shared.address - mapping->address + mapping->offset, shared.size};
    for (const Mapping &other : mappings_)
      if (other.object == mapping->object && inObject.overlaps(other.offset, other.size))
        addMapping(other, inObject.within(other.offset, other.size), mapping->address - mapping->offset);
  }

  SearchScope finish() {
    if (scope_.processes.size() > 1)
      std::ranges::sort(scope_.epochs, {},
                        [](const SearchedEpoch &each) { return std::pair(each.epoch, each.span.address); });
    std::ranges::sort(scope_.processes);
    scope_.processes.erase(std::ranges::unique(scope_.processes).begin(), scope_.processes.end());
    return std::move(scope_);
  }

private:
  /// `askedBase` is the address at which the process that was asked about sees the start of the object.
  void addMapping(const Mapping &mapping, const Span &inObject, uint64_t askedBase) {
    std::map<uint32_t, Instant> holders = descendantsOf(timeline_.trace(), mapping.process);
    std::erase_if(holders, [&](const auto &holder) { return holder.second < Instant{mapping.stamp}; });
    holders[mapping.process] = kEnd;
    const uint64_t base = mapping.address - mapping.offset;
    for (const auto &[process, forked] : holders) {
      const Span span{process, base + inObject.address, inObject.size};
      scope_.processes.push_back(process);
      for (const scan::ScopedEpoch &epoch : timeline_.epochsOf(process, endOf(mapping, span)))
        if (timeline_.trace().contents().stream(epoch.start.stream).process == process && startOf(mapping) < epoch.end)
          scope_.epochs.push_back({epoch, span, askedBase - base, startOf(mapping)});
    }
  }

  /// When the span's process lost the mapping, if that was before the question's instant.
  Instant endOf(const Mapping &mapping, const Span &span) const {
    for (const scan::HeapChange &change : heap_.changesOf(span, before_))
      if ((change.event.kind == HeapEventKind::Map || change.event.kind == HeapEventKind::Unmap) &&
          startOf(mapping) < change.instant)
        return change.instant;
    return before_;
  }

  const scan::Timeline &timeline_;
  const scan::HeapTimeline &heap_;
  Instant before_;
  const std::vector<Mapping> &mappings_;
  SearchScope scope_;
};

} // namespace

SearchScope scopeOf(const scan::Timeline &timeline, const scan::HeapTimeline &heap, const Span &span, Instant before) {
  ScopeBuilder builder(timeline, heap, before);
  builder.add(span);
  return builder.finish();
}

bool isShared(const scan::Timeline &timeline, const scan::HeapTimeline &heap, const Span &span, Instant before) {
  return ScopeBuilder(timeline, heap, before).mappingOf(span) != nullptr;
}

std::map<uint32_t, Instant> descendantsOf(const Trace &trace, uint32_t process) {
  std::map<uint32_t, Instant> descendants;
  for (const Process &other : trace.processes()) {
    if (other.forkedFrom == process)
      descendants[other.id] = {trace.contents().index().startStamps.at(other.id)};
    else if (const auto parent = descendants.find(other.forkedFrom); parent != descendants.end())
      descendants[other.id] = parent->second;
  }
  return descendants;
}

} // namespace memreel::query
