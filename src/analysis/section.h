// An analysis as a section of the report: how it is set up, what it found, and the data that its script draws.
//
// Each analysis has its section in NAME_section.cpp and NAME_section.js. src/report runs them all in one pass, calls
// `conclude` on each, and then asks for findings and data.
#pragma once

#include "analysis/cache/cache_shape.h"
#include "analysis/finding.h"
#include "analysis/run.h"

namespace memreel::analysis {

inline constexpr size_t kMostRowsInPage = 2000;
inline constexpr size_t kMostFindingsOfASection = 3;
// What happens less often than this, or has a smaller share of Overview::cost, is left to the tables.
inline constexpr uint64_t kFewestTimes = 1000;
inline constexpr double kLeastCostShare = 0.01;

struct SectionSetup {
  Run &run;
  HierarchyShape shape;
  bool withMissCauses = false;
  bool withPrefetcher = false;
  /// Below 1 if the heap's blocks take so much memory that sections must keep less shadow memory than usual.
  double memoryShare = 1;

  uint64_t shareOf(uint64_t usualBytes) const {
    return static_cast<uint64_t>(memoryShare * static_cast<double>(usualBytes));
  }
};

/// The groupings that the page offers.
class Groupings {
public:
  explicit Groupings(const Contexts &contexts)
      : all_{{{contexts, GroupBy::Line},
              {contexts, GroupBy::Function},
              {contexts, GroupBy::Object},
              {contexts, GroupBy::Field}}} {}

  std::span<const Grouping> all() const { return all_; }
  const Grouping &byLine() const { return all_.front(); }
  const Grouping &byField() const { return all_.back(); }

private:
  std::array<Grouping, 4> all_;
};

struct LineCounts {
  const SourceLocation *line = nullptr;
  uint64_t reads = 0;
  uint64_t writes = 0;
  uint64_t l1Misses = 0;
  uint64_t llMisses = 0;
  double missCost = 0;
};

/// What sections tell one another and the source listing.
struct Overview {
  uint64_t accesses = 0;
  double missCost = 0;
  uint64_t peakHeapBytes = 0;
  std::vector<LineCounts> accessesByLine; // the busiest first
  std::vector<LineCounts> missesByLine;
  std::vector<const SourceLocation *> otherPlaces; // that the page links to, though they make no access; may be null

  /// Of the whole run, in the unit of Finding::cost.
  double cost() const { return static_cast<double>(accesses) + missCost; }
};

class Section {
public:
  virtual ~Section() = default;

  virtual Analysis &analysis() = 0;
  /// Works out its results, once the analysis has seen the trace.
  virtual void conclude(const Groupings &groupings, Overview &overview) = 0;
  /// What is worth acting on. `earlier` has the findings of the sections before it, so that it need not repeat them.
  virtual std::vector<Finding> findings(const Overview &, const std::vector<Finding> & /*earlier*/) const { return {}; }
  /// Plain facts that follow the ranked findings, such as the busiest line.
  virtual std::vector<Finding> closingFindings(const std::vector<Finding> & /*ranked*/) const { return {}; }

  struct Room {
    size_t rows;  // of each table
    size_t bytes; // only a section without such tables need heed this
  };
  /// What report/page/data.d.ts describes.
  virtual Json json(Room room) = 0;
};

std::unique_ptr<Section> makeCacheSection(const SectionSetup &setup);
std::unique_ptr<Section> makeHeapSection(const SectionSetup &setup);
std::unique_ptr<Section> makeHeatMapSection(const SectionSetup &setup);
std::unique_ptr<Section> makeLayoutSection(const SectionSetup &setup);
std::unique_ptr<Section> makeReuseSection(const SectionSetup &setup);
std::unique_ptr<Section> makeSharingSection(const SectionSetup &setup);
std::unique_ptr<Section> makeTopSection(const SectionSetup &setup);
std::unique_ptr<Section> makeWasteSection(const SectionSetup &setup);

} // namespace memreel::analysis
