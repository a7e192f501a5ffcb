// A little of everything that the reading commands deal with: threads, locks, atomics, the heap, library calls, a
// signal, an exception and a child process. With an argument it takes another path, and ends in a use after free.
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memreel/memreel.h>
#include <mutex>
#include <stdexcept>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

struct Account {
  long balance;
  char owner[24];
  Account *next;
};

Account ledger;
std::atomic<int> visits;
volatile long racing[2];
std::mutex lock;
Account *volatile stale;

static void work(int id, int rounds) {
  std::map<int, std::string> notes;
  std::vector<double> weights;
  for (int round = 0; round < rounds; ++round) {
    notes[round % 17].append(round % 40, 'x');
    weights.push_back(round * 0.5);
    racing[id % 2] = racing[0] + round;
    ++visits;
    auto *account = static_cast<Account *>(std::calloc(1, sizeof(Account)));
    std::snprintf(account->owner, sizeof account->owner, "owner %d", round);
    void *grown = std::realloc(account, 2 * sizeof(Account));
    account = static_cast<Account *>(grown);
    const std::scoped_lock held(lock);
    ledger.balance += static_cast<long>(std::strlen(account->owner));
    account->next = ledger.next;
    ledger.next = account;
    if (round % 3 != 0) {
      ledger.next = account->next;
      std::free(account);
    }
  }
}

int main(int argc, char ** /*argv*/) {
  std::signal(SIGUSR1, [](int) { racing[1] = 42; });
  work(0, 20 + argc);
  std::raise(SIGUSR1);
  if (fork() == 0) {
    work(1, 20);
    _exit(0);
  }
  wait(nullptr);
  memreel_mark("threads");
  std::vector<std::thread> threads;
  threads.reserve(3);
  for (int id = 0; id < 3; ++id)
    threads.emplace_back(work, id, 60);
  for (std::thread &thread : threads)
    thread.join();
  try {
    throw std::runtime_error("caught");
  } catch (const std::exception &error) {
    std::snprintf(ledger.owner, sizeof ledger.owner, "%s", error.what());
  }
  if (argc > 1) {
    stale = new Account{};
    delete stale;
    return static_cast<int>(stale->next->balance);
  }
}
