// Keeps a recording from destroying a file, and its trace from being lost, when the path is not the recorder's alone.
#pragma once

#include "record/options.h"
#include "support/output_file.h"

#include <memory>
#include <optional>

namespace memreel::record {

/// Throws Error if the trace would replace a program.
void refuseToReplaceProgram(const Options &options);

/// Tells a file from any other that has had its path.
struct FileIdentity {
  uint64_t device;
  uint64_t inode;
  int64_t birth; // in nanoseconds, or zero if not known; the numbers of deleted files are used again

  bool operator==(const FileIdentity &) const = default;
};
std::optional<FileIdentity> identityOf(const std::string &path);

/// Whether a published file is still at its path.
bool isAtItsPath(const support::OutputFile &file);

/// A file under a name that is not in use: beside `path`, or in the nearest folder above that still exists.
std::unique_ptr<support::OutputFile> openBeside(const std::string &path);
/// The same, published, with the contents of `file`. Throws Error.
std::unique_ptr<support::OutputFile> copyBeside(const support::OutputFile &file, const std::string &path);

/// An index holds values of the run that it was made for, so it goes when that trace is replaced.
void removeIndexOf(const std::string &path);

} // namespace memreel::record
