#include "runtime/core/atomic_lock.h"

#include "runtime/core/ordering.h"
#include "runtime/core/stream.h"

namespace memreel::runtime {
namespace {

using format::kParkedHolder;

constexpr uint64_t kLockedBytes = 16; // the widest atomic
constexpr unsigned kSpins = 64;
constexpr unsigned kYields = 256;
constexpr unsigned kNaps = 2000;
constexpr unsigned kNapsForParked = 50;
constexpr int64_t kPatienceNanoseconds = 2'000'000'000;
constexpr long kNapNanoseconds = 1'000'000;

/// A holder that was stopped loses the lock after two seconds.
[[gnu::noinline]] MEMREEL_PRESERVING void waitForLock(format::Stripe &stripe, uint32_t self) {
  uint32_t waitingFor = 0;
  int64_t nappingSince = 0;
  for (unsigned tries = 0;; ++tries) {
    uint32_t holder = stripe.holder.load(std::memory_order_relaxed);
    if (holder != waitingFor && tries > kSpins + kYields)
      tries = kSpins + kYields;
    waitingFor = holder;
    if (tries == kSpins + kYields)
      nappingSince = nanosecondsOn(CLOCK_MONOTONIC);
    // Signals cut naps short, and the clock runs on while a debugger holds every thread.
    const bool available =
        holder == 0 || ((holder & kParkedHolder) && tries > kSpins + kYields + kNapsForParked) ||
        (tries > kSpins + kYields + kNaps &&
         (nappingSince == 0 || nanosecondsOn(CLOCK_MONOTONIC) - nappingSince > kPatienceNanoseconds));
    if (available && stripe.holder.compare_exchange_weak(holder, self, std::memory_order_acquire))
      return;
    if (tries >= kSpins + kYields)
      waitWhile(stripe.holder, holder, kNapNanoseconds);
    else if (tries >= kSpins)
      systemCall(SYS_sched_yield);
  }
}

void changeHolder(Thread &thread, uint32_t from, uint32_t to) {
  if (format::Stripe *stripe = thread.heldStripe)
    stripe->holder.compare_exchange_strong(from, to);
}

SystemCall unblocking(const uint64_t &signals) {
  return describeCall(SYS_rt_sigprocmask, SIG_UNBLOCK, &signals, nullptr, sizeof signals);
}

[[gnu::noinline]] MEMREEL_PRESERVING void admitPostponedSignals(Thread &thread) {
  const uint64_t signals = thread.postponedSignals;
  thread.postponedSignals = 0;
  checkedSystemCall(unblocking(signals));
}

/// Leaves room to log a stamp at `tick`: waiting for a buffer with the lock held would stall other threads.
[[gnu::always_inline]] inline void lock(Thread &thread, format::Stripe &stripe, uint64_t tick) {
  if (const format::StreamSlot &slot = thread.slot(); slot.payloadCursor + 16 > slot.keyCursor) [[unlikely]]
    switchBuffer(thread, tick);
  // The thread holds it already if this is a handler that came between the two hooks.
  if ((stripe.holder.load(std::memory_order_relaxed) & ~kParkedHolder) != thread.id) {
    thread.heldStripe = &stripe;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (uint32_t free = 0; !stripe.holder.compare_exchange_strong(free, thread.id, std::memory_order_acquire))
      waitForLock(stripe, thread.id);
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

/// A stamp that a signal handler has left may start only after the load, so a new one takes its place.
[[gnu::noinline]] MEMREEL_PRESERVING void orderLateLoad(Thread &thread, format::Stripe &stripe, uint64_t tick) {
  lock(thread, stripe, tick);
  if (stripe.stamp.load(std::memory_order_acquire) > thread.loggedStamp || thread.stamp() != thread.loggedStamp)
    takeStampAt(thread, tick);
  raiseStamp(stripe.stamp, thread.loggedStamp);
}

[[gnu::noinline]] MEMREEL_PRESERVING void reportLostLock() { reportGap(format::GapKind::UnorderedAtomic); }

} // namespace

void releaseStripe(Thread &thread) {
  changeHolder(thread, thread.id, 0);
  thread.heldStripe = nullptr;
}

bool postponeSignal(Thread &interrupted, siginfo_t &info, ucontext_t &context) {
  const format::Stripe *stripe = interrupted.heldStripe;
  const uint64_t signal = 1ULL << (info.si_signo - 1);
  if (!stripe || stripe->holder != interrupted.id || !sandboxAllows(unblocking(signal)))
    return false;
  // Returning from the handler sets the mask again, from the context.
  uint64_t handlerMask = 0;
  if (systemCall(SYS_rt_sigprocmask, SIG_SETMASK, &kAllSignals, &handlerMask, sizeof handlerMask) != 0)
    return false;
  if (systemCall(SYS_rt_tgsigqueueinfo, systemCall(SYS_getpid), systemCall(SYS_gettid), info.si_signo, &info) != 0) {
    exchangeSignalMask(handlerMask);
    return false;
  }
  context.uc_sigmask.__val[0] |= signal;
  interrupted.postponedSignals = interrupted.postponedSignals | signal;
  return true;
}

void parkStripe(Thread &interrupted) { changeHolder(interrupted, interrupted.id, interrupted.id | kParkedHolder); }

void unparkStripe(Thread &interrupted) { changeHolder(interrupted, interrupted.id | kParkedHolder, interrupted.id); }

/// Before an atomic operation, whose segment has not begun.
MEMREEL_EXPORT MEMREEL_PRESERVING void __memreel_atomic_begin(uint64_t address) {
  Thread &thread = runningThread();
  if (!thread.inEpoch)
    return;
  format::Stripe &stripe = stripeOf(address / kLockedBytes);
  lock(thread, stripe, thread.slot().progress);
  passThrough(thread, stripe.stamp);
  std::atomic_thread_fence(std::memory_order_release); // whoever sees the write sees the stamp
}

/// After an atomic load that took no lock, at the start of a segment of `ticks`. Writers raise the stripe's stamp
/// before they write, so if it is still this thread's, the load is in order. Else this takes the lock and returns true,
/// and the code loads again.
MEMREEL_EXPORT MEMREEL_PRESERVING bool __memreel_atomic_loaded(uint64_t address, uint32_t ticks) {
  Thread &thread = runningThread();
  if (!thread.inEpoch)
    return false;
  format::Stripe &stripe = stripeOf(address / kLockedBytes);
  std::atomic_thread_fence(std::memory_order_acquire);
  if (stripe.stamp.load(std::memory_order_relaxed) == thread.loggedStamp && thread.stamp() == thread.loggedStamp)
    return false;
  orderLateLoad(thread, stripe, thread.slot().progress - ticks);
  return true;
}

MEMREEL_EXPORT MEMREEL_PRESERVING void __memreel_atomic_end() {
  Thread &thread = runningThread();
  format::Stripe *stripe = thread.heldStripe;
  if (!stripe)
    return;
  if (stripe->holder.load(std::memory_order_relaxed) == thread.id) [[likely]]
    stripe->holder.store(0, std::memory_order_release);
  else
    reportLostLock();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  thread.heldStripe = nullptr;
  if (thread.postponedSignals != 0) [[unlikely]]
    admitPostponedSignals(thread);
}

} // namespace memreel::runtime
