#include "format/lift.h"

#include "format/definition_list.h"

namespace memreel::format {
namespace {

/// Format 1 has all the fields up to the stack pointer.
StreamEndDefinition liftStreamEnd(BodyReader fields) {
  constexpr size_t kKnownBytes = offsetof(StreamEndDefinition, stop) + offsetof(Stop, stackPointer);
  StreamEndDefinition end{};
  std::memcpy(static_cast<void *>(&end), fields.take(kKnownBytes).data(), kKnownBytes);
  return end;
}

} // namespace

void liftDefinitions(uint32_t version, std::vector<uint8_t> &batch) {
  if (version != 1)
    return;
  std::vector<uint8_t> lifted;
  for (BodyReader list(batch); !list.rest().empty();) {
    const auto header = list.fixed<DefinitionHeader>();
    const std::span<const uint8_t> fields = list.take(header.bytes);
    if (header.kind == DefinitionKind::StreamEnd)
      appendDefinition(lifted, {header.kind, bytesOf(liftStreamEnd(BodyReader(fields)))});
    else
      appendDefinition(lifted, {header.kind, fields});
  }
  batch = std::move(lifted);
}

void liftHeapNotes(uint32_t version, std::span<HeapNote> notes) {
  constexpr uint8_t kResize = HeapOperation{.action = HeapAction::Allocate, .isResize = true}.pack();
  for (size_t i = 1; version == 1 && i < notes.size(); ++i) {
    HeapNote &release = notes[i - 1];
    HeapNote &allocation = notes[i];
    if (release.action() == HeapAction::Release && allocation.action() == HeapAction::Allocate &&
        release.tick == allocation.tick && release.function == allocation.function &&
        release.point() == allocation.point()) {
      release.pointAndAction |= kResize;
      allocation.pointAndAction |= kResize;
    }
  }
}

std::vector<GapDefinition> liftGaps(uint32_t version, bool onlyEnd, const std::optional<EndBody> &end) {
  std::vector<GapDefinition> gaps;
  if (version == 1 && onlyEnd)
    gaps.push_back({.kind = GapKind::Dropped, .stamp = UINT64_MAX});
  if (version == 1 && end && end->lostStreams != 0)
    gaps.push_back({GapKind::UnrecordedThread, end->lostStreams});
  return gaps;
}

} // namespace memreel::format
