#include "runtime/core/call_stack.h"

#include "runtime/core/process.h"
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

/// Untraced code may have jumped over frames, or freed a fiber's stack, so a link can point at anything.
class FrameChecker {
public:
  bool isSound(const abi::Frame *frame) {
    const auto address = reinterpret_cast<uint64_t>(frame);
    if (address <= previous_ || !canRead(address) || !canRead(address + offsetof(abi::Frame, function)))
      return false;
    previous_ = address;
    const uint64_t owner = frame->owner & kOwnerMask;
    return (owner + abi::kMirrorOffset) % (2U << 20) == 0 && frame->function - 1 < process.session->lastFunction;
  }

private:
  bool canRead(uint64_t address) {
    if (address / 4096 != readablePage_ && !isReadable(address))
      return false;
    readablePage_ = address / 4096;
    return true;
  }

  uint64_t previous_ = 0;
  uint64_t readablePage_ = reinterpret_cast<uint64_t>(__builtin_frame_address(0)) / 4096;
};

} // namespace

void logCallStack(Thread &thread, const StackFrame *innermost, abi::Frame *frame) {
  if (!thread.inEpoch)
    return;
  StackLog log(thread);
  if (innermost)
    log.add(*innermost);
  const uint64_t listed = reinterpret_cast<uint64_t>(thread.state()) | uint64_t{thread.serial} << 48;
  FrameChecker checker;
  for (uint32_t depth = 0; frame; frame = frameOf(frame->link), ++depth) {
    if (depth == format::kMaxSnapshotFrames || !checker.isSound(frame))
      return log.flush(StackEnd::Cut);
    log.add({reinterpret_cast<uint64_t>(frame), frame->function, frame->point & abi::kPointMask});
    if (frame->owner == listed)
      return log.flush(StackEnd::Known);
    if (isOwnedBy(*frame, thread))
      frame->owner = listed;
  }
  log.flush(StackEnd::Outermost);
}

} // namespace memreel::runtime
