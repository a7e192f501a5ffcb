#include "format/chunk_file.h"

#include "memreel/trace.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

namespace memreel::format {

// Without O_NONBLOCK, opening a pipe would wait for its writer.
ChunkFile::ChunkFile(const std::string &path)
    : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (!descriptor_ || fstat(descriptor_.number(), &status) != 0)
    throw Error(fmt::format("cannot open {}: {}; give the path of a trace that `memreel record` wrote", path,
                            std::strerror(errno)));
  if (!S_ISREG(status.st_mode))
    throw Error(fmt::format("{} is not a regular file; give the path of a trace that `memreel record` wrote", path));
  size_ = status.st_size;

  header_.magic = {};
  size_t got = readAt(0, &header_, sizeof header_);
  if (header_.magic != kFileMagic)
    throw Error(fmt::format("{} is {}not a memreel trace; make one with `memreel record -- COMMAND`", path,
                            got == 0 ? "empty, so " : ""));
  if (got < sizeof header_ || header_.sum != sumOf(header_) || header_.version == 0)
    throw Error(fmt::format("the header of {} is damaged; copy the trace or record it again", path));
  if (header_.version > kFormatVersion)
    throw Error(fmt::format("{} is in trace format {}, and this memreel reads up to {}; use a newer memreel", path,
                            header_.version, kFormatVersion));
}

size_t ChunkFile::readAt(uint64_t offset, void *bytes, size_t count) const {
  size_t done = 0;
  while (done < count) {
    ssize_t got =
        pread(descriptor_.number(), static_cast<char *>(bytes) + done, count - done, static_cast<off_t>(offset + done));
    if (got == 0)
      break;
    if (got > 0)
      done += got;
    else if (errno != EINTR)
      throw Error(fmt::format("cannot read {}: {}; check the disk that holds it", path_, std::strerror(errno)));
  }
  return done;
}

bool ChunkFile::isSound(const ChunkHeader &header) const {
  return header.sync == kChunkSync && header.bodyBytes <= kMaxBodyBytes &&
         header.headerSum == sumOf(header, header_.salt);
}

std::optional<ChunkPlace> ChunkFile::findChunk(uint64_t offset) const {
  ChunkHeader header;
  if (offset + sizeof header > size_ || readAt(offset, &header, sizeof header) < sizeof header)
    return std::nullopt;
  if (isSound(header))
    return ChunkPlace{offset, header};

  std::vector<uint8_t> window(64U << 10);
  while (offset + sizeof header <= size_) {
    size_t got = readAt(offset, window.data(), std::min<uint64_t>(window.size(), size_ - offset));
    if (got < sizeof header)
      break;
    size_t starts = got - sizeof header + 1;
    for (size_t start = 0; start < starts; ++start) {
      if (std::memcmp(&window[start], &kChunkSync, sizeof kChunkSync) != 0)
        continue;
      std::memcpy(&header, &window[start], sizeof header);
      if (isSound(header))
        return ChunkPlace{offset + start, header};
    }
    offset += starts;
  }
  return std::nullopt;
}

ChunkHeader ChunkFile::readChunk(uint64_t offset, std::vector<uint8_t> &body) const {
  ChunkHeader header;
  if (readAt(offset, &header, sizeof header) < sizeof header || !isSound(header) ||
      ChunkPlace{offset, header}.end() > size_)
    throw BadChunk("its header is not sound");
  body.resize(header.bodyBytes);
  if (readAt(offset + sizeof header, body.data(), body.size()) < body.size() || sumOf(body) != header.bodySum)
    throw BadChunk("its checksum is wrong");
  return header;
}

} // namespace memreel::format
