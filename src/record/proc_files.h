// What /proc says about other processes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace memreel::record {

/// Empty if it cannot be read.
std::string readProcFile(uint32_t pid, const char *name);
/// True of a zombie too.
bool hasExited(uint32_t pid);
/// In rising order.
std::vector<uint32_t> listPids();

} // namespace memreel::record
