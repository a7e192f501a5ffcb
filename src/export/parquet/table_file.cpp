// The field numbers and constants here are those of parquet.thrift, in Apache Parquet's specification.
#include "export/parquet/table_file.h"

#include "export/parquet/page.h"
#include "export/parquet/thrift.h"
#include "support/output_file.h"
#include "support/zstd.h"

#include <algorithm>
#include <array>

namespace memreel::exporting {
namespace {

// A row group is held in memory, compressed, until it is full.
constexpr int64_t kGroupRows = 1 << 20;
constexpr int64_t kGroupBytes = 32 << 20;
constexpr int kZstdLevel = -1; // level 1 saves a tenth of the size for a tenth more time

constexpr std::string_view kMagic = "PAR1";
constexpr int32_t kZstdCodec = 6;
enum Encoding : uint8_t { kPlain = 0, kRle = 3, kDeltaBinaryPacked = 5, kRleDictionary = 8 };

enum PageKind : uint8_t { kDataPage = 0, kDictionaryPage = 2 };

int32_t physicalTypeOf(const ColumnSpec &spec) {
  constexpr std::array<int32_t, 5> kTypes = {0, 1, 2, 6, 6}; // BOOLEAN, INT32, INT64 and twice BYTE_ARRAY
  return kTypes[spec.type];
}

Encoding encodingOf(const ColumnSpec &spec) {
  if (spec.flags & ColumnSpec::Coded)
    return kRleDictionary;
  return spec.flags & ColumnSpec::Differences ? kDeltaBinaryPacked : kPlain;
}

ThriftStruct schemaElementOf(const ColumnSpec &spec) {
  ThriftStruct element;
  element.i32(/*type*/ 1, physicalTypeOf(spec))
      .i32(/*repetition_type*/ 3, spec.isNullable() ? 1 : 0)
      .binary(/*name*/ 4, spec.name);
  if (spec.type == ColumnSpec::Text)
    element.i32(/*converted_type*/ 6, /*UTF8*/ 0).nested(/*logicalType*/ 10, ThriftStruct().nested(/*STRING*/ 1, {}));
  return element;
}

/// Compressed pages, each after its header.
struct Pages {
  std::string bytes;
  int64_t expandedSize = 0;

  void add(PageKind kind, const ThriftStruct &details, std::string_view body, std::vector<uint8_t> &scratch) {
    scratch.resize(std::max(scratch.size(), support::zstdBound(body.size())));
    const size_t packedSize =
        support::zstdCompress({reinterpret_cast<const uint8_t *>(body.data()), body.size()}, scratch, kZstdLevel);
    if (packedSize == 0)
      throw std::bad_alloc();
    const std::string header =
        ThriftStruct()
            .i32(/*type*/ 1, kind)
            .i32(/*uncompressed_page_size*/ 2, body.size())
            .i32(/*compressed_page_size*/ 3, packedSize)
            .nested(kind == kDataPage ? /*data_page_header*/ 5 : /*dictionary_page_header*/ 7, details)
            .encoded();
    bytes.append(header).append(reinterpret_cast<const char *>(scratch.data()), packedSize);
    expandedSize += header.size() + body.size();
  }
};

struct Scratch {
  std::string page;
  std::vector<uint8_t> packed;
};

/// One column of the row group that is being filled.
class ColumnChunk {
public:
  explicit ColumnChunk(const ColumnSpec &spec) : spec_(spec) {}

  /// Adds a page, and leaves the column empty. Returns the compressed size of all pages so far.
  int64_t add(Column &column, size_t rows, Scratch &scratch) {
    ThriftStruct details;
    details.i32(/*num_values*/ 1, rows)
        .i32(/*encoding*/ 2, encodingOf(spec_))
        .i32(/*definition_level_encoding*/ 3, kRle)
        .i32(/*repetition_level_encoding*/ 4, kRle);
    pages_.add(kDataPage, details, pageOf(spec_, column, rows, scratch.page), scratch.packed);
    if (spec_.flags & ColumnSpec::Searched) {
      const auto [least, greatest] = rangeOf(spec_, column, rows);
      range_ = {std::min(range_.first, least), std::max(range_.second, greatest)};
    }
    if (spec_.flags & ColumnSpec::Coded) {
      dictionary_ += column.bytes;
      codes_ += std::exchange(column.newCodes, 0);
    }
    column.count = 0;
    column.bytes.clear();
    return std::ssize(pages_.bytes);
  }

  struct Written {
    ThriftStruct description;
    int64_t size;
    int64_t expandedSize;
  };
  /// Appends the chunk to the file, which ends at `offset`. The next row group keeps the dictionary.
  Written write(support::OutputFile &file, int64_t offset, int64_t rows, Scratch &scratch) {
    Pages dictionary;
    std::vector<int32_t> encodings = {encodingOf(spec_), kRle};
    if (spec_.flags & ColumnSpec::Coded) {
      dictionary.add(kDictionaryPage, ThriftStruct().i32(/*num_values*/ 1, codes_).i32(/*encoding*/ 2, kPlain),
                     dictionary_, scratch.packed);
      encodings.push_back(kPlain);
    }
    file.write(dictionary.bytes);
    file.write(pages_.bytes);
    const int64_t size = std::ssize(dictionary.bytes) + std::ssize(pages_.bytes);
    const int64_t expandedSize = dictionary.expandedSize + std::exchange(pages_.expandedSize, 0);
    pages_.bytes.clear();

    ThriftStruct metadata;
    metadata.i32(/*type*/ 1, physicalTypeOf(spec_))
        .list<int32_t>(/*encodings*/ 2, encodings)
        .list<std::string_view>(/*path_in_schema*/ 3, {{spec_.name}})
        .i32(/*codec*/ 4, kZstdCodec)
        .i64(/*num_values*/ 5, rows)
        .i64(/*total_uncompressed_size*/ 6, expandedSize)
        .i64(/*total_compressed_size*/ 7, size)
        .i64(/*data_page_offset*/ 9, offset + std::ssize(dictionary.bytes));
    if (spec_.flags & ColumnSpec::Coded)
      metadata.i64(/*dictionary_page_offset*/ 11, offset);
    if (spec_.flags & ColumnSpec::Searched)
      metadata.nested(/*statistics*/ 12, statisticsOf(std::exchange(range_, kNoRange)));
    return {ThriftStruct().i64(/*file_offset*/ 2, 0).nested(/*meta_data*/ 3, metadata), size, expandedSize};
  }

private:
  using Range = std::pair<int64_t, int64_t>;
  static constexpr Range kNoRange = {INT64_MAX, INT64_MIN};

