#include "analysis/sharing/sharing.h"

#include "analysis/lanes.h"
#include "analysis/shadow.h"
#include "analysis/sharing/sharing_tally.h"
#include "analysis/sources.h"

namespace memreel::analysis {
namespace {

// When a line has this many uses, the rarer half makes room.
constexpr size_t kMostPrivateUses = 32;
constexpr size_t kMostSharedUses = 256;
constexpr size_t kMostUsesAtLimit = 4;

struct Line {
  std::vector<LineUse> uses;
  uint32_t lane = 0;      // the last to touch it
  bool exclusive = false; // no other lane's use is fresh
  bool written = false;
  bool shared = false;
  bool crowded = false;
};

/// The part of an access that lies in one line.
struct Piece {
  size_t touch;
  uint64_t index; // of the line
  unsigned first;
  unsigned end;
};

} // namespace

class Sharing::State {
public:
  State(Run &run, const SharingOptions &options)
      : options_(options), shift_(std::countr_zero(options.lineBytes)), lanes_(run.trace()), tally_(run, options) {
    std::map<uint32_t, std::set<uint32_t>> threads;
    for (const Stream &stream : run.trace().streams())
      threads[stream.process].insert(stream.thread);
    for (const auto &[process, ids] : threads) {
      mostThreads_ = std::max<size_t>(mostThreads_, ids.size());
      if (ids.size() > 1)
        threaded_[globalAddress(process, 0)] = process;
    }
  }

  void see(const Batch &batch) {
    // Another analysis may have asked for what came before `--from`.
    if (!batch.inWindow || !threaded_.contains(globalAddress(batch.process, 0)))
      return;
    lane_ = lanes_.of(batch.thread);
    sources_.extend(batch);
    hints_.resize(batch.contextCount);
    const unsigned lineBytes = options_.lineBytes;
    auto seeOne = [&](size_t i, uint64_t index, Line *line) {
      const Touch &touch = batch.touches[i];
      unsigned first = touch.address & (lineBytes - 1);
      bool followed = true;
      for (unsigned end = first + touch.size;; end -= lineBytes, first = 0) {
        if (line)
          seePiece(*line, batch, {i, index, first, std::min(end, lineBytes)});
        else
          followed = false;
        if (end <= lineBytes) [[likely]]
          break;
        line = lines_.at(++index, mayGrow());
      }
      if (!followed)
        unfollowed_ += touch.counted;
    };
    lines_.forTouches(batch, 0, batch.touches.size(), shift_, [this] { return mayGrow(); }, seeOne);
  }

  /// A new block has nothing to do with what its bytes were used for before.
  void seeHeap(const HeapChange &change) {
    const HeapEvent &event = change.event;
    if (event.size == 0 || event.kind == HeapEventKind::Unmap || lines_.cells() == 0)
      return;
    const uint64_t first = globalAddress(event.process, event.address);
    const uint64_t end = first + std::min(event.size, kAddressSpace - first % kAddressSpace);
    lines_.forRange(first >> shift_, ((end - 1) >> shift_) + 1, [&](uint64_t index, Line &line) {
      const uint64_t start = index << shift_;
      const uint64_t mask =
          bitsBetween(std::max(first, start) - start, std::min<uint64_t>(end - start, options_.lineBytes));
      auto overlaps = [&](const LineUse &use) { return (use.mask & mask) != 0; };
      if (!line.shared)
        std::erase_if(line.uses, overlaps);
      if (line.shared ? std::ranges::any_of(line.uses, overlaps) : line.uses.empty())
        settle(index, line);
    });
  }

  void finish() {
    lines_.forAll([&](uint64_t index, Line &line) { settle(index, line); });
    lines_.release(0, UINT64_MAX, [](uint64_t, Line &) {});
  }

  SharingResult result(const Grouping &grouping) const {
    SharingResult result;
    result.options = options_;
    result.by = grouping.by();
    result.threads = mostThreads_;
    result.crowdedLines = crowdedLines_;
    result.unfollowed = unfollowed_;
    tally_.fill(result, grouping);
    return result;
  }

private:
  static constexpr uint64_t kAddressSpace = uint64_t{1} << 48;

  bool mayGrow() const { return lines_.bytes() + useBytes_ < options_.maxMemory; }

