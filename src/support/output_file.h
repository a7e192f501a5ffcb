// A file that appears at its path, or takes the place of an earlier one, only once it is whole.
//
//   OutputFile file(path, OutputFile::Readers::Usual); // early, so that a bad path wastes no work
//   file.write(text);
//   file.finish();
#pragma once

#include "support/descriptor.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace memreel::support {

class OutputFile {
public:
  enum class Readers : uint8_t {
    Owner, // Mode 0600, whatever it replaces: for a file that holds the traced program's values.
    Usual, // The mode and group of the file that it replaces, or else what the umask allows.
  };

  /// Throws Error if `path` cannot be written. A device or pipe is written in place, and a link is followed.
  explicit OutputFile(const std::string &path, Readers readers = Readers::Owner);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  /// Appends all of `bytes`, or throws Error. A limit on file size is an error too, and no signal. If the reader
  /// of a pipe has gone, as `head` does, the program ends quietly.
  void write(std::string_view bytes);
  /// Publishes the file, or throws Error.
  void finish();

  /// For callers that write to the descriptor themselves, and may go on writing after this. Puts the file at its path
  /// in one step. On failure returns false and sets errno.
  bool publish();

  int descriptor() const { return descriptor_.number(); }
  bool isRegular() const { return regular_; }
  bool isPublished() const { return published_; }
  /// The path, made absolute and with its links followed.
  const std::string &target() const { return target_; }
  /// Names the open file, whether or not it is published or has been moved.
  std::string pathForReading() const;

private:
  std::string path_; // as the user gave it
  std::string target_;
  std::string stagingPath_; // where the file has a name before it is published
  Descriptor descriptor_;
  bool regular_ = true;
  bool named_ = false;
  bool published_ = false;
};

/// Writes a whole file with the usual mode. Readers see the old contents or the new, never a part.
void writeFile(const std::string &path, std::string_view contents);

} // namespace memreel::support
