// Dinero IV's extended din, such as "w 7ffd5c1e0a4c 4". The size is hexadecimal too.
#include "export/digits.h"
#include "export/record_formats.h"

namespace memreel::exporting {
namespace {

struct DinLines {
  static constexpr uint64_t kMaxSize = 0x8000; // Dinero keeps a size in 16 bits

  static void append(output::Block &block, const MemoryRequest &request) {
    char *out = put(block.room(kLineRoom), request.isWrite ? "w " : "r ");
    block.extendTo(put(putHex(put(putHex(out, request.address), " "), request.size), "\n"));
  }
};

} // namespace

extern const Format kDin{.name = "din", .write = writeRecords<DinLines>};

} // namespace memreel::exporting
