// The trace of Ramulator 2's SimpleO3 core, such as "12 140725148912192 94558272643072": the other instructions since
// the last line, the address of a load, and perhaps that of a line which is written back.
#include "export/digits.h"
#include "export/record_formats.h"

#include <deque>

namespace memreel::exporting {
namespace {

class CoreLines {
public:
  static constexpr uint64_t kMaxSize = kBursts;

  /// A write-back has no line of its own, so it waits for a load. With no cache, a store is a load and a write-back.
  void append(output::Block &block, const MemoryRequest &request) {
    instructions_ += request.instructions;
    if (request.isWrite)
      writeBacks_.push_back(request.address);
    if (request.isWrite && isAfterCache)
      return;
    appendLine(block, request.address);
  }

  void finish(output::Block &block) {
    while (!writeBacks_.empty())
      appendLine(block, writeBacks_.front());
  }

  bool isAfterCache = false;

private:
  void appendLine(output::Block &block, uint64_t load) {
    char *out = putDecimal(block.room(2 * kLineRoom), std::max<uint64_t>(std::exchange(instructions_, 0), 1) - 1);
    out = putDecimal(put(out, " "), load);
    if (!writeBacks_.empty()) {
      out = putDecimal(put(out, " "), writeBacks_.front());
      writeBacks_.pop_front();
    }
    block.extendTo(put(out, "\n"));
  }

  uint64_t instructions_ = 0;
  std::deque<uint64_t> writeBacks_;
};

void writeCore(Job &job) {
  CoreLines lines;
  lines.isAfterCache = job.request.cache.has_value();
  writeRecordsLike(job, lines);
}

} // namespace

extern const Format kRamulator2O3{.name = "ramulator2-o3",
                                  .write = writeCore,
                                  .cache = Format::Cache::ByDefault,
                                  .threadPrefix = "thread-",
                                  .threadSuffix = ".trace",
                                  .countsInstructions = true};

} // namespace memreel::exporting
