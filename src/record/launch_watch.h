// Finds instrumented programs that ran under the command and never reached the recorder, as after `env -i`. They make
// no system call that would show them, so the kernel is asked to report each file that any descendant maps as code.
#pragma once

#include "format/session.h"

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace memreel::record {

/// Whether the file is a program or library that memreel has instrumented.
bool isInstrumented(const std::string &path);

class LaunchWatch {
public:
  explicit LaunchWatch(const format::Session &session);
  ~LaunchWatch();

  /// Call before the command starts. Many containers and some distributions do not allow it.
  void start();
  /// Call often enough that the kernel's buffers do not fill.
  void catchUp();

  /// Whether `hiddenPrograms` is known to list them all.
  bool hasSeenAll() const { return !rings_.empty() && !lostReports_ && !lostJoins_; }
  /// Their paths, by pid.
  std::map<uint32_t, std::string> hiddenPrograms() const;

private:
  class Ring;
  void noteMapping(uint32_t pid, const std::string &path);

  const format::Session &session_;
  std::vector<std::unique_ptr<Ring>> rings_; // one for each processor
  std::map<uint32_t, std::string> instrumented_;
  std::set<uint32_t> joined_;
  uint32_t joinsTaken_ = 0;
  bool lostReports_ = false;
  bool lostJoins_ = false;
};

} // namespace memreel::record
