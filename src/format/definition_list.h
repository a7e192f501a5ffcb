// Definitions laid end to end, as the runtime sends them and as a Definitions chunk holds them.
#pragma once

#include "format/chunk_bytes.h"
#include "format/definitions.h"

#include <string>

namespace memreel::format {

/// In a file, a ModuleDefinition is followed by the id of a Recipes chunk in place of the recipes themselves.
struct StoredModuleDefinition {
  ModuleDefinition module;
  uint32_t recipes;
};

struct Definition {
  DefinitionKind kind;
  std::span<const uint8_t> bytes;

  template <class T>
  T as() const {
    return BodyReader(bytes).fixed<T>();
  }
  template <class T>
  std::span<const uint8_t> trailing() const {
    BodyReader reader(bytes);
    reader.take(sizeof(T));
    return reader.rest();
  }
};

/// Throws BadChunk if the definition is incomplete or too short for its kind. Unknown kinds pass.
Definition readDefinition(BodyReader &list);
void appendDefinition(std::vector<uint8_t> &list, const Definition &definition);

/// Splits strings that each end in a zero byte.
std::vector<std::string> splitArguments(std::span<const uint8_t> bytes);

} // namespace memreel::format
