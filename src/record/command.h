// Runs the command, and stands between it and the signals that would end the recorder.
#pragma once

#include "memreel/trace.h"

#include <atomic>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace memreel::record {

/// The command could not be started.
class StartError : public Error {
public:
  StartError(const std::string &message, int status) : Error(message), status_(status) {}
  /// 126 or 127, as a shell would give.
  int status() const { return status_; }

private:
  int status_;
};

/// At most one may exist at a time. The command starts with the signal handling that the recorder was given.
class Command {
public:
  /// `doorbell` is raised whenever a signal arrives, the command's end among them.
  Command(const std::vector<std::string> &arguments, const std::string &environmentEntry,
          std::atomic<uint32_t> &doorbell);
  Command(const Command &) = delete;
  Command &operator=(const Command &) = delete;
  ~Command();

  /// As a shell reports it, once the command has ended.
  std::optional<int> exitStatus();
  /// Whether Ctrl-C or its like has come since the last call.
  bool takeInterruption();

private:
  void start(const std::vector<std::string> &arguments, const std::string &environmentEntry, const sigset_t &mask);
  void restoreHandlers() const;

  std::vector<std::pair<int, struct sigaction>> earlierHandlers_;
  std::optional<int> exitStatus_;
};

} // namespace memreel::record
