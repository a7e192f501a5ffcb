// The tables that accesses refer to. An id is a hash of its row, so shards agree on it without talking.
#pragma once

#include "names/names.h"

namespace memreel::exporting {

/// The row of the objects that stands for all memory that has no name.
inline constexpr uint64_t kNoObject = 0;

uint64_t idOf(const Site &site);
uint64_t idOf(const names::Declaration &declaration);
/// Of any text. It is never negative as a signed number, nor zero.
uint64_t idOf(std::string_view text);

// These list all that the trace knows of, whether or not an export touches it. So each shard writes the same.
void writeSites(const Trace &trace, const std::string &path);
void writeObjects(const names::Names &names, const std::string &path);
void writeBlocks(const names::Names &names, const std::string &path);

class RowWriter;
/// Fills the columns `function`, `file`, `directory` and `line`.
void addPosition(RowWriter &row, const SourceLocation &location);

} // namespace memreel::exporting
