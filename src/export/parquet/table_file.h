// Writes one Parquet file, a row at a time, in bounded memory.
#pragma once

#include "export/parquet/column.h"
#include "support/scheduler.h"

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <span>

namespace memreel::exporting {

/// Its functions throw Error if the file cannot be written.
class TableFile {
public:
  /// While `isCoreSpare` says so, rows are encoded on a second thread as more are added.
  TableFile(const std::string &path, std::span<const ColumnSpec> specs, std::function<bool()> isCoreSpare = {});
  ~TableFile();

  RowWriter beginRow() { return {filling_.get(), rows_}; }
  /// `bulk` is the row's size, if that may be more than a few hundred bytes.
  void endRow(size_t bulk = 0) {
    bulk_ += bulk;
    if (++rows_ == Column::kRows || bulk_ > kMaxBulk)
      handOver();
  }
  /// Without this the file is of no use.
  void close();

private:
  static constexpr size_t kMaxBulk = 1U << 20;
  class Encoder;

  /// Has the full columns encoded, and makes room for more rows.
  void handOver();
  /// Finishes what the second thread was given, and throws what it threw.
  void awaitHelper();

  std::function<bool()> isCoreSpare_;
  std::unique_ptr<Column[]> filling_;
  std::unique_ptr<Column[]> encoding_; // by the second thread, if there can be one
  size_t rows_ = 0;
  size_t bulk_ = 0;
  std::unique_ptr<Encoder> encoder_;
  std::packaged_task<void()> helperTask_;
  bool hasHelperRun_ = false;              // it has not if the system had no thread to give
  std::optional<support::Helpers> helper_; // last, as its destructor waits for the thread that uses the rest
};

} // namespace memreel::exporting
