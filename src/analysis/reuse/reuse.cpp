#include "analysis/reuse/reuse.h"

#include "analysis/cache/cache_shape.h"
#include "analysis/modern_cpu.h"
#include "analysis/reuse/stack_distances.h"
#include "analysis/shadow.h"

#include <numeric>

namespace memreel::analysis {
namespace {

constexpr size_t kWindows = 256;
constexpr size_t kCoarseWindows = 16;
constexpr uint16_t kTouched = 0x8000;

struct Line {
  uint32_t stamp = 0;
  uint16_t window = 0; // the last in which it was counted, with kTouched
};

/// Counts lookups by the highest bit in which this window's number differs from that of their line's last lookup. That
/// tells which of them are still the first of their line once neighbouring windows have been joined.
struct WindowCounts {
  static constexpr size_t kNew = 16;

  Position start;
  std::array<uint64_t, kNew + 1> byAge{};
};

void joinPairs(std::vector<WindowCounts> &windows) {
  std::vector<WindowCounts> joined((windows.size() + 1) / 2);
  for (size_t i = 0; i < windows.size(); ++i) {
    if (i % 2 == 0)
      joined[i / 2].start = windows[i].start;
    for (size_t age = 1; age <= WindowCounts::kNew; ++age)
      joined[i / 2].byAge[age == WindowCounts::kNew ? age : age - 1] += windows[i].byAge[age];
  }
  windows = std::move(joined);
}

WorkingSet workingSetOf(std::vector<WindowCounts> windows, uint64_t length, size_t most, uint32_t lineBytes) {
  for (; windows.size() > most; length *= 2)
    joinPairs(windows);
  WorkingSet set{length, {}};
  uint64_t footprint = 0;
  for (const auto &[start, byAge] : windows) {
    footprint += byAge.back();
    const uint64_t lines = std::accumulate(byAge.begin() + 1, byAge.end(), uint64_t{0});
    set.points.push_back({start, lines * lineBytes, footprint * lineBytes});
  }
  return set;
}

constexpr size_t kBinsPerOctave = 8;
constexpr size_t kBins = 33 * kBinsPerOctave;

/// The exponent and first three bits of a double, which is quicker than a search for the highest bit. The octave is
/// the distance's width in bits, and distances below 16 have a bin each.
size_t binOf(uint32_t distance) {
  const auto odd = static_cast<double>(2 * int64_t{distance} + 1);
  return (std::bit_cast<uint64_t>(odd) - std::bit_cast<uint64_t>(1.0)) >> 49;
}

uint64_t startOfNextBin(uint64_t start) {
  return start + std::max<uint64_t>(std::bit_floor(start) / kBinsPerOctave, 1);
}

} // namespace

uint64_t ReuseCounts::reuses() const { return std::accumulate(octaves.begin(), octaves.end(), uint64_t{0}); }

uint64_t ReuseCounts::linesFor(unsigned percent) const {
  const uint64_t wanted = (reuses() * percent + 99) / 100;
  uint64_t hits = 0;
  for (size_t octave = 0; octave < octaves.size() && wanted != 0; ++octave) {
    hits += octaves[octave];
    if (hits >= wanted)
      return uint64_t{1} << octave;
  }
  return 0;
}

ReuseCounts &ReuseCounts::operator+=(const ReuseCounts &other) {
  first += other.first;
  misses += other.misses;
  for (size_t octave = 0; octave < octaves.size(); ++octave)
    octaves[octave] += other.octaves[octave];
  return *this;
}

class Reuse::State {
public:
  explicit State(const ReuseOptions &options)
      : options_(options), shift_(std::countr_zero(options.lineBytes)),
        cacheLines_(std::min<uint64_t>(options.cacheBytes >> shift_, StackDistances::kFirst)) {}

  void see(const Batch &batch) {
    byContext_.resize(batch.contextCount);
    const size_t count = batch.touches.size();
    if (!batch.inWindow)
      return seeTouches(batch, 0, count);
    for (size_t begin = 0; begin < count;) {
      if (leftInWindow_ == 0)
        openWindow({batch.stream, batch.ticks[begin]});
      const size_t taken = std::min<uint64_t>(leftInWindow_, count - begin);
      seeTouches(batch, begin, begin + taken);
      leftInWindow_ -= taken;
      begin += taken;
    }
  }

