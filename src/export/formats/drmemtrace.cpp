// The traces that DynamoRIO's analysis tools read: a folder with a file for each thread, of entries of 12 bytes.
#include "export/code_addresses.h"
#include "export/record_formats.h"
#include "export/thread_files.h"

namespace memreel::exporting {
namespace {

enum EntryType : uint16_t {
  kRead = 0,
  kWrite = 1,
  kInstruction = 10,
  kThread = 22,
  kThreadExit = 23,
  kProcess = 24,
  kHeader = 25,
  kFooter = 26,
  kMarker = 28,
};
/// It stands in place of the size.
enum MarkerType : uint16_t { kTimestamp = 2, kCore = 3, kFileType = 9, kLineSize = 10, kVersion = 12, kPageSize = 18 };

/// The newest version whose traces need neither encodings of instructions nor the targets of branches.
constexpr uint64_t kTraceVersion = 3;
constexpr uint64_t kLacksInstructionFetches = 0x80;

struct [[gnu::packed]] Entry {
  uint16_t type;
  uint16_t size;
  uint64_t value;
};

struct Entries {
  static constexpr uint64_t kMaxSize = 512;

  void append(output::Block &block, const MemoryRequest &request) const {
    // With a size of zero, an instruction only says whose access follows.
    appendBytes(block, Entry{kInstruction, 0, code.of(*request.access->site)});
    appendBytes(block, Entry{request.isWrite ? kWrite : kRead, static_cast<uint16_t>(request.size), request.address});
  }

  const CodeAddresses &code;
};

void writeEntries(Job &job, std::initializer_list<Entry> entries) {
  job.destination->write({reinterpret_cast<const char *>(entries.begin()), entries.size() * sizeof(Entry)});
}

void writeThread(Job &job) {
  const Stream &thread = *chosenThreads(job).front();
  writeEntries(job, {{kHeader, 0, kTraceVersion},
                     {kMarker, kVersion, kTraceVersion},
                     {kMarker, kFileType, kLacksInstructionFetches},
                     {kThread, sizeof(uint32_t), thread.thread},
                     {kProcess, sizeof(uint32_t), thread.pid},
                     {kMarker, kLineSize, analysis::kUsualLineBytes},
                     {kMarker, kPageSize, analysis::kUsualPageBytes},
                     {kMarker, kTimestamp, thread.thread},
                     {kMarker, kCore, thread.thread - 1}});
  const CodeAddresses code(job.trace);
  writeRecordsLike(job, Entries{code});
  writeEntries(job, {{kThreadExit, sizeof(uint32_t), thread.thread}, {kFooter, 0, 0}});
}

} // namespace

extern const Format kDrmemtrace{.name = "drmemtrace",
                                .write = writeThread,
                                .cache = Format::Cache::Never,
                                .whyNoCache = "DynamoRIO's tools simulate the caches themselves",
                                .isFolder = true,
                                .threadPrefix = "drmemtrace.memreel.",
                                .threadSuffix = ".trace"};

} // namespace memreel::exporting
