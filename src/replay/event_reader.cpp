#include "replay/event_reader.h"

namespace memreel::replay {

EventReader::EventReader(const TraceFile &file, const EpochEntry &epoch, EventWindow &window)
    : file_(file), chunksLeft_(epoch.chunks), window_(window) {}

void EventReader::loadChunk() {
  window_ = {};
  while (!chunksLeft_.empty()) {
    file_.readLog(chunksLeft_.front(), chunk_);
    chunksLeft_ = chunksLeft_.subspan(1);
    if (chunk_.keys.empty())
      continue;
    const uint64_t first = chunk_.span.firstTick;
    window_ = {chunk_.keys.data(), chunk_.keys.data() + chunk_.keys.size(), chunk_.payload.data(),
               chunk_.payload.data() + chunk_.payload.size(),
               first + (((chunk_.keys.front() >> format::kKeyCodeBits) - first) & format::kKeyTickMask)};
    return;
  }
}

} // namespace memreel::replay
