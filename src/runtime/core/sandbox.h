// Keeps the runtime from making a system call that a seccomp filter would refuse, or punish by killing the program.
//
// A filter that the program installs is copied, and run here on each call first. One from before exec cannot be read:
// the recorder has tried out those that it runs under itself, and under any other only the loader's calls are made.
// Filters belong to threads, but all are taken to hold for the whole process.
#pragma once

#include <cstdint>
#include <linux/filter.h>

namespace memreel::runtime {

struct SystemCall {
  long number;
  long arguments[6];
};

bool sandboxAllows(const SystemCall &call);

/// `mask` is Session::forbiddenCalls.
void forbidCalls(uint32_t mask);
void allowOnlyLoaderCalls();

/// A filter that is about to be installed. It binds the runtime at once, unless the kernel turns out to refuse it.
class NewFilter {
public:
  /// Null stands for strict mode. Needs the ProcessLock.
  explicit NewFilter(const sock_fprog *program);

  bool allows(const SystemCall &call) const;
  void enforce() const;
  void withdraw() const;

private:
  uint32_t index_;
};

/// Lives from the check of a call until the call is made.
class CheckedCall {
public:
  CheckedCall();
  CheckedCall(const CheckedCall &) = delete;
  CheckedCall &operator=(const CheckedCall &) = delete;
  ~CheckedCall();

  /// Gives other threads time to finish the calls that they checked before a filter for all threads was known.
  static void waitForOthers();
};

} // namespace memreel::runtime
