// Threads and atomics: two producers and two consumers share a lock-free queue. The size is each producer's items.
#include "common.h"

#include <concurrentqueue/concurrentqueue.h>

#include <atomic>
#include <thread>
#include <vector>

int main(int argc, char **argv) {
  const long items = sizeArgument(argc, argv, 3500000);
  moodycamel::ConcurrentQueue<uint32_t> queue;
  std::atomic<uint64_t> total = 0;
  const auto produce = [&](uint64_t random) {
    for (long left = items; left > 0; --left)
      require(queue.enqueue(nextRandom(&random)), "enqueue");
  };
  const auto consume = [&] {
    uint64_t sum = 0;
    for (long left = items; left > 0; --left) {
      uint32_t item = 0;
      while (!queue.try_dequeue(item))
        std::this_thread::yield();
      sum += item;
    }
    total += sum;
  };
  std::vector<std::thread> threads;
  for (uint64_t seed = 1; seed <= 2; ++seed) {
    threads.emplace_back(produce, seed);
    threads.emplace_back(consume);
  }
  for (std::thread &thread : threads)
    thread.join();
  return printChecksum(total);
}
