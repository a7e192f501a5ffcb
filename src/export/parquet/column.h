// Rows on their way into a Parquet file, held column by column.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

namespace memreel::exporting {

struct ColumnSpec {
  /// All numbers are signed, since Spark reads an unsigned 64-bit number as a decimal.
  enum Type : uint8_t { Bool, Int32, Int64, Text, Bytes };
  enum Flags : uint8_t {
    Nullable = 1,    // as Text and Bytes always are
    Coded = 2,       // text, or an Int64, that takes few different values
    Differences = 4, // a number, never null, that is best told by how it changes
    Searched = 8,    // queries gain from knowing its range in each group of rows
  };

  const char *name;
  Type type;
  unsigned flags = 0;

  bool isNullable() const { return flags & Nullable || type == Text || type == Bytes; }
};

/// What will be one page of a column.
struct Column {
  static constexpr size_t kRows = 16384;

  alignas(uint64_t) char values[kRows * sizeof(uint64_t)]; // numbers or codes, without the nulls
  char present[kRows];
  size_t count = 0;  // of the values, if it may have nulls
  std::string bytes; // each value after its length; if it is coded, the values that are new to the file
  int32_t newCodes = 0;

  void addBytes(std::string_view value) {
    const uint32_t length = value.size();
    bytes.append(reinterpret_cast<const char *>(&length), sizeof length).append(value);
  }
};

template <class T>
concept ColumnNumber = std::same_as<T, bool> || std::same_as<T, uint32_t> || std::same_as<T, uint64_t>;

/// Give it a value for each column in turn, of just that column's width. A number that may be null takes `addIf`.
class RowWriter {
public:
  RowWriter(Column *columns, size_t row) : column_(columns), row_(row) {}

  void add(ColumnNumber auto number) { store(*column_++, row_, number); }
  void addIf(bool isPresent, ColumnNumber auto number) {
    Column &column = *column_++;
    column.present[row_] = static_cast<char>(isPresent);
    store(column, std::exchange(column.count, column.count + isPresent), number);
  }
  /// Null if it is empty.
  void add(std::string_view bytes) {
    if (!bytes.empty())
      column_->addBytes(bytes);
    column_++->present[row_] = static_cast<char>(!bytes.empty());
  }
  /// For a coded column, just before the first use of each code. They count from zero in each file.
  void defineCode(std::string_view text) {
    column_->addBytes(text);
    ++column_->newCodes;
  }
  void defineCode(uint64_t number) {
    column_->bytes.append(reinterpret_cast<const char *>(&number), sizeof number);
    ++column_->newCodes;
  }

private:
  static void store(Column &column, size_t index, auto number) {
    std::memcpy(column.values + index * sizeof number, &number, sizeof number);
  }

  Column *column_;
  size_t row_;
};

} // namespace memreel::exporting
