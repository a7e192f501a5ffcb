#include "analysis/sharing/sharing.h"

#include "analysis/caveats.h"
#include "analysis/expressions.h"
#include "analysis/shadow.h"
#include "analysis/sharing/phases.h"
#include "analysis/sharing/sharing_tally.h"
#include "analysis/sharing/stack_groups.h"

namespace memreel::analysis {
namespace {

// When a line has this many uses, the rarer half makes room.
constexpr size_t kMostPrivateUses = 32;
constexpr size_t kMostSharedUses = 256;
constexpr size_t kMostUsesAtLimit = 4;
/// A line with this many uses is counted up once a phase follows them all. Until then they are kept, in case a thread
/// that ran at the same time as they did comes later in the trace.
constexpr size_t kUsesOfPastPhases = 8;

struct Line {
  std::vector<LineUse> uses;
  std::unique_ptr<OrderedPhases> ordered{}; // of those uses, if any are
  uint32_t group = 0;                       // the last to touch it
  bool exclusive = false;                   // no other group's use is fresh
  bool written = false;
  bool shared = false;
  bool crowded = false;
};

/// The part of an access that lies in one line.
struct LinePiece {
  const Touch &touch;
  const Placement &placement;
  uint64_t index; // of the line
  unsigned first;
  unsigned end;
};

} // namespace

class Sharing::State {
public:
  State(Run &run, const SharingOptions &options)
      : options_(options), shift_(std::countr_zero(options.lineBytes)), trace_(run.trace()), groups_(run.trace()),
        phases_(run.trace()), tally_(run, options) {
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
    if (!batch.inWindow || threaded_.empty())
      return;
    isThreaded_ = batch.stream != 0 && threaded_.contains(globalAddress(batch.process, 0));
    if (isThreaded_) {
      thread_ = batch.thread;
      group_ = groups_.of(batch.thread);
      phases_.turnTo(batch.stream);
      expressions_.extend(batch);
      hints_.resize(batch.contextCount);
    }
    batch.forEachInOrder([&](size_t begin, size_t end) { seeTouches(batch, begin, end); },
                         [&](const auto &event) { seeEvent(event, batch); });
  }

  void seeTouches(const Batch &batch, size_t begin, size_t end) {
    if (isThreaded_)
      lines_.forTouches(
          batch, begin, end, shift_, [this] { return mayGrow(); },
          [&](size_t i, uint64_t index, Line *line) { seeTouch(batch.touches[i], batch.placements[i], index, line); });
  }

  /// `line` is the first that it touches, or null if there is no room for that.
  [[gnu::always_inline]] void seeTouch(const Touch &touch, const Placement &placement, uint64_t index, Line *line) {
    const unsigned lineBytes = options_.lineBytes;
    unsigned first = touch.address & (lineBytes - 1);
    bool followed = true;
    for (unsigned end = first + touch.size;; end -= lineBytes, first = 0) {
      if (line)
        seePiece(*line, {touch, placement, index, first, std::min(end, lineBytes)});
      else
        followed = false;
      if (end <= lineBytes) [[likely]]
        break;
      line = lines_.at(++index, mayGrow());
    }
    if (!followed)
      unfollowed_ += touch.counted;
  }

  void seeEvent(const LibraryWrite &write, const Batch &batch) {
    const uint64_t index = globalAddress(batch.process, write.touch.address) >> shift_;
    if (isThreaded_ && write.isOfLock)
      seeTouch(write.touch, write.placement, index, lines_.at(index, mayGrow()));
  }

  void seeEvent(const PhaseChange &change, const Batch &) {
    if (isThreaded_)
      phases_.see(change);
  }

  static void seeEvent(const Escape &, const Batch &) {}
  static void seeEvent(const CacheHint &, const Batch &) {}

  /// A new block has nothing to do with what its bytes were used for before.
  void seeEvent(const HeapChange &event, const Batch &) {
    if (!event.allocates() || event.size == 0 || lines_.cells() == 0)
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
    if (!result.rows.empty())
      noteMissingLibraryCalls(result.caveats, trace_,
                              "phases that a barrier or a join keeps apart count as overlapping");
    noteSharedMemory(result.caveats, trace_, "lines that move between processes are not counted");
    return result;
  }

private:
  bool mayGrow() const { return lines_.bytes() + useBytes_ < options_.maxMemory; }

  [[gnu::always_inline]] void seePiece(Line &line, const LinePiece &piece) {
    const Touch &touch = piece.touch;
    const uint32_t expression = expressions_.of(touch.context);
    const size_t hint = hints_[expression];
    LineUse *use = hint < line.uses.size() ? &line.uses[hint] : nullptr;
    if (!use || use->expression != expression || use->phase != phases_.current())
      use = &findUse(line, piece, expression);
    if (line.group != group_ || (touch.write && !line.exclusive))
      takeLine(line, *use);
    use->mask |= bitsBetween(piece.first, piece.end);
    ++use->count;
    use->size = std::max<unsigned>(use->size, piece.end - piece.first);
    use->counted |= touch.counted;
  }

  static void takeLine(Line &line, LineUse &use) {
    if (line.group != use.group && line.group != 0) {
      line.shared = true;
      line.exclusive = false;
      auto isFresh = [&](const LineUse &other) { return other.fresh && other.group == use.group; };
      if (line.written && !use.fresh && std::ranges::none_of(line.uses, isFresh))
        ++use.seenTransfers;
    }
    line.group = use.group;
    use.fresh = true;
    if (!use.write)
      return;
    if (line.shared)
      for (LineUse &other : line.uses)
        other.fresh = other.group == use.group;
    line.written = line.exclusive = true;
  }

