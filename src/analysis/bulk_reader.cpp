#include "analysis/bulk_reader.h"

#include "replay/stream_reader.h"

#include <cstring>

namespace memreel::analysis {
namespace {

/// The sites of a function are neighbours in memory, and so are their entries.
size_t numberOf(const Site *site) {
  return reinterpret_cast<uintptr_t>(site) / std::bit_floor(sizeof(replay::ReplaySite));
}

} // namespace

BulkReader::Taken BulkReader::read(replay::StreamReader &stream, Touch *const first, uint64_t ticks) {
  const std::span<const replay::Record> records = stream.plainRecords();
  const replay::Record *record = records.data();
  const replay::Record *const end = record + std::min<uint64_t>(records.size(), ticks);
  Entry *const entries = entries_.data();
  const CallPath *path = nullptr;
  Touch *out = first;
  size_t selected = 0;
  for (; record != end; ++record) {
    const Site *site = record->site;
    Entry &entry = entries[numberOf(site) % kEntries];
    if (entry.site != site) [[unlikely]]
      entry = entryOf(site);
    if (entry.action == Action::TakeOnPath) {
      if (!path) [[unlikely]]
        path = finder_.representativeOf(&stream.calls().path());
      if (entry.path != path) [[unlikely]]
        setPath(entry, path);
    } else if (entry.action != Action::Take) [[unlikely]] {
      if (entry.action == Action::Skip)
        continue;
      if (entry.action == Action::Stop)
        break;
      entry.action == Action::Call ? stream.calls().push(site->location) : stream.calls().pop();
      path = nullptr;
      continue;
    }
    const uint64_t address = record->address;
    if (address > UINT64_MAX - UINT16_MAX) [[unlikely]]
      break;
    static_assert(offsetof(Touch, context) + offsetof(Entry::Rest, counted) == offsetof(Touch, counted));
    selected += entry.rest.counted;
    std::memcpy(reinterpret_cast<char *>(out) + offsetof(Touch, context), &entry.rest, sizeof entry.rest);
    out++->address = address;
  }
  stream.skipPlain(record - records.data());
  return {static_cast<size_t>(out - first), selected};
}

BulkReader::Entry BulkReader::entryOf(const Site *site) {
  Entry entry{.site = site};
  if (replay::isNotice(site))
    return entry;
  if (site->kind > SiteKind::Write) {
    entry.action = site->kind == SiteKind::Call     ? Action::Call
                   : site->kind == SiteKind::Return ? Action::Return
                                                    : Action::Skip;
  } else if (site->size != 0 && site->size <= UINT16_MAX) {
    const ContextFinder::Entry &known = finder_.entryOf(site);
    entry.rest = {0, static_cast<uint16_t>(site->size), known.write, known.selected};
    entry.action = known.needsPath ? Action::TakeOnPath : Action::Take;
    if (!known.needsPath)
      setPath(entry, nullptr);
  }
  return entry;
}

void BulkReader::setPath(Entry &entry, const CallPath *path) {
  entry.path = path;
  entry.rest.context = finder_.contextOf<false>(finder_.entryOf(entry.site), {entry.site, path});
}

} // namespace memreel::analysis
