// Starts threads to which no signal is delivered, so that every signal waits for the one thread that asks for it.
#pragma once

#include <csignal>
#include <pthread.h>
#include <thread>

namespace memreel::record {

class AllSignalsBlocked {
public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  AllSignalsBlocked(const AllSignalsBlocked &) = delete;
  AllSignalsBlocked &operator=(const AllSignalsBlocked &) = delete;
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
  sigset_t before_{};
};

template <class Work>
std::thread startQuietThread(Work work) {
  const AllSignalsBlocked blocked;
  return std::thread(std::move(work));
}

} // namespace memreel::record
