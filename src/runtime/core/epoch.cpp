#include "runtime/core/epoch.h"

#include "runtime/core/call_stack.h"
#include "runtime/core/mirror.h"
#include "runtime/core/ordering.h"
#include "runtime/core/stream.h"

#include <algorithm>
#include <utility>

namespace memreel::runtime {
namespace {

// Checkpoints come early in a short run, and then rarely enough to cost nothing.
constexpr uint64_t kFirstPollInterval = 16;

// An epoch pays again for every byte that it reads, so the more its start has logged, the longer it runs. But a seek
// replays a whole epoch, which takes about as long as the program did, so only fast code goes beyond the long length.
constexpr uint64_t kShortEpochTicks = 16U << 20;
constexpr uint64_t kLongEpochTicks = 32U << 20;
constexpr uint64_t kLongestEpochTicks = 256U << 20;
constexpr uint64_t kTicksPerLoggedByte = 32;
constexpr int64_t kLongestEpochNanoseconds = 120'000'000;
constexpr uint64_t kTicksBetweenReviews = 4U << 20;
constexpr uint64_t kEpochBytes = 128U << 20;

/// By then the thread has a working set worth fewer faults, and is not one of thousands.
constexpr uint64_t kHugePagesAfterTicks = 2U << 20;

bool hasRunLong(const Thread &thread) {
  const int64_t now = nanosecondsOn(CLOCK_THREAD_CPUTIME_ID);
  return now == 0 || now - thread.epochStartTime >= kLongestEpochNanoseconds;
}

/// The bytes of a short epoch that its rate of late does not explain. A rate of over a byte for each tick is that of
/// memory which is still being read for the first time.
uint64_t costOfStart(uint64_t bytes, uint64_t recentBytes) {
  const uint64_t steady = std::min(recentBytes, kTicksBetweenReviews) * (kShortEpochTicks / kTicksBetweenReviews);
  return bytes - std::min(bytes, steady);
}

bool epochIsFull(Thread &thread) {
  const format::SessionSettings &settings = process.settings;
  const format::StreamSlot &slot = thread.slot();
  const uint64_t ticks = slot.progress - thread.epochFirstTick + thread.rangeWork;
  const uint64_t bytes = thread.epochBytes + format::kEventBytes - (slot.keyCursor - slot.payloadCursor);
  if (bytes >= (settings.epochBytes ? settings.epochBytes : kEpochBytes))
    return true;
  if (settings.epochTicks)
    return ticks >= std::min(settings.epochTicks, kLongestEpochTicks);
  if (ticks < thread.nextEpochReview)
    return false;
  thread.nextEpochReview = ticks + kTicksBetweenReviews;
  const uint64_t recentBytes = bytes - std::exchange(thread.bytesAtReview, bytes);
  if (ticks < kShortEpochTicks)
    return false;
  if (thread.wantedEpochTicks == 0)
    thread.wantedEpochTicks =
        std::clamp(costOfStart(bytes, recentBytes) * kTicksPerLoggedByte, kShortEpochTicks, kLongestEpochTicks);
  return ticks >= thread.wantedEpochTicks || (ticks >= kLongEpochTicks && hasRunLong(thread));
}

void endEpoch(Thread &thread) {
  logMirrorSum(thread, AfterSum::Clear);
  thread.inEpoch = false;
  switchBuffer(thread, thread.slot().progress, true);
}

void beginEpoch(Thread &thread) {
  if (thread.mirrorIsDirty)
    discardMirror(thread);
  thread.inEpoch = true;
  ++thread.epochs;
  thread.serial = newEpochSerial();
  thread.buffersInEpoch = 0;
  thread.epochFirstTick = thread.slot().progress;
  thread.rangeWork = 0;
  thread.nextEpochReview = kShortEpochTicks - kTicksBetweenReviews;
  thread.bytesAtReview = thread.wantedEpochTicks = 0;
  // Most streams never get as far as a second epoch. Their first counts from the start of the thread.
  thread.epochStartTime = thread.epochs > 1 ? nanosecondsOn(CLOCK_THREAD_CPUTIME_ID) : 0;
  thread.loggedStamp = newStamp();
  thread.floatMode = 0;
  switchBuffer(thread, thread.epochFirstTick);
  thread.epochBytes = 0;
  thread.slot().missSum = 0;
}

void scheduleNextPoll(Thread &thread) {
  uint64_t longest = kMaxPollInterval;
  if (thread.inEpoch && process.settings.epochTicks)
    longest = std::min(longest, process.settings.epochTicks / 2 + 1);
  if (thread.inEpoch && process.settings.epochBytes)
    longest = std::min(longest, process.settings.epochBytes / 16 + 1);
  thread.pollInterval = std::min(std::max(2 * thread.pollInterval, kFirstPollInterval), longest);
  __atomic_store_n(&thread.slot().pollAt, thread.slot().progress + thread.pollInterval, __ATOMIC_SEQ_CST);
}

} // namespace

bool pollEpoch(Thread &thread) {
  if (!thread.head().alive)
    reviveStream(thread);
  ensureFrameRoom(thread);
  if (thread.sharedSlot && !recorderListens())
    finishStream(thread);
  const bool paused = process.paused;
  const bool wanted = thread.sharedSlot && !paused;
  if (thread.inEpoch && (!wanted || epochIsFull(thread)))
    endEpoch(thread);
  const bool begins = wanted && thread.sharedSlot && !thread.inEpoch;
  if (begins)
    beginEpoch(thread);
  thread.mirrorIsDirty = true;
  if (!thread.hasHugePages && thread.slot().progress + thread.rangeWork >= kHugePagesAfterTicks)
    useHugePages(thread);
  acquireAll(thread); // keeps threads that never synchronise roughly in step
  logFloatModeChange(thread);
  scheduleNextPoll(thread);
  if (process.paused != paused)
    thread.slot().pollAt = 0;
  return begins;
}

void logFloatModeChange(Thread &thread) {
  const uint32_t mode = currentFloatMode();
  if (mode != thread.floatMode) [[unlikely]] {
    thread.floatMode = mode;
    put(logEvent(thread, format::EventCode::FloatMode, sizeof mode), mode);
  }
}

void settleThread(Thread &thread) {
  if (thread.inEpoch && std::exchange(thread.settledTick, thread.slot().progress) != thread.slot().progress)
    logMirrorSum(thread, AfterSum::Keep);
  thread.slot().announced = abi::kAnnounceLibrary;
}

} // namespace memreel::runtime
