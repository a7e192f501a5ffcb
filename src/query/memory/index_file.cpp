#include "query/memory/index_file.h"

#include "replay/contents.h"
#include "support/random.h"
#include "support/zstd.h"

#include <cstring>
#include <fcntl.h>
#include <sodium.h>
#include <sys/stat.h>
#include <system_error>
#include <xxhash.h>

namespace memreel::query {
namespace {

constexpr std::array<char, 16> kMagic = {"memreel index\r\n"};
constexpr uint64_t kLayoutVersion = 3;
constexpr int kCompressionLevel = 1;
constexpr size_t kTagBytes = crypto_aead_chacha20poly1305_ABYTES;

struct Header {
  std::array<char, 16> magic;
  uint64_t salt; // random, so that no two index files share a key; a block's offset is then its nonce
  IndexBlock root;
};

template <class Value>
const uint8_t *bytesOf(const Value &value) {
  return reinterpret_cast<const uint8_t *>(&value);
}

std::array<uint8_t, 32> keyOf(const TraceSecret &secret, uint64_t salt) {
  std::array<uint8_t, 32> key{};
  crypto_generichash(key.data(), key.size(), bytesOf(salt), sizeof salt, secret.data(), secret.size());
  return key;
}

} // namespace

/// Each recording has a random salt. The rest tells a trace from a cut or longer copy of itself.
TraceSecret secretOf(const Trace &trace, const std::string &path) {
  if (sodium_init() < 0)
    throw Error("cannot start libsodium for the index; give --index never");
  std::vector<uint64_t> facts = {kLayoutVersion, format::ChunkFile(path).header().salt, trace.recording().fileBytes};
  for (const replay::EpochEntry &entry : trace.contents().index().epochs)
    facts.insert(facts.end(), {entry.stamp, entry.epoch.stream, entry.epoch.firstTick, entry.epoch.endTick});
  TraceSecret secret{};
  crypto_generichash(secret.data(), secret.size(), bytesOf(facts.front()), facts.size() * sizeof(uint64_t), nullptr, 0);
  return secret;
}

IndexWriter::IndexWriter(const std::string &path, const TraceSecret &secret)
    : file_(path), salt_(support::randomNumber()), key_(keyOf(secret, salt_)), end_(sizeof(Header)) {}

IndexBlock IndexWriter::add(std::span<const uint8_t> bytes) {
  if (bytes.size() > INT32_MAX)
    throw std::system_error(std::make_error_code(std::errc::value_too_large));
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  std::unique_lock lock(mutex_);
  if (const auto known = blocksByHash_.find({hash.low64, hash.high64}); known != blocksByHash_.end())
    return known->second;
  lock.unlock();
  std::vector<uint8_t> stored(support::zstdBound(bytes.size()));
  const size_t packedBytes = support::zstdCompress(bytes, stored, kCompressionLevel);
  stored.resize(packedBytes + kTagBytes);

  lock.lock();
  const IndexBlock block{end_, static_cast<uint32_t>(stored.size()), static_cast<uint32_t>(bytes.size())};
  end_ += stored.size();
  blocksByHash_.try_emplace({hash.low64, hash.high64}, block);
  lock.unlock();
  crypto_aead_chacha20poly1305_encrypt(stored.data(), nullptr, stored.data(), packedBytes, bytesOf(block), sizeof block,
                                       nullptr, bytesOf(block.offset), key_.data());
  writeAt(block.offset, stored);
  return block;
}

void IndexWriter::finish(IndexBlock root) {
  const Header header{kMagic, salt_, root};
  writeAt(0, {bytesOf(header), sizeof header});
  if (!file_.publish())
    throw std::system_error(errno, std::generic_category());
}

void IndexWriter::writeAt(uint64_t offset, std::span<const uint8_t> bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t written =
        pwrite(file_.descriptor(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR)
      throw std::system_error(errno, std::generic_category());
    done += std::max<ssize_t>(written, 0);
  }
}

IndexReader::IndexReader(const std::string &path, const TraceSecret &secret)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)) {
  struct stat status{};
  if (!file_ || fstat(file_.number(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid())
    return;
  Header header{};
  const ssize_t count = pread(file_.number(), &header, sizeof header, 0);
  isIndex_ = count >= 0 && std::memcmp(&header, kMagic.data(), std::min<size_t>(count, kMagic.size())) == 0;
  fileBytes_ = isIndex_ ? status.st_size : 0;
  key_ = keyOf(secret, header.salt);
  root_ = header.root;
}

std::optional<std::vector<uint8_t>> IndexReader::read(IndexBlock block) const {
  if (block.storedBytes < kTagBytes || block.offset > fileBytes_ || block.storedBytes > fileBytes_ - block.offset)
    return std::nullopt;
  std::vector<uint8_t> stored(block.storedBytes);
  if (pread(file_.number(), stored.data(), stored.size(), static_cast<off_t>(block.offset)) != block.storedBytes ||
      crypto_aead_chacha20poly1305_decrypt(stored.data(), nullptr, nullptr, stored.data(), stored.size(),
                                           bytesOf(block), sizeof block, bytesOf(block.offset), key_.data()) != 0)
    return std::nullopt;
  std::vector<uint8_t> bytes(block.bytes);
  if (support::zstdExpand(std::span(stored).first(stored.size() - kTagBytes), bytes) != bytes.size())
    return std::nullopt;
  return bytes;
}

} // namespace memreel::query
