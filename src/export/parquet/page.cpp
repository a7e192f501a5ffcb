#include "export/parquet/page.h"

#include "export/parquet/thrift.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace memreel::exporting {
namespace {

static_assert(std::endian::native == std::endian::little);

// Parquet allows much longer miniblocks, but several readers refuse them. These are the sizes that Arrow writes.
constexpr size_t kMiniblockValues = 64;
constexpr size_t kMiniblocksInBlock = 4;
constexpr size_t kBlockValues = kMiniblockValues * kMiniblocksInBlock;

template <class T>
T load(const char *values, size_t index) {
  T value;
  std::memcpy(&value, values + index * sizeof value, sizeof value);
  return value;
}

size_t roundUp(size_t count, size_t unit) { return (count + unit - 1) / unit * unit; }

/// `valueAt` of each index below `count`, and then zeros up to `padded`.
template <class T>
void putArray(std::string &page, size_t count, size_t padded, const auto valueAt) {
  const size_t start = page.size();
  page.resize(start + padded * sizeof(T));
  char *out = page.data() + start;
  for (size_t i = 0; i < count; ++i) {
    const auto value = static_cast<T>(valueAt(i));
    std::memcpy(out + i * sizeof value, &value, sizeof value);
  }
}

/// A bit for each byte, which is 0 or 1.
void putBits(std::string &page, const char *flags, size_t count) {
  const auto gather = [](uint64_t eight) { return static_cast<char>(eight * 0x0102040810204080 >> 56); };
  putArray<char>(page, count / 8, count / 8, [=](size_t i) { return gather(load<uint64_t>(flags, i)); });
  if (uint64_t rest = 0; count % 8 != 0) {
    std::memcpy(&rest, flags + count / 8 * 8, count % 8);
    page += gather(rest);
  }
}

/// Starts a bit-packed run of the hybrid encoding, which holds values by eights.
void beginRun(std::string &page, size_t count) { support::appendLeb128(page, roundUp(count, 8) / 8 << 1 | 1); }

void putDefinitionLevels(std::string &page, const Column &column, size_t rows) {
  page.resize(sizeof(uint32_t));
  beginRun(page, rows);
  putBits(page, column.present, rows);
  const uint32_t length = page.size() - sizeof length;
  std::memcpy(page.data(), &length, sizeof length);
}

/// Calls `put` with a zero of the narrowest type that has all of `bits`.
template <class Widest>
void withTypeFor(Widest bits, const auto &put) {
  if (bits <= UINT8_MAX)
    put(uint8_t{});
  else if (bits <= UINT16_MAX)
    put(uint16_t{});
  else if (bits == static_cast<uint32_t>(bits))
    put(uint32_t{});
  else
    put(Widest{});
}

void putCodes(std::string &page, const char *values, size_t count) {
  const auto codeAt = [=](size_t i) { return load<uint32_t>(values, i); };
  uint32_t bits = 0;
  for (size_t i = 0; i < count; ++i)
    bits |= codeAt(i);
  withTypeFor(bits, [&]<class Narrow>(Narrow) {
    page += static_cast<char>(8 * sizeof(Narrow));
    if (count != 0)
      beginRun(page, count);
    putArray<Narrow>(page, count, roundUp(count, 8), codeAt);
  });
}

/// All blocks of a page have the same width and the same least delta, so that equal deltas look alike to the
/// compressor.
template <class T>
void putDifferences(std::string &page, const char *values, size_t count) {
  const size_t deltas = count - 1;
  for (uint64_t number : {kBlockValues, kMiniblocksInBlock, count})
    support::appendLeb128(page, number);
  appendZigzag(page, load<std::make_signed_t<T>>(values, 0));
  if (deltas == 0)
    return;

  const auto deltaAt = [=](size_t i) -> T { return load<T>(values, i + 1) - load<T>(values, i); };
  T bits = 0;
  for (size_t i = 0; i < deltas; ++i)
    bits |= deltaAt(i) ^ deltaAt(i) << 1; // the highest that is set is the first of the sign's copies
  if (bits == 0) {
    // Each block has a least delta of zero, and no bits in any miniblock.
    page.append(roundUp(deltas, kBlockValues) / kBlockValues * (1 + kMiniblocksInBlock), 0);
    return;
  }
  withTypeFor(bits, [&]<class Narrow>(Narrow) {
    const int64_t least = sizeof(Narrow) == sizeof(T) ? 0 : std::numeric_limits<std::make_signed_t<Narrow>>::min();
    for (size_t start = 0; start < deltas; start += kBlockValues) {
      const size_t inBlock = std::min(kBlockValues, deltas - start);
      appendZigzag(page, least);
      page.append(kMiniblocksInBlock, static_cast<char>(8 * sizeof(Narrow)));
      putArray<Narrow>(page, inBlock, roundUp(inBlock, kMiniblockValues),
                       [=](size_t i) { return deltaAt(start + i) - static_cast<T>(least); });
    }
  });
}

template <class T>
std::pair<int64_t, int64_t> rangeAs(const char *values, size_t count) {
  T least = load<T>(values, 0);
  T greatest = least;
  for (size_t i = 1; i < count; ++i) {
    least = std::min(least, load<T>(values, i));
    greatest = std::max(greatest, load<T>(values, i));
  }
  return {least, greatest};
}

} // namespace

std::string_view pageOf(const ColumnSpec &spec, const Column &column, size_t rows, std::string &scratch) {
  scratch.clear();
  if (spec.isNullable())
    putDefinitionLevels(scratch, column, rows);
  const size_t count = spec.isNullable() ? column.count : rows;
  const bool isLong = spec.type == ColumnSpec::Int64;
  const std::string_view numbers(column.values, count * (isLong ? sizeof(uint64_t) : sizeof(uint32_t)));

  if (spec.flags & ColumnSpec::Coded)
    putCodes(scratch, column.values, count);
  else if (spec.type == ColumnSpec::Text || spec.type == ColumnSpec::Bytes)
    scratch += column.bytes;
  else if (spec.type == ColumnSpec::Bool)
    putBits(scratch, column.values, count);
  else if (spec.isNullable())
    scratch += numbers;
  else if (spec.flags & ColumnSpec::Differences)
    (isLong ? putDifferences<uint64_t> : putDifferences<uint32_t>)(scratch, column.values, count);
  else
    return numbers;
  return scratch;
}

std::pair<int64_t, int64_t> rangeOf(const ColumnSpec &spec, const Column &column, size_t rows) {
  return (spec.type == ColumnSpec::Int64 ? rangeAs<int64_t> : rangeAs<int32_t>)(column.values, rows);
}

} // namespace memreel::exporting
