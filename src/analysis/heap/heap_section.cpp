// The report's section on who allocates.
#include "analysis/heap/heap_answer.h"
#include "analysis/section.h"
#include "output/json.h"

namespace memreel::analysis {
namespace {

constexpr size_t kMostFrames = 16;

class HeapSection final : public Section {
public:
  explicit HeapSection(const SectionSetup &setup) : heap_(setup.run) {}

  Analysis &analysis() override { return heap_; }

  void conclude(const Groupings &, Overview &overview) override {
    result_ = heap_.result();
    overview.peakHeapBytes = result_.total.peak.bytes;
    for (const HeapRow &row : firstRows(result_.rows, kMostRowsInPage)) {
      overview.otherPlaces.push_back(row.namedAfter);
      overview.otherPlaces.insert(overview.otherPlaces.end(), row.group.frames.begin(), row.group.frames.end());
    }
  }

  std::vector<Finding> findings(const Overview &overview, const std::vector<Finding> &) const override {
    return mainHeapAdvice(result_, overview.cost());
  }

  Json json(Room room) override {
    Json json = heapJson(result_, room.rows);
    const HeapRow *source = result_.rows.data();
    for (Json &row : json["rows"]) {
      const SourceLocation *namedAfter = source++->namedAfter;
      row["named_after"] = locationJson(namedAfter ? *namedAfter : SourceLocation());
      const size_t frames = row["stack"].size();
      row["frame_count"] = frames;
      if (Json &stack = row["stack"]; frames > kMostFrames)
        stack.erase(stack.begin() + kMostFrames, stack.end());
    }
    return json;
  }

private:
  Heap heap_;
  HeapResult result_;
};

} // namespace

std::unique_ptr<Section> makeHeapSection(const SectionSetup &setup) { return std::make_unique<HeapSection>(setup); }

} // namespace memreel::analysis
