// What every part of memreel-guard that runs other programs uses.
#pragma once

#include "support/files.h"
#include "support/installation.h"
#include "support/output_file.h"
#include "support/programs.h"
#include "support/subprocess.h"
#include "support/text.h"

#include <stdexcept>
#include <string>

namespace memreel::guard {

using namespace support;

constexpr int kExitNegative = 1;
constexpr int kExitBadInput = 2;

// Ends a command with one message, which names the cause and the next step.
class Failure : public std::runtime_error {
public:
  explicit Failure(const std::string &message, int status = kExitBadInput)
      : std::runtime_error(message), status_(status) {}
  int status() const { return status_; }

private:
  int status_;
};

} // namespace memreel::guard
