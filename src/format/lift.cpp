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

} // namespace memreel::format
