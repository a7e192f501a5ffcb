// Where an export of one file goes.
#pragma once

#include "support/output_file.h"

#include <functional>
#include <optional>

namespace memreel::exporting {

/// A file appears, or takes the place of an earlier one, only when it is whole.
class Destination {
public:
  /// Without a path it is standard output, which `print` writes to.
  Destination(const std::optional<std::string> &path, std::function<void(std::string_view)> print);

  /// If the reader of a pipe has gone, ends the program quietly. Throws Error on other failures.
  void write(std::string_view text);
  /// Returns how many bytes were written.
  uint64_t finish();

private:
  std::optional<support::OutputFile> file_;
  std::function<void(std::string_view)> print_;
  uint64_t bytes_ = 0;
};

} // namespace memreel::exporting
