// The file that a trace is written to, which takes the place of an earlier one only when told to.
#pragma once

#include "format/descriptor.h"

#include <cstdint>
#include <string>

namespace memreel::record {

class OutputFile {
public:
  /// Throws Error if `path` cannot be written. A device or pipe is written in place.
  explicit OutputFile(const std::string &path);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  int descriptor() const { return descriptor_.number(); }
  bool isRegular() const { return regular_; }
  bool isPublished() const { return published_; }
  /// The path, made absolute and with its links followed.
  const std::string &target() const { return target_; }
  /// Names the open file, whether or not it is published or has been moved.
  std::string pathForReading() const;
  /// Puts the file at its path in one step. On failure returns false and sets errno.
  bool publish();

private:
  std::string target_;
  std::string stagingPath_; // where the file has a name before it is published
  format::Descriptor descriptor_;
  bool regular_ = true;
  bool named_ = false;
  bool published_ = false;
};

/// From the kernel's generator.
uint64_t randomNumber();

} // namespace memreel::record
