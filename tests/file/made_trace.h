// Writes traces whose logs are noise, for tests of all that comes before replay.
#pragma once

#include "record/trace_writer.h"

#include <random>

namespace memreel::test {

class MadeTrace {
public:
  explicit MadeTrace(const std::string &path, uint64_t lastBytes = 0)
      : options_{.command = {"made", "up"}, .output = path, .lastBytes = lastBytes}, writer_(options_) {}

  record::TraceWriter &writer() { return writer_; }

  template <class T>
  void define(format::DefinitionKind kind, const T &fixed, std::string_view trailing = {}) {
    std::vector<uint8_t> bytes;
    format::appendBytes(bytes, format::bytesOf(fixed));
    bytes.insert(bytes.end(), trailing.begin(), trailing.end());
    writer_.define({kind, bytes});
  }

  /// With a module and a function of the same id.
  void addProcess(uint32_t id, uint32_t forkedFrom = 0, uint64_t stamp = 0) {
    using namespace format;
    define(DefinitionKind::Process, ProcessDefinition{id, forkedFrom, 1000 + id, Architecture::X86_64, stamp},
           std::string_view("made\0up\0", 8));
    define(DefinitionKind::Module, ModuleDefinition{id, id}, "the same recipes in every process");
    define(DefinitionKind::Function, FunctionDefinition{id, id, id, 0, 0}, "8 bytes!");
  }

  void addStream(uint32_t id, uint32_t process) {
    define(format::DefinitionKind::Stream, format::StreamDefinition{id, process, id, 2000 + id});
    next_[id].stream = id;
  }

  void addLog(uint32_t stream, bool endsEpoch, size_t payloadBytes = 40, uint16_t flags = 0) {
    format::LogSpan &span = next_.at(stream);
    span.endTick = span.firstTick + 100;
    span.endsEpoch = endsEpoch;
    std::vector<uint8_t> payload(payloadBytes);
    for (uint8_t &byte : payload)
      byte = noise_();
    std::vector<uint32_t> keys = {format::eventKey(span.firstTick + 9, format::EventCode::Return),
                                  format::eventKey(span.firstTick + 2, format::EventCode::Miss8)};
    writer_.chunks().writeLog(span, flags, keys, payload, format::Effort::Normal);
    span.firstTick = span.endTick;
    span.epoch += endsEpoch;
    span.sequence = endsEpoch ? 0 : span.sequence + 1;
    span.stamp = ++stamp_;
  }

  format::HeapNote note(uint32_t stream, format::HeapAction action, uint64_t address, uint64_t size = 0) {
    return {tick(stream), ++stamp_, address, size, 0, static_cast<uint32_t>(action)};
  }

  void addNotes(uint32_t stream, const std::vector<format::HeapNote> &notes) {
    writer_.chunks().writeHeapNotes(stream, next_.at(stream).epoch, notes, format::Effort::Normal);
  }

  void endStream(uint32_t stream) {
    addLog(stream, true, 40, format::kLastLog);
    define(format::DefinitionKind::StreamEnd, format::StreamEndDefinition{stream, 0, tick(stream), {}});
  }

  uint64_t tick(uint32_t stream) const { return next_.at(stream).firstTick; }
  uint64_t nextStamp() { return ++stamp_; }
  void finish() { writer_.finish({.exitStatus = 3}); }

private:
  record::Options options_;
  record::TraceWriter writer_;
  std::map<uint32_t, format::LogSpan> next_;
  uint64_t stamp_ = 0;
  std::mt19937 noise_{1};
};

} // namespace memreel::test
