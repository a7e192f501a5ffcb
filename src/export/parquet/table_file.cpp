#include "export/parquet/table_file.h"

#include "export/parquet/page.h"
#include "memreel/trace.h"

#include <algorithm>
#include <array>
#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/util/io_util.h>
#include <parquet/column_page.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>
#include <zstd.h>

namespace memreel::cli {
namespace {

using parquet::Encoding;

// A row group is held in memory, compressed, until it is full.
constexpr int64_t kGroupRows = 1 << 20;
constexpr int64_t kGroupBytes = 32 << 20;
constexpr auto kCompression = parquet::Compression::ZSTD;
constexpr int kZstdLevel = -1; // level 1 saves a tenth of the size for a tenth more time

parquet::schema::NodePtr nodeFor(const ColumnSpec &spec) {
  constexpr std::array kTypes = {parquet::Type::BOOLEAN, parquet::Type::INT32, parquet::Type::INT64,
                                 parquet::Type::BYTE_ARRAY, parquet::Type::BYTE_ARRAY};
  return parquet::schema::PrimitiveNode::Make(
      spec.name, spec.isNullable() ? parquet::Repetition::OPTIONAL : parquet::Repetition::REQUIRED,
      spec.type == ColumnSpec::Text ? parquet::LogicalType::String() : parquet::LogicalType::None(), kTypes[spec.type]);
}

Encoding::type encodingOf(const ColumnSpec &spec) {
  if (spec.flags & ColumnSpec::Coded)
    return Encoding::RLE_DICTIONARY;
  return spec.flags & ColumnSpec::Differences ? Encoding::DELTA_BINARY_PACKED : Encoding::PLAIN;
}

/// Arrow's codec would set up a new context for each page.
class Compressor {
public:
  /// The result lasts until the next call.
  std::string_view pack(std::string_view page) {
    packed_.resize(std::max(packed_.size(), ZSTD_compressBound(page.size())));
    const size_t size = context_ ? ZSTD_compressCCtx(context_.get(), packed_.data(), packed_.size(), page.data(),
                                                     page.size(), kZstdLevel)
                                 : 0;
    if (size == 0 || ZSTD_isError(size))
      throw std::bad_alloc();
    return {packed_.data(), size};
  }

private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string packed_;
};

/// One column of the row group that is being filled.
class Chunk {
public:
  explicit Chunk(const ColumnSpec &spec) : spec_(spec) {}

  /// Leaves the column empty, and returns how many bytes it now holds more.
  int64_t add(Column &column, size_t rows, Compressor &compressor, std::string &scratch) {
    const std::string_view page = pageOf(spec_, column, rows, scratch);
    const std::string_view packed = compressor.pack(page);
    pages_.emplace_back(arrow::Buffer::FromString(std::string(packed)), rows, encodingOf(spec_), Encoding::RLE,
                        Encoding::RLE, page.size());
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
    return std::ssize(packed);
  }

  /// Starts afresh, but for the dictionary. Returns its size before compression.
  int64_t write(const std::shared_ptr<arrow::io::OutputStream> &stream, parquet::ColumnChunkMetaDataBuilder &metadata) {
    const auto writer = parquet::PageWriter::Open(stream, kCompression, &metadata);
    const bool isCoded = spec_.flags & ColumnSpec::Coded;
    int64_t bytes = 0;
    if (isCoded)
      bytes += writer->WriteDictionaryPage({std::make_shared<arrow::Buffer>(dictionary_), codes_, Encoding::PLAIN});
    for (const parquet::DataPageV1 &page : std::exchange(pages_, {}))
      bytes += writer->WriteDataPage(page);
    if (spec_.flags & ColumnSpec::Searched)
      metadata.SetStatistics(statisticsOf(std::exchange(range_, kNoRange)));
    writer->Close(isCoded, false);
    return bytes;
  }

private:
  using Range = std::pair<int64_t, int64_t>;
  static constexpr Range kNoRange = {INT64_MAX, INT64_MIN};

  parquet::EncodedStatistics statisticsOf(const Range &range) const {
    const size_t width = spec_.type == ColumnSpec::Int64 ? sizeof(int64_t) : sizeof(int32_t);
    parquet::EncodedStatistics statistics;
    statistics.set_min({reinterpret_cast<const char *>(&range.first), width});
    statistics.set_max({reinterpret_cast<const char *>(&range.second), width});
    statistics.set_null_count(0).set_is_signed(true);
    return statistics;
  }

