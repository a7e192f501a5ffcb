// ChampSim's instruction trace: 64 bytes for each instruction, with no header.
#include "export/code_addresses.h"
#include "export/record_formats.h"

namespace memreel::exporting {
namespace {

struct Instruction {
  uint64_t address = 0;
  std::array<uint8_t, 8> branchAndRegisters{};
  std::array<uint64_t, 2> stored{};
  std::array<uint64_t, 4> loaded{};
};
static_assert(sizeof(Instruction) == 64);

struct ChampSimRecords {
  static constexpr uint64_t kMaxSize = kBursts; // an access has no size

  void append(output::Block &block, const MemoryRequest &request) const {
    Instruction instruction{code.of(*request.access->site)};
    for (uint64_t filler = 1; filler < std::min(request.instructions, kMostInstructions); ++filler)
      appendBytes(block, instruction);
    (request.isWrite ? instruction.stored[0] : instruction.loaded[0]) = request.address;
    appendBytes(block, instruction);
  }

  /// Between two accesses. A loop in registers that is longer than this only makes the file large.
  static constexpr uint64_t kMostInstructions = 1U << 16;
  const CodeAddresses &code;
};

void writeChampSim(Job &job) {
  const CodeAddresses code(job.trace);
  writeRecordsLike(job, ChampSimRecords{code});
}

} // namespace

extern const Format kChampSim{.name = "champsim",
                              .write = writeChampSim,
                              .cache = Format::Cache::Never,
                              .whyNoCache = "ChampSim simulates the caches itself",
                              .threadPrefix = "thread-",
                              .threadSuffix = ".champsimtrace",
                              .countsInstructions = true};

} // namespace memreel::exporting
