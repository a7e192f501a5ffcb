// Finds programs on the PATH.
#pragma once

#include "support/files.h"
#include "support/text.h"

#include <optional>
#include <vector>

namespace memreel::support {

bool isProgram(const Path &path);

/// Every program that `command` could mean, in the order of the PATH. A command with a slash means only itself.
std::vector<Path> findPrograms(const std::string &command);
/// The one that a shell would run.
std::optional<Path> findProgram(const std::string &command);

/// The commands TOOL-N on the PATH, newest first, and then TOOL.
Words findAllVersions(const std::string &tool);
/// The same, without those that are only another name for an earlier one.
Words findDistinctVersions(const std::string &tool);

} // namespace memreel::support
