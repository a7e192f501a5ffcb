#include "scan/reader.h"

#include "scan/read_ahead.h"
#include "scan/scan.h"

#include <algorithm>

namespace memreel::scan {
namespace {

using replay::EpochEntry;
using replay::kNever;

/// Tells of the ticks that have been replayed, every so often.
class ReportingReplay : public EpochReplay {
public:
  ReportingReplay(std::unique_ptr<EpochReplay> replay, const std::function<void(uint64_t)> &advance)
      : replay_(std::move(replay)), advance_(advance) {}

  const replay::RecordBatch &next() override {
    const replay::RecordBatch &batch = replay_->next();
    unreported_ += batch.endTick - batch.firstTick;
    if (unreported_ >= kTicksPerReport || batch.endsEpoch)
      advance_(std::exchange(unreported_, 0));
    return batch;
  }
  std::shared_ptr<const void> stacks() const override { return replay_->stacks(); }

private:
  static constexpr uint64_t kTicksPerReport = 1U << 20;

  std::unique_ptr<EpochReplay> replay_;
  const std::function<void(uint64_t)> &advance_;
  uint64_t unreported_ = 0;
};

} // namespace

/// One stream's part in the merge.
struct Reader::Track {
  uint32_t stream = 0;
  std::vector<const EpochEntry *> epochs;
  std::unique_ptr<Walker> walker; // from its first turn on, for as long as it has frames
  bool hasGapNext = false;
};

Reader::Reader(const Scan &scan, const Part &part, const Replayer &replayer, unsigned jobs)
    : scan_(scan), replayer_(replayer), range_(part.range), now_(range_.from), filter_(scan.options().filters),
      followsWholeRange_(!part.isOneStream) {
  std::vector<const EpochEntry *> entries;
  std::map<uint32_t, std::vector<const EpochEntry *>> byStream;
  for (const size_t epoch : part.epochs) {
    const EpochEntry &entry = trace().contents().index().epochs[epoch];
    entries.push_back(&entry);
    byStream[entry.epoch.stream].push_back(&entry);
  }
  for (auto &[stream, own] : byStream) {
    std::ranges::sort(own, {}, [](const EpochEntry *entry) { return entry->epoch.index; });
    turns_.emplace_back(own.front()->stamp, tracks_.size());
    tracks_.push_back({stream, std::move(own), nullptr});
  }
  if (part.isOneStream)
    now_ = range_.from = std::max(range_.from, startOf(*entries.front()));
  std::ranges::make_heap(turns_, std::greater());
  followsWholeStreams_ = !scan.options().wantsEpoch && scan.options().shard.isWhole();
  if (replayer.sifts() && support::threadsFor(jobs) > 1 && entries.size() > 1)
    readAhead_ = std::make_unique<ReadAhead>(
        entries, [this](const EpochEntry &epoch) { return startReplay(epoch); }, support::threadsFor(jobs));
}

Reader::~Reader() {
  // Whoever stops early has still been given accesses that a later failure puts in doubt.
  if (running_ && running_->isUncertain())
    noteFailure(*running_);
}

const Trace &Reader::trace() const { return scan_.trace(); }

std::unique_ptr<EpochReplay> Reader::startReplay(const EpochEntry &epoch) const {
  std::unique_ptr<EpochReplay> replay = replayer_.start(epoch, scan_.watched_);
  const auto &advance = scan_.options().advance;
  return advance ? std::make_unique<ReportingReplay>(std::move(replay), advance) : std::move(replay);
}

void Reader::onCall(Cursor::CallVisitor visit) {
  onCall_ = [this, visit = std::move(visit)](const CallPath &path, const SourceLocation &reached) {
    if (isInRange_)
      visit(path, reached);
  };
}

void Reader::addFailure(const std::string &sentence) const { scan_.noteFailure(SIZE_MAX, sentence); }

std::optional<const Walker *> Reader::waiting(uint32_t stream) const {
  const auto track = std::ranges::lower_bound(tracks_, stream, {}, &Track::stream);
  if (!followsWholeStreams_ || track == tracks_.end() || track->stream != stream)
    return std::nullopt;
  return track->walker.get();
}

const Access *Reader::search() {
  while (Walker *walker = nextRun()) {
    if (walker->takeTick().kind > SiteKind::Write)
      continue;
    if (filter_.matchesEveryAccess())
      plain_ = walker;
    else if (!filter_.matches(walker->access(), walker->instant()))
      continue;
    return &walker->access();
  }
  return nullptr;
}

Walker *Reader::nextRun() {
  while (running_ || takeTurn()) {
    const uint64_t stampBefore = running_->stamp();
    const Event event = running_->advance();
    if (event == Event::Tick && isInRange_) [[likely]]
      return running_;
    plain_ = nullptr;
    if (onEvent_ && event != Event::Tick)
      onEvent_(*running_, event);
    if (event == Event::Tick && onCall_) {
      running_->takeTick();
    } else if (event == Event::Tick) {
      running_->skipTicks();
    } else if (event == Event::Pause) {
      attend();
    } else if (event == Event::Stamp) {
      if (interleaved_ && running_->epoch())
        catchUp({stampBefore, track_->stream, running_->instant().tick});
      endTurn(true);
    } else if (event == Event::EpochEnd) {
      const size_t failuresBefore = failures_.size();
      endEpoch();
      if (stopsAtFailures_ && failures_.size() != failuresBefore)
        return nullptr;
    } else if (event == Event::End) {
      endTurn(false);
    }
  }
  return nullptr;
}

bool Reader::takeTurn() {
  while (!turns_.empty()) {
    std::ranges::pop_heap(turns_, std::greater());
    const auto [stamp, index] = turns_.back();
    turns_.pop_back();
    Track &track = tracks_[index];
    if (!(Instant{stamp, track.stream, track.walker ? track.walker->instant().tick : 0} < range_.before))
      continue;
    if (!track.walker) {
      track.walker = std::make_unique<Walker>(replayer_, track.epochs, [this](const EpochEntry &epoch) {
        return readAhead_ ? readAhead_->open(epoch) : startReplay(epoch);
      });
      track.walker->onCall(onCall_ ? &onCall_ : nullptr);
    }
    gapCount_ += std::exchange(track.hasGapNext, false);
    track_ = &track;
    running_ = track.walker.get();
    isInRange_ = false;
    running_->pauseAt(running_->instant().tick);
    return true;
  }
  finish();
  return false;
}

void Reader::endTurn(bool goesOn) {
  if (goesOn) {
    turns_.emplace_back(running_->stamp(), track_ - tracks_.data());
    std::ranges::push_heap(turns_, std::greater());
  } else if (running_->isDone() && running_->calls().frames().empty()) {
    track_->walker.reset();
  }
  plain_ = running_ = nullptr;
}

/// Does what is due before the next tick, and has the walker pause again when more will be.
void Reader::attend() {
  const Instant now = running_->instant();
  if (!(now < range_.before)) {
    if (running_->isUncertain())
      noteFailure(*running_);
    catchUp(now);
    return endTurn(false);
  }
  isInRange_ = !(now < range_.from);
  uint64_t next = catchUp(now);
  if (now.stream == range_.from.stream && !isInRange_)
    next = std::min(next, range_.from.tick);
  if (now.stream == range_.before.stream)
    next = std::min(next, range_.before.tick);
  running_->pauseAt(next);
}

uint64_t Reader::catchUp(Instant now) {
  return interleaved_ ? interleaved_->catchUp(std::min(now, range_.before), running_) : kNever;
}

void Reader::endEpoch() {
  const Epoch &epoch = running_->epoch()->epoch;
  catchUp(running_->instant());
  noteFailure(*running_);
  gapCount_ += running_->failure() != nullptr;
  siteCounts_.insert(siteCounts_.end(), running_->siteCounts().begin(), running_->siteCounts().end());
  const auto all = trace().contents().epochsOf(epoch.stream);
  const auto *const next = trace().contents().onlyEpoch(epoch).data() + 1;
  track_->hasGapNext = next != all.data() + all.size() && (*next)->epoch.firstTick != epoch.endTick;
}

void Reader::noteFailure(const Walker &walker) {
  const replay::EpochFailure *failure = walker.failure();
  if (!failure || !walker.epoch() || std::ranges::find(failures_, failure) != failures_.end())
    return;
  failures_.push_back(failure);
  scan_.noteFailure(trace().contents().indexOf(*walker.epoch()), failure->sentence);
}

void Reader::finish() {
  if (std::exchange(isFinished_, true))
    return;
  for (const Track &track : tracks_)
    if (track.walker && track.walker->isUncertain())
      noteFailure(*track.walker);
  now_ = range_.before;
  if (followsWholeRange_)
    catchUp(now_);
}

} // namespace memreel::scan
