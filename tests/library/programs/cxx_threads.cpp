// Hands variables between threads through libstdc++, which synchronises partly inside its own binary.
#include "ordering.h"

#include <atomic>
#include <condition_variable>
#include <future>
#include <memory>
#include <shared_mutex>
#include <stdexcept>
#include <thread>
#include <utility>

namespace {

volatile int byStartAndJoin, byMutex, byCondition, bySharedMutex, byFuture, byAsync, byOnce, byGuard, byLastOwner,
    byNothing;

/// Runs `first` in a thread and then `second`, with nothing but a relaxed atomic between them.
template <class First, class Second>
void inTurn(First first, Second second) {
  std::atomic<int> turn = 0;
  const auto await = [&](int count) {
    while (turn.load(std::memory_order_relaxed) < count)
      std::this_thread::yield();
  };
  std::thread thread([&] {
    first();
    turn.store(1, std::memory_order_relaxed);
    await(2);
  });
  await(1);
  second();
  turn.store(2, std::memory_order_relaxed);
  thread.join();
}

template <class Both>
void inTurn(Both both) {
  inTurn(both, both);
}

int initialise() {
  static bool hasFailed = false;
  if (!std::exchange(hasFailed, true))
    throw std::runtime_error("at first");
  byGuard = 1;
  return 1;
}

[[gnu::noinline]] void useStatic() {
  try {
    static const volatile int kValue = initialise();
    (void)kValue;
  } catch (const std::runtime_error &) {
    useStatic();
  }
}

struct Owned {
  ~Owned() { byLastOwner = 2; }
};

thread_local std::unique_ptr<int> perThread;

} // namespace

int main() {
  byStartAndJoin = 1;
  std::thread([] {
    byStartAndJoin = 2;
    perThread = std::make_unique<int>();
  }).join();
  byStartAndJoin = 3;

  std::mutex mutex;
  inTurn([&] { std::lock_guard{mutex}, byMutex = 1; });
  std::shared_mutex shared;
  inTurn([&] { std::shared_lock{shared}, bySharedMutex = 1; }, [&] { std::lock_guard{shared}, bySharedMutex = 2; });

  std::condition_variable changed;
  std::unique_lock lock(mutex);
  std::thread waker([&] {
    std::lock_guard{mutex}, byCondition = 2;
    changed.notify_one();
    changed.notify_all();
  });
  byCondition = 1;
  changed.wait(lock, [] { return byCondition == 2; });
  byCondition = 3;
  lock.unlock();
  waker.join();

  std::promise<void> promise;
  std::future<void> future = promise.get_future();
  std::thread keeper(
      [&] { std::this_thread::sleep_for(std::chrono::milliseconds(2)), byFuture = 1, promise.set_value(); });
  future.get();
  byFuture = 2;
  keeper.join();
  std::async(std::launch::async, [] { byAsync = 1; }).get();
  byAsync = 2;

  std::once_flag once;
  inTurn([&] { std::call_once(once, [] { byOnce = 1; }); }, [&] { std::call_once(once, [] {}), byOnce = 2; });
  inTurn(useStatic, [] { useStatic(), byGuard = 2; });
  auto one = std::make_shared<Owned>();
  auto other = one;
  inTurn([&] { byLastOwner = 1, one.reset(); }, [&] { other.reset(); });
  inTurn([] { delete new volatile int(1), byNothing = 1, delete new volatile int(2); });

  EXPECT_WRITES(ordered, byStartAndJoin);
  EXPECT_WRITES(ordered, byMutex);
  EXPECT_WRITES(ordered, bySharedMutex);
  EXPECT_WRITES(ordered, byCondition);
  EXPECT_WRITES(ordered, byFuture);
  EXPECT_WRITES(ordered, byAsync);
  EXPECT_WRITES(ordered, byOnce);
  EXPECT_WRITES(ordered, byGuard);
  EXPECT_WRITES(ordered, byLastOwner);
  EXPECT_WRITES(unordered, byNothing);
}
