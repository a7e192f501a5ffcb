#include "guard/triage/session.h"

#include <fmt/core.h>

#include <algorithm>

namespace memreel::guard {

void Session::say(const std::string &line) {
  constexpr double kSecondsBetweenReminders = 10;
  fmt::print(stderr, "[{:5.1f} s] {}\n", -secondsUntil(started_), line);
  lastLine_ = line;
  nextReminder_ = secondsFromNow(kSecondsBetweenReminders);
}

Outcome Session::run(const Words &command, RunOptions options) {
  options.deadline = std::min(options.deadline, deadline_);
  for (const std::string variable : {"TMPDIR=", "CLANG_CRASH_DIAGNOSTICS_DIR="})
    options.environment.push_back(variable + scratch_.path().string());
  options.whileWaiting = [this, callers = options.whileWaiting] {
    if (callers)
      callers();
    if (Clock::now() >= nextReminder_)
      say(lastLine_);
  };
  return guard::run(command, options);
}

std::optional<Worker> Session::workerFor(const Compiler &compiler, const Path &file) const {
  std::vector<Worker> workers = Worker::installed(deadline_);
  std::ranges::sort(workers, {},
                    [&](const Worker &worker) { return worker.version() == compiler.major() ? 0 : worker.version(); });
  const auto found = std::ranges::find_if(workers, [&](const Worker &worker) { return bool(worker.read({file})); });
  return found == workers.end() ? std::nullopt : std::optional(*found);
}

} // namespace memreel::guard
