#include "analysis/bulk_reader.h"

#include "replay/stream_reader.h"

#include <cstring>

namespace memreel::analysis {
namespace {

/// The sites of a function are neighbours in memory, and so are their entries.
size_t numberOf(const Site *site) {
  return reinterpret_cast<uintptr_t>(site) / std::bit_floor(sizeof(replay::TalliedSite));
}

} // namespace

BulkReader::Taken BulkReader::read(replay::StreamReader &stream, Touch *const first, uint64_t ticks) {
  const std::span<const replay::Record> records = stream.plainRecords();
  const replay::Record *record = records.data();
  const replay::Record *const end = record + std::min<uint64_t>(records.size(), ticks);
  BySite *const bySite = bySite_.data();
  const CallPath *path = nullptr;
  Touch *out = first;
  size_t selected = 0;
  for (; record != end; ++record) {
    const Site *site = record->site;
    BySite *entry = &bySite[numberOf(site) % kSites];
    if (entry->site != site) [[unlikely]]
      *entry = classify(site);
    if (entry->size == 0) {
      const auto action = static_cast<Action>(entry->context);
      if (action == Action::Call) {
        stream.calls().push(site->location);
        path = nullptr;
      } else if (action == Action::Return) {
        stream.calls().pop();
        path = nullptr;
      } else if (action == Action::Stop) {
        break;
      }
      if (action != Action::AskPath)
        continue;
      if (!path)
        path = finder_.representativeOf(&stream.calls().path());
      ByPath &known = byPath_[(numberOf(site) + size_t{path->id} * 613) % kPaths];
      if (known.touch.site != site || known.path != path) [[unlikely]]
        known = {touchOf(site, path), path};
      entry = &known.touch;
    }
    if (record->address > UINT64_MAX - UINT16_MAX) [[unlikely]]
      break;
    static_assert(sizeof(BySite) == sizeof(Touch) && offsetof(BySite, counted) == offsetof(Touch, counted));
    selected += entry->counted;
    std::memcpy(static_cast<void *>(out), entry, sizeof *out);
    out++->address = record->address;
  }
  stream.skipPlain(record - records.data());
  return {static_cast<size_t>(out - first), selected};
}

BulkReader::BySite BulkReader::classify(const Site *site) {
  auto action = [&](Action what) { return BySite{site, static_cast<uint32_t>(what)}; };
  if (replay::isNotice(site))
    return action(Action::Stop);
  if (site->kind > SiteKind::Write)
    return action(site->kind == SiteKind::Call     ? Action::Call
                  : site->kind == SiteKind::Return ? Action::Return
                                                   : Action::Skip);
  if (site->size == 0 || site->size > UINT16_MAX)
    return action(Action::Stop);
  return finder_.entryOf(site).needsPath ? action(Action::AskPath) : touchOf(site, nullptr);
}

BulkReader::BySite BulkReader::touchOf(const Site *site, const CallPath *path) {
  ContextFinder::Entry &entry = finder_.entryOf(site);
  return {site, finder_.contextOf<false>(entry, {site, path}), static_cast<uint16_t>(site->size), entry.write,
          entry.selected};
}

} // namespace memreel::analysis