  [[gnu::always_inline]] void seePiece(Line &line, const Batch &batch, const Piece &piece) {
    const Touch &touch = batch.touches[piece.touch];
    const uint32_t source = sources_.of(touch.context);
    const size_t hint = hints_[source];
    LineUse *use = hint < line.uses.size() ? &line.uses[hint] : nullptr;
    if (!use || use->source != source || use->lane != lane_)
      use = &findUse(line, batch, piece, source);
    if (line.lane != lane_ || (touch.write && !line.exclusive))
      takeLine(line, *use);
    use->mask |= bitsBetween(piece.first, piece.end);
    ++use->count;
    use->size = std::max<unsigned>(use->size, piece.end - piece.first);
    use->counted |= touch.counted;
  }

  static void takeLine(Line &line, LineUse &use) {
    if (line.lane != use.lane && line.lane != 0) {
      line.shared = true;
      line.exclusive = false;
      auto isFresh = [&](const LineUse &other) { return other.fresh && other.lane == use.lane; };
      if (line.written && !use.fresh && std::ranges::none_of(line.uses, isFresh))
        ++use.seenTransfers;
    }
    line.lane = use.lane;
    use.fresh = true;
    if (!use.write)
      return;
    if (line.shared)
      for (LineUse &other : line.uses)
        other.fresh = other.lane == use.lane;
    line.written = line.exclusive = true;
  }

  LineUse &findUse(Line &line, const Batch &batch, const Piece &piece, uint32_t source) {
    auto found =
        std::ranges::find_if(line.uses, [&](const LineUse &use) { return use.source == source && use.lane == lane_; });
    LineUse &use = found != line.uses.end() ? *found : addUse(line, batch, piece, source);
    hints_[source] = &use - line.uses.data();
    return use;
  }

  LineUse &addUse(Line &line, const Batch &batch, const Piece &piece, uint32_t source) {
    const Touch &touch = batch.touches[piece.touch];
    const Placement &placement = batch.placements[piece.touch];
    if (line.uses.size() == line.uses.capacity())
      makeRoom(line);
    const auto start = static_cast<int64_t>((piece.index << shift_) % kAddressSpace);
    auto fromStart = [&](uint64_t address, int64_t least) {
      return std::clamp<int64_t>(static_cast<int64_t>(address % kAddressSpace) - start, least, options_.lineBytes);
    };
    return line.uses.emplace_back(
        LineUse{.mask = 0,
                .source = source,
                .lane = lane_,
                .count = 0,
                .size = 0,
                .write = touch.write,
                .counted = false,
                .fresh = line.lane == lane_,
                .recordStart = fromStart(touch.address - placement.recordOffset, kFarBefore),
                .objectStart = static_cast<int32_t>(fromStart(placement.objectAddress, INT32_MIN)),
                .thread = batch.thread,
                .seenTransfers = 0});
  }

  void makeRoom(Line &line) {
    std::vector<LineUse> &uses = line.uses;
    const size_t count = uses.size();
    if (count < (!mayGrow() ? kMostUsesAtLimit : line.shared ? kMostSharedUses : kMostPrivateUses)) {
      uses.reserve(std::max<size_t>(2 * count, 2));
      useBytes_ += (uses.capacity() - count) * sizeof(LineUse);
      return;
    }
    std::ranges::nth_element(uses, uses.begin() + count / 2, std::greater(),
                             [](const LineUse &use) { return uint64_t{use.count}; });
    uses.resize(count / 2);
    line.crowded = true;
  }

  /// Counts its conflicts, and starts it afresh.
  void settle(uint64_t index, Line &line) {
    if (line.shared && line.written) {
      const uint64_t start = index << shift_;
      tally_.add({threaded_.at(start - start % kAddressSpace), start % kAddressSpace}, conflictsOf(line.uses));
      crowdedLines_ += line.crowded;
    }
    line.uses.clear();
    line = {.uses = std::move(line.uses)};
  }

  const SharingOptions options_;
  const unsigned shift_;
  std::map<uint64_t, uint32_t> threaded_; // processes, by the globalAddress of zero
  uint32_t mostThreads_ = 0;
  Sources sources_;
  Lanes lanes_;
  uint32_t lane_ = 0;          // of the batch
  std::vector<uint8_t> hints_; // for each source, where its last use stood in its line
  Shadow<Line, 64> lines_;
  uint64_t useBytes_ = 0;
  SharingTally tally_;
  uint64_t crowdedLines_ = 0;
  uint64_t unfollowed_ = 0;
};

Sharing::Sharing(Run &run, const SharingOptions &options) : state_(std::make_unique<State>(run, options)) {}
Sharing::~Sharing() = default;
void Sharing::see(const Batch &batch) { state_->see(batch); }
void Sharing::seeHeap(const HeapChange &change) { state_->seeHeap(change); }
void Sharing::finish() { state_->finish(); }
SharingResult Sharing::result(const Grouping &grouping) const { return state_->result(grouping); }

} // namespace memreel::analysis
