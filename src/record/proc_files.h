// What /proc says about other processes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace memreel::record {

/// Empty if it cannot be read.
std::string readProcFile(uint32_t pid, const char *name);
/// The number after "FIELD:" in the process's status, or zero.
uint32_t statusNumber(uint32_t pid, std::string_view field);
/// True of a zombie too.
bool hasExited(uint32_t pid);
/// In rising order.
std::vector<uint32_t> listPids();
std::vector<uint32_t> listThreads(uint32_t pid);
/// Nothing if it waits, or has ended.
std::optional<uint32_t> coreOfRunningThread(uint32_t pid, uint32_t thread);

} // namespace memreel::record
