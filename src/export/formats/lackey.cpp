// What `valgrind --tool=lackey --trace-mem=yes` prints for data, such as " S 7ffd5c1e0a4c,4".
#include "export/digits.h"
#include "export/record_formats.h"

namespace memreel::exporting {
namespace {

struct LackeyLines {
  static constexpr uint64_t kMaxSize = 512; // lackey itself writes no greater size, so its readers may refuse one

  static void append(output::Block &block, const MemoryRequest &request) {
    char *out = put(block.room(kLineRoom), request.isWrite ? " S " : " L ");
    block.extendTo(put(putDecimal(put(putHex(out, request.address, 8), ","), request.size), "\n"));
  }
};

} // namespace

extern const Format kLackey{.name = "lackey", .write = writeRecords<LackeyLines>};

} // namespace memreel::exporting
