#include "errors/threads/race_details.h"

#include "errors/threads/held_locks.h"
#include "names/scene.h"
#include "output/places.h"

#include <fmt/core.h>

namespace memreel::errors {
namespace {

using replay::ReplaySite;

std::string verbOf(const ReplaySite &site, bool isPast) {
  if (site.kind > SiteKind::Write)
    return "releases";
  const char *verb = site.kind == SiteKind::Write ? (isPast ? "wrote" : "writes") : (isPast ? "read" : "reads");
  return fmt::format("{}{}", site.atomic ? "atomically " : "", verb);
}

std::string calleePhrase(const ReplaySite &site) {
  const std::string_view name = replay::calleeName(site);
  return name.empty() ? "" : fmt::format(" in {}", name);
}

class DetailFinder {
public:
  DetailFinder(const names::Names &names, std::span<const RaceSketch> sketches, const Spawns &spawns,
               std::vector<Finding> &findings)
      : names_(names), scene_(names), sketches_(sketches), spawns_(spawns), findings_(findings) {
    for (const RaceSketch &sketch : sketches) {
      const uint32_t site = sketch.conflict.earlierSite->id;
      isEarlierSite_.resize(std::max<size_t>(isEarlierSite_.size(), site + 1));
      isEarlierSite_[site] = true;
      earlier_[keyOf(sketch.conflict)];
    }
  }

  void run(scan::ScanOptions options) {
    const scan::Scan scan(names_.trace(), std::move(options));
    scan::Reader reader = scan.read();
    scene_.follow(reader);
    for (scan::Walker *walker = nullptr; !sketches_.empty() && (walker = reader.nextRun());) {
      const replay::Record &record = walker->takeRecord();
      const ReplaySite &site = *record.site;
      while (!sketches_.empty() && sketches_.front().later.position() == walker->instant().position()) {
        complete(sketches_.front(), walker->stream());
        sketches_ = sketches_.subspan(1);
      }
      if (site.id < isEarlierSite_.size() && isEarlierSite_[site.id])
        remember(*walker);
      else if (site.note != format::Note::None)
        locks_[walker->stream().process].see(*walker, record);
    }
  }

private:
  using EarlierKey = std::tuple<uint32_t, uint32_t, uint64_t>; // site, thread and byte

  /// The latest access with its key. If the one that the first pass saw was unordered, so is this.
  struct Earlier {
    scan::Instant instant;
    uint64_t address = 0;
    uint64_t size = 0;
    std::vector<HeldLock> locks;
  };

  static EarlierKey keyOf(const Conflict &conflict) {
    return {conflict.earlierSite->id, conflict.earlierThread, conflict.address};
  }

  void remember(const scan::Walker &walker) {
    const Access &access = walker.access();
    const uint32_t site = replay::replaySite(*access.site).id;
    const EarlierKey end{site, access.thread, access.address + access.value.size()};
    for (auto entry = earlier_.lower_bound({site, access.thread, access.address});
         entry != earlier_.end() && entry->first < end; ++entry) {
      Earlier &earlier = entry->second;
      earlier.instant = walker.instant();
      earlier.address = access.address;
      earlier.size = access.value.size();
      const std::span<const HeldLock> locks = locks_[access.process].of(access.thread);
      earlier.locks.assign(locks.begin(), locks.end());
    }
  }

  void addLocks(Finding &finding, Role role, uint32_t process, std::span<const HeldLock> locks) {
    for (const HeldLock &lock : locks) {
      const names::Place place = scene_.place(process, lock.address, lock.size);
      finding.related.push_back({role,
                                 {lock.position, lock.location},
                                 fmt::format("took {}{}, and held it at that access", output::placeName(place),
                                             lock.isShared ? " for reading" : ""),
                                 place});
    }
  }

  void complete(const RaceSketch &sketch, const Stream &stream) {
    Finding &finding = findings_[sketch.finding];
    const Conflict &conflict = sketch.conflict;
    const ReplaySite &earlierSite = *conflict.earlierSite;
    const Earlier &earlier = earlier_.at(keyOf(conflict));
    const names::Place earlierPlace = scene_.place(stream.process, earlier.address, earlier.size);
    const names::Place laterPlace = scene_.place(stream.process, sketch.address, sketch.size);
    finding.place = earlier.size < sketch.size ? earlierPlace : laterPlace;
    finding.description =
        fmt::format("{} {}{}, and nothing orders that after a {} by thread {}", verbOf(*sketch.site, false),
                    output::placeName(laterPlace), calleePhrase(*sketch.site),
                    earlierSite.kind == SiteKind::Write ? "write" : "read", conflict.earlierThread);
    addLocks(finding, Role::HeldLock, stream.process, locks_[stream.process].of(stream.thread));
    finding.related.push_back(
        {Role::EarlierAccess,
         {earlier.instant.position(), earlierSite.location},
         fmt::format("{} {}{}", verbOf(earlierSite, true), output::placeName(earlierPlace), calleePhrase(earlierSite)),
         earlierPlace});
    addLocks(finding, Role::EarlierHeldLock, stream.process, earlier.locks);
    for (const uint32_t thread : {stream.thread, conflict.earlierThread})
      if (const auto spawn = spawns_.find(thread); spawn != spawns_.end())
        finding.related.push_back({Role::Spawn, spawn->second, fmt::format("started thread {}", thread)});

    if (finding.isCertain() && !names_.timeline().holes(stream.process, earlier.instant, sketch.later).empty())
      finding.doubt =
          "the trace lacks some of what the threads did between the two accesses, which may have ordered them";
  }

  const names::Names &names_;
  names::Scene scene_;
  std::span<const RaceSketch> sketches_; // those still to come
  const Spawns &spawns_;
  std::vector<Finding> &findings_;
  std::vector<bool> isEarlierSite_; // by id
  std::map<EarlierKey, Earlier> earlier_;
  std::unordered_map<uint32_t, HeldLocks> locks_; // by process
};

} // namespace

void addRaceDetails(const names::Names &names, scan::ScanOptions options, std::span<const RaceSketch> sketches,
                    const Spawns &spawns, std::vector<Finding> &findings) {
  if (!sketches.empty())
    DetailFinder(names, sketches, spawns, findings).run(std::move(options));
}

} // namespace memreel::errors
