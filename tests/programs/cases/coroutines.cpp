// Checks C++20 coroutines that await one another and are resumed by one thread after another.
#include "../expect.h"
#include <coroutine>
#include <pthread.h>

volatile uint64_t counter, total;

namespace {

constexpr int kHops = 12;
constexpr int kBurst = 200;
std::coroutine_handle<> parked;

struct Task {
  struct promise_type {
    std::coroutine_handle<> caller = std::noop_coroutine();

    struct ResumeCaller : std::suspend_always {
      static std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    static std::suspend_always initial_suspend() { return {}; }
    static ResumeCaller final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { _exit(98); }
  };

  std::coroutine_handle<promise_type> handle;

  static bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) const {
    handle.promise().caller = caller;
    return handle;
  }
  void await_resume() const { handle.destroy(); }
};

struct Park : std::suspend_always {
  static void await_suspend(std::coroutine_handle<> self) { parked = self; }
};

Task hop(uint64_t &sum) {
  co_await Park{};
  for (int i = 0; i < kBurst; ++i) {
    counter = counter + 1;
    sum += counter;
  }
}

Task travel() {
  uint64_t sum = 0;
  for (int i = 0; i < kHops; ++i)
    co_await hop(sum);
  total = sum;
}

void *resumeParked(void *unused) {
  parked.resume();
  return unused;
}

} // namespace

int main() {
  const Task task = travel();
  task.handle.resume();
  while (!task.handle.done()) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, nullptr, resumeParked, nullptr) == 0 && pthread_join(thread, nullptr) == 0);
  }
  task.handle.destroy();
  constexpr uint64_t kCount = kHops * kBurst;
  EXPECT_RISES(counter, kCount);
  EXPECT_WRITE(total, kCount * (kCount + 1) / 2, 1);
  EXPECT_THREADS(kHops + 1);
}
