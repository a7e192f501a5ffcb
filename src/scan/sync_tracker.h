// Turns the records of one stream into the events that happens-before is made of. Notes and atomics stand in the
// records as they are; what untraced code may have done follows from the calls into it and out of it.
//
//   SyncTracker tracker(trace, [&](const SyncEvent &event, Instant) { order.see(stream, event); }, true);
//   for (Event event; (event = walker.advance()) != Event::End;)
//     event == Event::Tick ? tracker.takeTick(walker, walker.takeRecord()) : tracker.takeEvent(walker, event);
#pragma once

#include "scan/happens_before.h"
#include "scan/walker.h"

namespace memreel::scan {

class SyncTracker {
public:
  using Emit = std::function<void(const SyncEvent &, Instant)>;

  /// `isFromStart` says that it will see the stream from its first epoch on.
  SyncTracker(const Trace &trace, Emit emit, bool isFromStart)
      : catalog_(trace.contents().catalog()), emit_(std::move(emit)), isFromStart_(isFromStart) {}

  /// Whether it needs this site's ticks. It also needs the calls and returns around those.
  static bool needs(const replay::ReplaySite &site);

  void takeTick(Walker &walker, const Record &record);
  void takeEvent(Walker &walker, Event event);
  /// What the entry of a function may have acquired waits for its first tick. Call this before using the thread's
  /// clock.
  void flush() {
    if (entry_) [[unlikely]]
      emit_(*std::exchange(entry_, std::nullopt), entryInstant_);
  }

private:
  /// format::CalleeOrdering bits, and these.
  using Ordering = uint8_t;
  static constexpr Ordering kIsUnknownCode = 4;
  static constexpr Ordering kIsUnderNoCall = 8;

  struct Call {
    const SourceLocation *location = nullptr;
    std::optional<Ordering> ofUntracedCaller{};
    std::optional<Ordering> ofUntracedCallee{};
  };

  static Ordering orderingOf(const replay::ReplaySite &call);
  static std::optional<SyncEvent> acquisition(Ordering ordering);
  void mayAcquire(const Walker &walker, Ordering ordering);
  void mayRelease(const Walker &walker, Ordering ordering);
  void callUntraced(const Walker &walker, const replay::ReplaySite &site);
  Call popCall();
  void enter(const Walker &walker, std::optional<Ordering> caller, bool resumes);
  std::optional<Ordering> findCaller(Walker &walker) const;
  void forgetCalls(const Walker &walker);
  void returnFrom(const Walker &walker, const Call &call);

  const replay::Catalog &catalog_;
  Emit emit_;
  bool isFromStart_;
  std::vector<Call> calls_; // since the stack was last listed
  /// The calls of untraced code that were under way whenever it was.
  std::unordered_map<const SourceLocation *, Ordering> listedCalls_;
  std::optional<Ordering> leftBehind_; // of the untraced code that a function last returned to
  std::optional<SyncEvent> entry_;
  Instant entryInstant_;
};

} // namespace memreel::scan