  const ColumnSpec &spec_;
  std::vector<parquet::DataPageV1> pages_;
  Range range_ = kNoRange;
  std::string dictionary_;
  int32_t codes_ = 0;
};

template <class Work>
void reportingFailure(const Work &work) {
  const auto failure = [](const std::string &cause) {
    return Error("cannot write the dataset: " + cause + "; make room, or choose another folder with -o");
  };
  try {
    work();
  } catch (const parquet::ParquetStatusException &error) {
    const int number = arrow::internal::ErrnoFromStatus(error.status());
    throw failure(number != 0 ? std::strerror(number) : error.what());
  } catch (const parquet::ParquetException &error) {
    throw failure(error.what());
  }
}

} // namespace

class TableFile::Encoder {
public:
  Encoder(const std::string &path, std::span<const ColumnSpec> specs) : chunks_(specs.begin(), specs.end()) {
    parquet::schema::NodeVector fields;
    std::ranges::transform(specs, std::back_inserter(fields), nodeFor);
    schema_.Init(parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, fields));
    metadata_ = parquet::FileMetaDataBuilder::Make(
        &schema_, parquet::WriterProperties::Builder().compression(kCompression)->build());
    PARQUET_ASSIGN_OR_THROW(stream_, arrow::io::FileOutputStream::Open(path));
    PARQUET_THROW_NOT_OK(stream_->Write(parquet::kParquetMagic, sizeof parquet::kParquetMagic));
  }

  /// Leaves the columns empty.
  void encode(Column *columns, size_t rows) {
    for (Chunk &chunk : chunks_)
      groupBytes_ += chunk.add(*columns++, rows, compressor_, scratch_);
    groupRows_ += rows;
    if (groupRows_ >= kGroupRows || groupBytes_ >= kGroupBytes)
      writeGroup();
  }

  void close() {
    if (groupRows_ != 0)
      writeGroup();
    parquet::WriteFileMetaData(*metadata_->Finish(), stream_.get());
    PARQUET_THROW_NOT_OK(stream_->Close());
  }

private:
  void writeGroup() {
    parquet::RowGroupMetaDataBuilder &group = *metadata_->AppendRowGroup();
    int64_t bytes = 0;
    for (Chunk &chunk : chunks_)
      bytes += chunk.write(stream_, *group.NextColumnChunk());
    group.set_num_rows(std::exchange(groupRows_, 0));
    group.Finish(bytes);
    groupBytes_ = 0;
  }

  parquet::SchemaDescriptor schema_;
  std::unique_ptr<parquet::FileMetaDataBuilder> metadata_;
  Compressor compressor_;
  std::shared_ptr<arrow::io::OutputStream> stream_;
  std::vector<Chunk> chunks_;
  int64_t groupRows_ = 0;
  int64_t groupBytes_ = 0;
  std::string scratch_;
};

TableFile::TableFile(const std::string &path, std::span<const ColumnSpec> specs, std::function<bool()> isCoreSpare)
    : isCoreSpare_(std::move(isCoreSpare)), filling_(std::make_unique_for_overwrite<Column[]>(specs.size())),
      encoding_(isCoreSpare_ ? std::make_unique_for_overwrite<Column[]>(specs.size()) : nullptr) {
  reportingFailure([&] { encoder_ = std::make_unique<Encoder>(path, specs); });
}

TableFile::~TableFile() = default;

void TableFile::handOver() {
  auto encode = [this, columns = filling_.get(), rows = std::exchange(rows_, 0)] {
    reportingFailure([&] { encoder_->encode(columns, rows); });
  };
  bulk_ = 0;
  if (encoded_.valid())
    encoded_.get();
  if (!isCoreSpare_ || !isCoreSpare_())
    return encode();
  std::swap(filling_, encoding_);
  encoded_ = std::async(std::launch::async, encode);
}

void TableFile::close() {
  if (rows_ != 0)
    handOver();
  if (encoded_.valid())
    encoded_.get();
  reportingFailure([&] { encoder_->close(); });
}

} // namespace memreel::cli
