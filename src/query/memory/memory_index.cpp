#include "query/memory/memory_index.h"

#include "query/census.h"
#include "replay/contents.h"
#include "replay/cores.h"
#include "support/output_file.h"
#include "support/zstd.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fmt/core.h>
#include <sys/stat.h>
#include <system_error>
#include <xxhash.h>

namespace memreel::query {
namespace {

using Header = MemoryIndex::Header;
using EpochRow = MemoryIndex::EpochRow;
using BlockRow = MemoryIndex::BlockRow;

constexpr std::array<char, 16> kMagic = {"memreel index\r\n"};
constexpr uint64_t kLayoutVersion = 1;
/// A shorter trace replays in about the time that a question may take.
constexpr uint64_t kTicksWorthIndexing = 64U << 20;
/// Each may take over 200 MiB.
constexpr unsigned kDefaultJobs = 4;
constexpr int kCompressionLevel = 1;

template <class Item>
uint64_t sumOf(const std::vector<Item> &items, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(items.data(), items.size() * sizeof(Item), seed);
}

bool readAt(int file, uint64_t offset, void *bytes, size_t count) {
  return pread(file, bytes, count, static_cast<off_t>(offset)) == static_cast<ssize_t>(count);
}

/// Each recording has a random salt. The rest tells a trace from a cut or longer copy of itself.
uint64_t identityOf(const Trace &trace, const std::string &path) {
  const format::ChunkFile file(path);
  std::vector<uint64_t> facts = {kLayoutVersion, file.header().salt, trace.recording().fileBytes};
  for (const replay::EpochEntry &entry : trace.contents().index().epochs)
    facts.insert(facts.end(), {entry.stamp, entry.epoch.stream, entry.epoch.firstTick, entry.epoch.endTick});
  return sumOf(facts);
}

/// Only a plain file of the user's own is trusted, or replaced.
support::Descriptor openOwn(const std::string &path, struct stat &status) {
  support::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (!file || fstat(file.number(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid())
    return support::Descriptor();
  return file;
}

/// Whether the path holds an index, or the start of one.
bool holdsIndex(const std::string &path) {
  struct stat status{};
  const support::Descriptor file = openOwn(path, status);
  std::array<char, kMagic.size()> start{};
  const ssize_t count = file ? pread(file.number(), start.data(), start.size(), 0) : -1;
  return count >= 0 && std::memcmp(start.data(), kMagic.data(), count) == 0;
}

/// Throws std::system_error if the file cannot be written.
class IndexBuilder {
public:
  IndexBuilder(const Trace &trace, const std::string &path)
      : trace_(trace), file_(path), blocks_(trace.epochs().size()) {}

  void build(uint64_t identity, const SearchOptions &options) {
    const SearchOptions::Advance advance = options.progress("indexing", countTicks(trace_));
    std::vector<EpochRow> epochs(blocks_.size());
    const bool limitsJobs = options.jobs == 0 && replay::usableCores() > kDefaultJobs;
    trace_.forEachEpoch([&](size_t epoch) { epochs[epoch].lastStamp = addEpoch(epoch, advance); },
                        limitsJobs ? kDefaultJobs : options.jobs);
    std::vector<BlockRow> rows;
    for (size_t i = 0; i < epochs.size(); ++i) {
      epochs[i].firstBlock = rows.size();
      epochs[i].blockCount = blocks_[i].size();
      rows.insert(rows.end(), blocks_[i].begin(), blocks_[i].end());
    }
    const Header header{kMagic, identity, end_, rows.size(), sumOf(rows, sumOf(epochs))};
    writeAt(end_, epochs.data(), epochs.size() * sizeof(EpochRow));
    writeAt(end_ + epochs.size() * sizeof(EpochRow), rows.data(), rows.size() * sizeof(BlockRow));
    writeAt(0, &header, sizeof header);
    if (!file_.publish())
      throw std::system_error(errno, std::generic_category());
  }

private:
  uint64_t addEpoch(size_t epoch, const SearchOptions::Advance &advance) {
    std::vector<uint8_t> packed;
    auto take = [&](const FootprintBlock &block) {
      packed.resize(support::zstdBound(block.bytes.size()));
      const size_t bytes = support::zstdCompress(block.bytes, packed, kCompressionLevel);
      packed.resize(bytes);
      blocks_[epoch].push_back({block.firstAddress, block.lastAddress, store(packed), bytes, sumOf(packed)});
    };
    try {
      return takeFootprint(trace_, epoch, take, advance);
    } catch (const Error &) {
      return kNoStamp;
    }
  }

  /// A program that goes over the same data in every epoch gives the same blocks, which are stored once.
  uint64_t store(const std::vector<uint8_t> &packed) {
    const XXH128_hash_t hash = XXH3_128bits(packed.data(), packed.size());
    const std::scoped_lock lock(mutex_);
    const auto [known, isNew] = offsets_.try_emplace({hash.low64, hash.high64}, end_);
    if (isNew) {
      writeAt(end_, packed.data(), packed.size());
      end_ += packed.size();
    }
    return known->second;
  }

  void writeAt(uint64_t offset, const void *bytes, size_t count) const {
    for (size_t done = 0; done < count;) {
      const ssize_t written = pwrite(file_.descriptor(), static_cast<const char *>(bytes) + done, count - done,
                                     static_cast<off_t>(offset + done));
      if (written < 0 && errno != EINTR)
        throw std::system_error(errno, std::generic_category());
      done += std::max<ssize_t>(written, 0);
    }
  }

  const Trace &trace_;
  support::OutputFile file_;                  // for its owner alone, as a trace is
  std::vector<std::vector<BlockRow>> blocks_; // by epoch
  std::mutex mutex_;
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> offsets_;
  uint64_t end_ = sizeof(Header);
};

/// Says why not, if it fails.
std::string tryToBuild(const Trace &trace, const std::string &path, uint64_t identity, const SearchOptions &options) {
  struct stat status{};
  if (lstat(path.c_str(), &status) == 0)
    return "another file is in the way";
  try {
    IndexBuilder(trace, path).build(identity, options);
  } catch (const std::system_error &error) {
    return error.code().message();
  } catch (const Error &) {
    return "no file can be made there";
  }
  return {};
}

} // namespace

std::unique_ptr<MemoryIndex> MemoryIndex::open(const Trace &trace, const SearchOptions &options) {
  if (options.index == IndexUse::Never || options.path.empty())
    return nullptr;
  // The path may be a link, such as /dev/stdin.
  std::error_code error;
  const std::string path = std::filesystem::canonical(options.path, error).string() + ".index";
  if (error)
    return nullptr;
  const uint64_t identity = identityOf(trace, options.path);
  if (auto index = load(path, trace, identity))
    return index;
  if (holdsIndex(path))
    unlink(path.c_str());
  if (options.index == IndexUse::Auto && countTicks(trace) < kTicksWorthIndexing)
    return nullptr;
  if (const std::string problem = tryToBuild(trace, path, identity, options); !problem.empty())
    options.warn(
        fmt::format("cannot keep an index at {}: {}; answers are the same without one, but slower", path, problem));
  return load(path, trace, identity);
}

std::unique_ptr<MemoryIndex> MemoryIndex::load(const std::string &path, const Trace &trace, uint64_t identity) {
  auto index = std::make_unique<MemoryIndex>();
  struct stat status{};
  index->path_ = path;
  index->file_ = openOwn(path, status);
  const int file = index->file_.number();
  const auto fileBytes = static_cast<uint64_t>(status.st_size);
  const size_t epochBytes = trace.epochs().size() * sizeof(EpochRow);
  Header header{};
  if (!index->file_ || !readAt(file, 0, &header, sizeof header) || header.magic != kMagic ||
      header.identity != identity || header.rowsOffset > fileBytes || header.blockCount > fileBytes / sizeof(BlockRow))
    return nullptr;
  index->epochs_.resize(trace.epochs().size());
  index->blocks_.resize(header.blockCount);
  const auto isInside = [&](const EpochRow &row) {
    return row.firstBlock <= header.blockCount && row.blockCount <= header.blockCount - row.firstBlock;
  };
  const bool isSound =
      readAt(file, header.rowsOffset, index->epochs_.data(), epochBytes) &&
      readAt(file, header.rowsOffset + epochBytes, index->blocks_.data(), header.blockCount * sizeof(BlockRow)) &&
      sumOf(index->blocks_, sumOf(index->epochs_)) == header.rowsSum && std::ranges::all_of(index->epochs_, isInside);
  return isSound ? std::move(index) : nullptr;
}

std::optional<uint64_t> MemoryIndex::lastStamp(size_t epoch) const {
  return epochs_[epoch].lastStamp == kNoStamp ? std::nullopt : std::optional(epochs_[epoch].lastStamp);
}

std::optional<Footprint> MemoryIndex::footprint(size_t epoch, const Span &span) const {
  if (damaged_ || !lastStamp(epoch))
    return std::nullopt;
  Footprint found(span);
  std::vector<uint8_t> packed;
  std::vector<uint8_t> block;
  for (const BlockRow &row : std::span(blocks_).subspan(epochs_[epoch].firstBlock, epochs_[epoch].blockCount)) {
    if (row.lastAddress < span.address || row.firstAddress > span.last())
      continue;
    packed.resize(std::min(row.bytes, 2 * FootprintBlock::kMaxBytes));
    block.resize(FootprintBlock::kMaxBytes);
    damaged_ = !readAt(file_.number(), row.offset, packed.data(), packed.size()) || sumOf(packed) != row.sum;
    const std::optional<size_t> bytes = damaged_ ? std::nullopt : support::zstdExpand(packed, block);
    damaged_ = !bytes || !found.add(std::span(block).first(*bytes));
    if (damaged_) {
      unlink(path_.c_str());
      return std::nullopt;
    }
  }
  return found;
}

} // namespace memreel::query
