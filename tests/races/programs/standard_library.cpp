#include "scenario.h"

#include <condition_variable>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

long shared;
std::mutex guard;
std::vector<int> numbers;
std::map<int, int> counts;

namespace {

template <class One, class Other>
void runBoth(One one, Other other) {
  std::thread first([&] {
    one();
    pass_turn();
  });
  std::thread second([&] {
    await_turn(1);
    other();
  });
  first.join();
  second.join();
}

void container() {
  numbers.reserve(10);
  runBoth(
      [] {
        const std::lock_guard lock(guard);
        numbers.push_back(1); // race: container
      },
      [] {
        std::unique_lock lock(guard, std::defer_lock);
        if (!faulty)
          lock.lock();
        sink = numbers.size(); // race: container
      });
}

void future() {
  std::promise<std::string> promise;
  std::future<std::string> result = promise.get_future();
  runBoth(
      [&] {
        shared = 1; // race: future
        promise.set_value(std::string(100, 'x'));
      },
      [&] {
        if (!faulty)
          sink = result.get().size();
        sink = shared; // race: future
      });
}

void async() {
  std::future<void> done = std::async(std::launch::async, [] {
    shared = 1; // race: async
    pass_turn();
  });
  await_turn(1);
  if (!faulty)
    done.wait();
  sink = shared; // race: async
}

// The last owner destroys what the others have written, with nothing but the counts to order that.
void shared_pointer() {
  auto first = std::make_shared<std::vector<long>>(2);
  auto second = first;
  std::weak_ptr<std::vector<long>> watcher = first;
  std::thread watching([&] {
    watcher.reset();
    pass_turn();
  });
  runBoth(
      [&] {
        (*first)[0] = 1; // race: shared_pointer
        first.reset();
      },
      [&] {
        await_turn(2);
        (*second)[faulty ? 0 : 1] = 2; // race: shared_pointer
        second.reset();
      });
  watching.join();
}

void call_once() {
  std::once_flag flag;
  const auto setUp = [] {
    shared = 1; // race: call_once
  };
  runBoth([&] { std::call_once(flag, setUp); },
          [&] {
            if (!faulty)
              std::call_once(flag, setUp);
            sink = shared; // race: call_once
          });
}

[[gnu::noinline]] const std::vector<long> &table() {
  static const std::vector<long> made(10, getpid());
  return made;
}
void local_static() {
  runBoth([] { sink = table()[3]; }, [] { sink = table()[3]; });
}

void busy_queue() {
  std::condition_variable changed;
  std::vector<std::unique_ptr<std::string>> queue;
  std::shared_mutex countsGuard;
  std::vector<std::thread> workers;
  workers.reserve(3);
  for (int i = 0; i < 3; ++i)
    workers.emplace_back([&] {
      for (int round = 0; round < 100; ++round) {
        std::unique_lock lock(guard);
        changed.wait(lock, [&] { return !queue.empty(); });
        const std::unique_ptr<std::string> item = std::move(queue.back());
        queue.pop_back();
        lock.unlock();
        try {
          const std::shared_lock reading(countsGuard);
          sink = counts.at(item->size());
        } catch (const std::out_of_range &) {
          const std::lock_guard writing(countsGuard);
          ++counts[item->size()];
        }
      }
    });
  for (int i = 0; i < 300; ++i) {
    auto item = std::make_unique<std::string>(i % 40, 'x');
    const std::lock_guard lock(guard);
    queue.push_back(std::move(item));
    changed.notify_one();
  }
  for (std::thread &worker : workers)
    worker.join();
}

// A std::mutex has no call that ends its life. These lie at the same addresses in each round, but are other locks.
struct Locks {
  std::mutex both[2];
  void takeFrom(int first) {
    std::thread([&] {
      const std::lock_guard outer(both[first]);
      const std::lock_guard inner(both[!first]);
    }).join();
  }
};
[[gnu::noinline]] void takeOnStack(int first) { Locks().takeFrom(first); }
void reused_locks() {
  for (int first = 0; first < 2; ++first) {
    takeOnStack(first);
    std::make_unique<Locks>()->takeFrom(first);
  }
}

void scoped_lock() {
  std::mutex other;
  runBoth([&] { const std::scoped_lock both(guard, other); }, [&] { const std::scoped_lock both(other, guard); });
}

} // namespace

int main(int, char **arguments) {
  static const Scenario scenarios[] = {SCENARIO(container),      SCENARIO(future),       SCENARIO(async),
                                       SCENARIO(shared_pointer), SCENARIO(call_once),    SCENARIO(local_static),
                                       SCENARIO(busy_queue),     SCENARIO(reused_locks), SCENARIO(scoped_lock),
                                       {nullptr, nullptr}};
  return run_scenario(arguments, scenarios);
}
