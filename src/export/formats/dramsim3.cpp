// DRAMsim3's trace, such as "0x7ffd5c1e0a40 READ 1207", whose last number is the cycle.
#include "export/digits.h"
#include "export/record_formats.h"

namespace memreel::exporting {
namespace {

struct DramsimLines {
  static constexpr uint64_t kMaxSize = kBursts;

  static void append(output::Block &block, const MemoryRequest &request) {
    char *out = putHex(put(block.room(kLineRoom), "0x"), request.address);
    out = request.isWrite ? put(out, " WRITE ") : put(out, " READ ");
    block.extendTo(put(putDecimal(out, request.cycle), "\n"));
  }
};

} // namespace

extern const Format kDramsim3{.name = "dramsim3",
                              .write = writeRecords<DramsimLines>,
                              .cache = Format::Cache::ByDefault,
                              .whyNoShard = "the cycles of dramsim3 count from the start of the trace",
                              .hasCycles = true};

} // namespace memreel::exporting