  LineUse &findUse(Line &line, const LinePiece &piece, uint32_t expression) {
    auto found = std::ranges::find_if(
        line.uses, [&](const LineUse &use) { return use.expression == expression && use.phase == phases_.current(); });
    LineUse &use = found != line.uses.end() ? *found : addUse(line, piece, expression);
    hints_[expression] = &use - line.uses.data();
    return use;
  }

  LineUse &addUse(Line &line, const LinePiece &piece, uint32_t expression) {
    const Touch &touch = piece.touch;
    const Placement &placement = piece.placement;
    if (std::ranges::none_of(line.uses, [&](const LineUse &use) { return use.phase == phases_.current(); }))
      enterPhase(line, piece.index);
    if (line.uses.size() == line.uses.capacity())
      makeRoom(line);
    const auto start = static_cast<int64_t>((piece.index << shift_) % kAddressSpace);
    auto fromStart = [&](uint64_t address, int64_t least) {
      return std::clamp<int64_t>(static_cast<int64_t>(address % kAddressSpace) - start, least, options_.lineBytes);
    };
    return line.uses.emplace_back(
        LineUse{.mask = 0,
                .expression = expression,
                .group = group_,
                .count = 0,
                .size = 0,
                .write = touch.write,
                .counted = false,
                .fresh = line.group == group_,
                .recordStart = fromStart(touch.address - placement.recordOffset, kFarBefore),
                .objectStart = static_cast<int32_t>(fromStart(placement.objectAddress, INT32_MIN)),
                .thread = thread_,
                .phase = phases_.current(),
                .time = phases_.time(),
                .seenTransfers = 0});
  }

  /// The running thread touches the line for the first time in its phase.
  void enterPhase(Line &line, uint64_t index) {
    OrderedPhases added;
    size_t unspent = 0;
    bool followsAll = true;
    for (const LineUse &use : line.uses) {
      unspent += use.count != 0;
      if (use.count == 0 || use.group == group_)
        continue;
      if (phases_.follows(use.thread, use.time))
        added.emplace_back(use.phase, phases_.current());
      else
        followsAll = false;
    }
    if (followsAll && unspent >= kUsesOfPastPhases)
      return spendUses(line, index);
    if (added.empty())
      return;
    if (!line.ordered)
      line.ordered = std::make_unique<OrderedPhases>();
    std::ranges::sort(added);
    std::ranges::unique_copy(added, std::back_inserter(*line.ordered));
  }

  /// Counts the line's conflicts. Of each group it keeps, spent, one write and one use that holds the line.
  void spendUses(Line &line, uint64_t index) {
    countConflicts(index, line);
    size_t kept = 0;
    for (LineUse use : line.uses) {
      const auto tellsAsMuch = [&](const LineUse &other) {
        return other.group == use.group && other.write >= use.write && other.fresh >= use.fresh;
      };
      use.count = use.seenTransfers = 0;
      if ((use.write || use.fresh) && std::ranges::none_of(std::span(line.uses).first(kept), tellsAsMuch))
        line.uses[kept++] = use;
    }
    line.uses.resize(kept);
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
    const auto isGone = [&](uint32_t phase) { return std::ranges::find(uses, phase, &LineUse::phase) == uses.end(); };
    if (line.ordered)
      std::erase_if(*line.ordered, [&](const auto &pair) { return isGone(pair.first) || isGone(pair.second); });
  }

  void countConflicts(uint64_t index, Line &line) {
    OrderedPhases ordered = line.ordered ? std::move(*line.ordered) : OrderedPhases();
    line.ordered.reset();
    if (!line.shared || !line.written)
      return;
    std::ranges::sort(ordered);
    const uint64_t start = index << shift_;
    tally_.add({threaded_.at(start - localAddress(start)), localAddress(start)}, conflictsOf(line.uses, ordered));
    crowdedLines_ += std::exchange(line.crowded, false);
  }

  /// Counts its conflicts, and starts it afresh.
  void settle(uint64_t index, Line &line) {
    countConflicts(index, line);
    line.uses.clear();
    line = {.uses = std::move(line.uses)};
  }

  const SharingOptions options_;
  const unsigned shift_;
  const Trace &trace_;
  std::map<uint64_t, uint32_t> threaded_; // processes, by the globalAddress of zero
  uint32_t mostThreads_ = 0;
  Expressions expressions_;
  StackGroups groups_;
  Phases phases_;
  bool isThreaded_ = false; // the batch's process
  uint32_t thread_ = 0;
  uint32_t group_ = 0;         // of the batch
  std::vector<uint8_t> hints_; // for each expression, where its last use stood in its line
  Shadow<Line, 64> lines_;
  uint64_t useBytes_ = 0;
  SharingTally tally_;
  uint64_t crowdedLines_ = 0;
  uint64_t unfollowed_ = 0;
};

Sharing::Sharing(Run &run, const SharingOptions &options) : state_(std::make_unique<State>(run, options)) {}
Sharing::~Sharing() = default;
void Sharing::see(const Batch &batch) { state_->see(batch); }
void Sharing::finish() { state_->finish(); }
SharingResult Sharing::result(const Grouping &grouping) const { return state_->result(grouping); }

} // namespace memreel::analysis
