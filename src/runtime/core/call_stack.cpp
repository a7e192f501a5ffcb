#include "runtime/core/call_stack.h"

#include "runtime/core/stream.h"

namespace memreel::runtime {
namespace {

using format::StackEnd;
using format::StackFrame;

constexpr uint32_t kFramesPerEvent = 1024;
static_assert(kFramesPerEvent * sizeof(StackFrame) <= sizeof(Thread::scratch));

class StackLog {
public:
  explicit StackLog(Thread &thread) : thread_(thread), frames_(reinterpret_cast<StackFrame *>(thread.scratch)) {}

  void add(const StackFrame &frame) {
    if (count_ == kFramesPerEvent)
      flush(StackEnd::Continues);
    frames_[count_++] = frame;
  }

  void flush(StackEnd end) {
    uint8_t *payload = logEvent(thread_, format::EventCode::Stack, 8 + count_ * sizeof(StackFrame));
    copyBytes(put(put(payload, count_), end), frames_, count_ * sizeof(StackFrame));
    count_ = 0;
  }

private:
  Thread &thread_;
  StackFrame *frames_;
  uint32_t count_ = 0;
};

std::atomic<uint32_t> lastEpochSerial;

} // namespace

uint32_t newEpochSerial() {
  const uint32_t serial = ++lastEpochSerial;
  return serial != 0 ? serial : ++lastEpochSerial;
}

void logCallStack(Thread &thread, const StackFrame *innermost, abi::Frame *frame) {
  if (!thread.inEpoch)
    return;
  StackLog log(thread);
  if (innermost)
    log.add(*innermost);
  uint64_t calleeAddress = 0;
  for (uint32_t depth = 0; frame; frame = callerOf(thread.frames, *frame), ++depth) {
    if (depth == format::kMaxSnapshotFrames || frame->function == 0 || frame->address <= calleeAddress)
      return log.flush(StackEnd::Cut);
    calleeAddress = frame->address;
    log.add({frame->address, frame->function, frame->point & abi::kPointMask});
    if (frame->listedIn == thread.serial)
      return log.flush(StackEnd::Known);
    frame->listedIn = thread.serial;
  }
  log.flush(StackEnd::Outermost);
}

} // namespace memreel::runtime
