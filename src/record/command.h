// Runs the command.
#pragma once

#include "memreel/trace.h"
#include "record/signal_relay.h"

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

/// The command starts with the signal handling that the recorder was given.
class Command {
public:
  Command(const std::vector<std::string> &arguments, const std::string &environmentEntry, SignalRelay &signals);

  /// As a shell reports it, once the command has ended.
  std::optional<int> exitStatus();

private:
  SignalRelay &signals_;
  pid_t pid_ = 0;
  std::optional<int> exitStatus_;
};

} // namespace memreel::record
