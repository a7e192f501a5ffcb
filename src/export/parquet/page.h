// Lays out a column as the body of a Parquet data page.
//
// Apache Arrow's column writers pack each value into the fewest bits, one by one. Keeping to whole bytes is as valid,
// and leaves the repetition where the compressor can see it. For the table of accesses, Arrow 25 took about 2.5 times
// as long to encode and compress, which would make an export 70% slower, and its files were no smaller.
#pragma once

#include "export/parquet/column.h"

namespace memreel::exporting {

/// Numbers with `Differences` are DELTA_BINARY_PACKED, coded values are RLE_DICTIONARY, and all else is PLAIN. The
/// result lies in `scratch` or in the column.
std::string_view pageOf(const ColumnSpec &spec, const Column &column, size_t rows, std::string &scratch);

/// The least and the greatest of a column of numbers without nulls.
std::pair<int64_t, int64_t> rangeOf(const ColumnSpec &spec, const Column &column, size_t rows);

} // namespace memreel::exporting
