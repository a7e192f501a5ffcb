// Moves what the streams of one slot log into the trace. Whatever it reads from the slot may be garbage.
#pragma once

#include "record/shared_session.h"
#include "record/trace_writer.h"

#include <functional>
#include <optional>

namespace memreel::record {

class SlotReader {
public:
  struct Owner {
    uint32_t pid;
    uint32_t process;
    uint32_t stream;
    uint32_t thread;
  };

  /// `catchUp` must bring the definitions of every slot into the trace.
  SlotReader(const SharedSession &session, uint32_t index, TraceWriter &trace, std::function<void()> catchUp);

  /// Null until a program has filled in the slot.
  const Owner *owner();
  bool isFinished() const { return status_ == format::SlotStatus::Finished || status_ == format::SlotStatus::Leaving; }
  bool hasFaulted() const { return slot_.stop.kind == format::StopKind::Fault || slot_.stop.signal != 0; }
  /// How many streams have been cut short because the slot made no sense.
  uint32_t overwrittenStreams() const { return overwrittenStreams_; }

  void takeDefinitions();
  /// Takes the buffers that have been handed over, and gives them back.
  void takeBuffers();
  /// Also takes the heap notes that are in the open buffer so far.
  void takeAllNotes();
  /// Takes the rest of a stream that had ended when definitions were last taken, and frees the slot unless its
  /// program still writes to it.
  void retire(bool processIsRunning);
  /// Ends a stream where it stands, though its program may still be running.
  void cutOff();
  void wakeProgram();

private:
  /// The open buffer, as the slot describes it at one moment.
  struct Snapshot {
    uint64_t progress = 0;
    bool betweenSegments = false;
    bool isOpen = false;
    format::LogSpan span{};
    uint32_t payloadBytes = 0;
    uint32_t keyCount = 0;
    uint32_t noteCount = 0;
  };

  const format::Buffer &nextBuffer() const;
  void takeFilled(uint32_t filled, bool giveBack);
  void endStream(std::optional<Snapshot> open);
  /// Empty if there are filled buffers to take first.
  std::optional<Snapshot> snapshot() const;
  format::Effort chooseEffort();
  void writeNotes(const format::LogSpan &span, uint32_t noteCount, format::Effort effort);
  void writeBuffer(const Snapshot &buffer, uint16_t flags, format::Effort effort);
  void endAtLastEvent(Snapshot buffer);
  void parseDefinitions();
  void noteOverwritten();

  void releaseAtomicLocks() const;

  Mapping area_;
  format::Session &session_;
  std::atomic<format::SlotStatus> &status_;
  format::StreamSlot &slot_;
  uint32_t index_;
  uint32_t bufferCount_;
  TraceWriter &trace_;
  std::function<void()> catchUp_;
  uint32_t overwrittenStreams_ = 0;

  struct Progress {
    std::optional<Owner> owner;
    uint32_t drained = 0;
    uint32_t definitionBytesTaken = 0;
    uint32_t lag = 0;        // rises for each buffer that is taken from a nearly full ring
    uint32_t notesTaken = 0; // from the next buffer
    std::vector<uint8_t> definitionBytes;
    bool overwritten = false;
    bool ended = false; // the slot means nothing any more, but is not free yet
  } current_;
};

} // namespace memreel::record