  ReuseResult result(const Grouping &grouping) const {
    ReuseResult result;
    result.options = options_;
    result.by = grouping.by();
    result.rows =
        grouping.rank(byContext_, [](const ReuseCounts &row) { return std::pair(row.misses, row.lookups()); });
    for (const Row<ReuseCounts> &row : result.rows)
      result.total += row.counts;
    uint64_t misses = result.total.lookups();
    for (uint64_t lines = 0; misses != 0 && (lines == 0 || misses > result.total.first);) {
      misses -= bins_[binOf(lines)];
      lines = startOfNextBin(lines);
      result.curve.push_back({lines << shift_, misses});
    }
    result.workingSet = workingSetOf(windows_, windowLength_, kWindows, options_.lineBytes);
    result.coarseWorkingSet = workingSetOf(windows_, windowLength_, kCoarseWindows, options_.lineBytes);
    return result;
  }

private:
  void openWindow(Position start) {
    if (windows_.size() == kWindows) {
      joinPairs(windows_);
      windowLength_ *= 2;
      lines_.forAll(
          [](uint64_t, Line &line) { line.window = (line.window & kTouched) | (line.window % kWindows / 2); });
    }
    windowNumber_ = kTouched | windows_.size();
    window_ = &windows_.emplace_back(WindowCounts{start});
    leftInWindow_ = windowLength_;
  }

  void seeTouches(const Batch &batch, size_t begin, size_t end) {
    if (options_.lineBytes == kUsualLineBytes)
      runOnModernCpu([&] { seeTouches(batch, begin, end, std::countr_zero(kUsualLineBytes)); });
    else
      seeTouches(batch, begin, end, shift_);
  }

  [[gnu::always_inline]] void seeTouches(const Batch &batch, size_t begin, size_t end, unsigned shift) {
    const Touch *touches = batch.touches.data();
    const uint64_t offsetMask = (uint64_t{1} << shift) - 1;
    lines_.forTouches(
        batch, begin, end, shift, [] { return true; },
        [&](size_t i, uint64_t index, Line *line) __attribute__((always_inline)) {
          const Touch &touch = touches[i];
          for (uint64_t more = ((touch.address & offsetMask) + touch.size - 1) >> shift;; --more) {
            lookUp(*line, touch);
            if (more == 0) [[likely]]
              break;
            line = lines_.at(++index);
          }
        });
  }

  [[gnu::always_inline]] void lookUp(Line &line, const Touch &touch) {
    const uint32_t distance = distances_.lookUp(line.stamp, [this] { renumber(); });
    if (!touch.counted) [[unlikely]]
      return;
    if (line.window != windowNumber_) [[unlikely]] {
      ++window_->byAge[std::bit_width<unsigned>(line.window ^ windowNumber_)];
      line.window = windowNumber_;
    }
    ReuseCounts &counts = byContext_[touch.context];
    if (distance >= cacheLines_) [[unlikely]] {
      ++counts.misses;
      if (distance == StackDistances::kFirst) {
        ++counts.first;
        return;
      }
    }
    const size_t bin = binOf(distance);
    ++counts.octaves[bin / kBinsPerOctave];
    ++bins_[bin];
  }

  [[gnu::noinline]] void renumber() {
    distances_.renumber(lines_.cells(),
                        [&](const auto &change) { lines_.forAll([&](uint64_t, Line &line) { change(line.stamp); }); });
  }

  const ReuseOptions options_;
  const unsigned shift_;
  const uint32_t cacheLines_;
  Shadow<Line, 256> lines_;
  StackDistances distances_;
  std::vector<ReuseCounts> byContext_;
  std::array<uint64_t, kBins> bins_{};

  std::vector<WindowCounts> windows_;
  WindowCounts *window_ = nullptr;
  uint16_t windowNumber_ = 0;
  uint64_t windowLength_ = 1;
  uint64_t leftInWindow_ = 0;
};

Reuse::Reuse(const ReuseOptions &options) : state_(std::make_unique<State>(options)) {}
Reuse::~Reuse() = default;
void Reuse::see(const Batch &batch) { state_->see(batch); }
ReuseResult Reuse::result(const Grouping &grouping) const { return state_->result(grouping); }

} // namespace memreel::analysis
