// Ramulator 2's LoadStoreTrace, such as "LD 0x7ffd5c1e0a40".
#include "export/digits.h"
#include "export/record_formats.h"

namespace memreel::exporting {
namespace {

struct RamulatorLines {
  static constexpr uint64_t kMaxSize = kBursts;

  static void append(output::Block &block, const MemoryRequest &request) {
    block.extendTo(put(putHex(put(block.room(kLineRoom), request.isWrite ? "ST 0x" : "LD 0x"), request.address), "\n"));
  }
};

} // namespace

extern const Format kRamulator2{
    .name = "ramulator2", .write = writeRecords<RamulatorLines>, .cache = Format::Cache::ByDefault};

} // namespace memreel::exporting
