#include "format/definition_list.h"

#include <algorithm>

namespace memreel::format {
namespace {

size_t fixedBytes(DefinitionKind kind) {
  switch (kind) {
  case DefinitionKind::Process:
    return sizeof(ProcessDefinition);
  case DefinitionKind::Stream:
    return sizeof(StreamDefinition);
  case DefinitionKind::Module:
  case DefinitionKind::Globals:
    return sizeof(ModuleDefinition);
  case DefinitionKind::Function:
    return sizeof(FunctionDefinition);
  case DefinitionKind::Token:
    return sizeof(TokenDefinition);
  case DefinitionKind::Interruption:
    return sizeof(InterruptionDefinition);
  case DefinitionKind::Mark:
    return sizeof(MarkDefinition);
  case DefinitionKind::StreamEnd:
    return sizeof(StreamEndDefinition);
  case DefinitionKind::Gap:
    return sizeof(GapDefinition);
  case DefinitionKind::SharedMapping:
    return sizeof(SharedMappingDefinition);
  }
  return 0;
}

} // namespace

Definition readDefinition(BodyReader &list) {
  auto header = list.fixed<DefinitionHeader>();
  if (header.bytes < fixedBytes(header.kind))
    throw BadChunk("a definition is too short");
  return {header.kind, list.take(header.bytes)};
}

void appendDefinition(std::vector<uint8_t> &list, const Definition &definition) {
  appendBytes(list, bytesOf(DefinitionHeader{definition.kind, static_cast<uint32_t>(definition.bytes.size())}));
  appendBytes(list, definition.bytes);
}

std::vector<std::string> splitArguments(std::span<const uint8_t> bytes) {
  std::vector<std::string> arguments;
  for (auto start = bytes.begin(); start != bytes.end();) {
    auto end = std::find(start, bytes.end(), 0);
    arguments.emplace_back(start, end);
    start = end == bytes.end() ? end : end + 1;
  }
  return arguments;
}

} // namespace memreel::format