  ThriftStruct statisticsOf(const Range &range) const {
    const size_t width = spec_.type == ColumnSpec::Int64 ? sizeof(int64_t) : sizeof(int32_t);
    return ThriftStruct()
        .i64(/*null_count*/ 3, 0)
        .binary(/*max_value*/ 5, {reinterpret_cast<const char *>(&range.second), width})
        .binary(/*min_value*/ 6, {reinterpret_cast<const char *>(&range.first), width});
  }

  const ColumnSpec &spec_;
  Pages pages_;
  Range range_ = kNoRange;
  std::string dictionary_;
  int32_t codes_ = 0;
};

} // namespace

class TableFile::Encoder {
public:
  Encoder(const std::string &path, std::span<const ColumnSpec> specs)
      : file_(path), specs_(specs), chunks_(specs.begin(), specs.end()) {
    file_.write(kMagic);
  }

  /// Makes a page of each column, and leaves the columns empty.
  void encode(Column *columns, size_t rows) {
    int64_t groupBytes = 0;
    for (ColumnChunk &chunk : chunks_)
      groupBytes += chunk.add(*columns++, rows, scratch_);
    groupRows_ += rows;
    if (groupRows_ >= kGroupRows || groupBytes >= kGroupBytes)
      writeGroup();
  }

  void close() {
    if (groupRows_ != 0)
      writeGroup();
    std::vector schema = {ThriftStruct().binary(/*name*/ 4, "schema").i32(/*num_children*/ 5, specs_.size())};
    std::ranges::transform(specs_, std::back_inserter(schema), schemaElementOf);
    // Readers use a column's least and greatest values only if its order is given.
    const std::vector orders(specs_.size(), ThriftStruct().nested(/*TYPE_ORDER*/ 1, {}));
    std::string footer = ThriftStruct()
                             .i32(/*version*/ 1, 2)
                             .list<ThriftStruct>(/*schema*/ 2, schema)
                             .i64(/*num_rows*/ 3, rows_)
                             .list<ThriftStruct>(/*row_groups*/ 4, groups_)
                             .binary(/*created_by*/ 6, "memreel")
                             .list<ThriftStruct>(/*column_orders*/ 7, orders)
                             .encoded();
    const uint32_t length = footer.size();
    file_.write(footer.append(reinterpret_cast<const char *>(&length), sizeof length).append(kMagic));
    file_.finish();
  }

private:
  void writeGroup() {
    const int64_t start = offset_;
    int64_t expandedSize = 0;
    std::vector<ThriftStruct> columns;
    for (ColumnChunk &chunk : chunks_) {
      ColumnChunk::Written written = chunk.write(file_, offset_, groupRows_, scratch_);
      columns.push_back(std::move(written.description));
      offset_ += written.size;
      expandedSize += written.expandedSize;
    }
    groups_.emplace_back()
        .list<ThriftStruct>(/*columns*/ 1, columns)
        .i64(/*total_byte_size*/ 2, expandedSize)
        .i64(/*num_rows*/ 3, groupRows_)
        .i64(/*file_offset*/ 5, start)
        .i64(/*total_compressed_size*/ 6, offset_ - start);
    rows_ += std::exchange(groupRows_, 0);
  }

  support::OutputFile file_;
  int64_t offset_ = kMagic.size();
  std::span<const ColumnSpec> specs_;
  std::vector<ColumnChunk> chunks_;
  std::vector<ThriftStruct> groups_;
  int64_t rows_ = 0;
  int64_t groupRows_ = 0;
  Scratch scratch_;
};

TableFile::TableFile(const std::string &path, std::span<const ColumnSpec> specs, std::function<bool()> isCoreSpare)
    : isCoreSpare_(std::move(isCoreSpare)), filling_(std::make_unique_for_overwrite<Column[]>(specs.size())),
      encoding_(isCoreSpare_ ? std::make_unique_for_overwrite<Column[]>(specs.size()) : nullptr),
      encoder_(std::make_unique<Encoder>(path, specs)) {}

TableFile::~TableFile() = default;

void TableFile::awaitHelper() {
  if (!helper_)
    return;
  helper_.reset();
  if (!hasHelperRun_)
    helperTask_();
  helperTask_.get_future().get();
}

void TableFile::handOver() {
  const size_t rows = std::exchange(rows_, 0);
  bulk_ = 0;
  awaitHelper();
  if (!isCoreSpare_ || !isCoreSpare_())
    return encoder_->encode(filling_.get(), rows);
  std::swap(filling_, encoding_);
  helperTask_ = std::packaged_task<void()>([this, rows] { encoder_->encode(encoding_.get(), rows); });
  hasHelperRun_ = false;
  helper_.emplace(1, [this](unsigned) {
    helperTask_();
    hasHelperRun_ = true;
  });
}

void TableFile::close() {
  if (rows_ != 0)
    handOver();
  awaitHelper();
  encoder_->close();
}

} // namespace memreel::exporting
