#include "record/launch_watch.h"

#include "format/abi.h"
#include "support/descriptor.h"

#include <cerrno>
#include <climits>
#include <cstring>
#include <elf.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

namespace memreel::record {
namespace {

constexpr size_t kRingBytes = 256U << 10;
constexpr size_t kMostNoteBytes = 4096;
constexpr std::string_view kRuntimeName = "/libmemreel-rt.so";

struct MappingReport {
  perf_event_header header;
  uint32_t pid;
  uint32_t thread;
  uint64_t address;
  uint64_t bytes;
  uint64_t offset;
  // Then the path.
};

template <class T>
bool readAt(const support::Descriptor &file, uint64_t offset, T &value) {
  return pread(file.number(), &value, sizeof value, static_cast<off_t>(offset)) == sizeof value;
}

} // namespace

bool isInstrumented(const std::string &path) {
  const support::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  Elf64_Ehdr header{};
  if (!readAt(file, 0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return false;
  Elf64_Phdr segment{};
  for (unsigned i = 0; i < header.e_phnum && readAt(file, header.e_phoff + i * sizeof segment, segment); ++i) {
    std::string notes(segment.p_type == PT_NOTE ? std::min(segment.p_filesz, kMostNoteBytes) : 0, 0);
    if (!notes.empty() && pread(file.number(), notes.data(), notes.size(), static_cast<off_t>(segment.p_offset)) > 0 &&
        notes.find(abi::kNoteName, 0, sizeof abi::kNoteName) != std::string::npos)
      return true;
  }
  return false;
}

class LaunchWatch::Ring {
public:
  explicit Ring(int processor) : pageBytes_(getpagesize()) {
    perf_event_attr wanted{};
    wanted.size = sizeof wanted;
    wanted.type = PERF_TYPE_SOFTWARE;
    wanted.config = PERF_COUNT_SW_DUMMY;
    wanted.mmap = wanted.inherit = wanted.disabled = wanted.enable_on_exec = true;
    wanted.exclude_kernel = wanted.exclude_hv = true;
    event_ = support::Descriptor(
        static_cast<int>(syscall(SYS_perf_event_open, &wanted, 0, processor, -1, PERF_FLAG_FD_CLOEXEC)));
    isOffline_ = !event_ && errno == ENODEV;
    memory_ = mmap(nullptr, pageBytes_ + kRingBytes, PROT_READ | PROT_WRITE, MAP_SHARED, event_.number(), 0);
  }
  Ring(const Ring &) = delete;
  Ring &operator=(const Ring &) = delete;
  ~Ring() {
    if (isOpen())
      munmap(memory_, pageBytes_ + kRingBytes);
  }

  bool isOpen() const { return memory_ != MAP_FAILED; }
  bool isOffline() const { return isOffline_; }

  /// The reports since the last call, end to end.
  std::string take() {
    auto &control = *static_cast<perf_event_mmap_page *>(memory_);
    const std::string_view ring(static_cast<const char *>(memory_) + pageBytes_, kRingBytes);
    const uint64_t head = __atomic_load_n(&control.data_head, __ATOMIC_ACQUIRE);
    const uint64_t bytes = head - control.data_tail;
    std::string reports(ring.substr(control.data_tail % kRingBytes, bytes));
    reports += ring.substr(0, bytes - reports.size());
    __atomic_store_n(&control.data_tail, head, __ATOMIC_RELEASE);
    return reports;
  }

private:
  size_t pageBytes_;
  support::Descriptor event_;
  void *memory_;
  bool isOffline_;
};

LaunchWatch::LaunchWatch(const format::Session &session) : session_(session) {}

LaunchWatch::~LaunchWatch() = default;

void LaunchWatch::start() {
  for (int processor = 0; processor < sysconf(_SC_NPROCESSORS_CONF); ++processor) {
    auto ring = std::make_unique<Ring>(processor);
    if (ring->isOpen())
      rings_.push_back(std::move(ring));
    else if (!ring->isOffline())
      return rings_.clear();
  }
}

void LaunchWatch::noteMapping(uint32_t pid, const std::string &path) {
  // The runtime comes after the program, and stands for one whose file is gone by now.
  if (!joined_.contains(pid) && !instrumented_.contains(pid) && (path.ends_with(kRuntimeName) || isInstrumented(path)))
    instrumented_.emplace(pid, path);
}

void LaunchWatch::catchUp() {
  if (rings_.empty())
    return;
  const uint32_t joins = session_.joins;
  lostJoins_ |= joins - joinsTaken_ > format::kRememberedJoins;
  // A program writes its pid just after it has counted itself, so the latest are read once more.
  constexpr uint32_t kReadAgain = 64;
  for (uint32_t join = joinsTaken_ - std::min(joinsTaken_, kReadAgain); !lostJoins_ && join != joins; ++join)
    joined_.insert(session_.joinedPids[join % format::kRememberedJoins]);
  joinsTaken_ = joins;

  for (const std::unique_ptr<Ring> &ring : rings_) {
    const std::string reports = ring->take();
    // The kernel says that it has dropped reports only when there is a further one.
    lostReports_ |= reports.size() + sizeof(MappingReport) + PATH_MAX > kRingBytes;
    MappingReport report{};
    for (size_t at = 0; at < reports.size(); at += report.header.size) {
      reports.copy(reinterpret_cast<char *>(&report), sizeof report, at);
      if (report.header.type == PERF_RECORD_MMAP)
        noteMapping(report.pid, reports.c_str() + at + sizeof report);
    }
  }
}

std::map<uint32_t, std::string> LaunchWatch::hiddenPrograms() const {
  std::map<uint32_t, std::string> hidden = instrumented_;
  std::erase_if(hidden, [this](const auto &entry) { return lostJoins_ || joined_.contains(entry.first); });
  return hidden;
}

} // namespace memreel::record
