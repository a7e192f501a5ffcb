// Shows the recipes in a trace, or copies the trace with one of their rules made wrong.
//
//   recipe-tool list TRACE                       a line for each function: its name, then its opcodes
//   recipe-tool replace TRACE COPY FROM TO       each opcode FROM becomes TO
//   recipe-tool displace TRACE COPY OPCODE BY    each such access is BY bytes further on
//   recipe-tool misstore TRACE COPY              each store of a word stores its own base address
#include "format/chunk_file.h"
#include "format/recipe_codec.h"
#include "format/section.h"

#include <cstdio>
#include <fstream>
#include <functional>
#include <zstd.h>

namespace {

using namespace memreel::format;
using Bytes = std::vector<uint8_t>;
using Edit = std::function<void(Instruction &)>;

ModuleRecipes readRecipes(BodyReader &body) {
  Bytes packed;
  readSection(body, kMaxModuleBytes, packed);
  Bytes plain(packed.begin() + 1, packed.end());
  if (static_cast<ModulePacking>(packed.front()) == ModulePacking::Zstd) {
    plain.resize(ZSTD_getFrameContentSize(packed.data() + 1, packed.size() - 1));
    ZSTD_decompress(plain.data(), plain.size(), packed.data() + 1, packed.size() - 1);
  }
  return decodeModule(plain).value();
}

void forEachChunk(const ChunkFile &file, const std::function<void(ChunkHeader, Bytes &)> &visit) {
  Bytes body;
  for (auto place = file.findChunk(sizeof(FileHeader)); place; place = file.findChunk(place->end()))
    visit(file.readChunk(place->offset, body), body);
}

void list(const ChunkFile &file) {
  forEachChunk(file, [](ChunkHeader header, Bytes &body) {
    if (header.kind != ChunkKind::Recipes)
      return;
    BodyReader reader(body);
    reader.varint();
    const ModuleRecipes module = readRecipes(reader);
    for (const Bytes &encoded : module.functions) {
      const Recipe recipe = decodeRecipe(encoded).value();
      std::fputs(module.strings.at(module.locations.at(recipe.location).function).c_str(), stdout);
      for (const Instruction &instruction : recipe.instructions)
        std::printf(" %d", static_cast<int>(instruction.opcode));
      std::puts("");
    }
  });
}

Bytes editedRecipes(BodyReader reader, const Edit &edit) {
  Bytes body;
  appendVarint(body, reader.varint());
  ModuleRecipes module = readRecipes(reader);
  for (Bytes &encoded : module.functions) {
    Recipe recipe = decodeRecipe(encoded).value();
    for (Instruction &instruction : recipe.instructions)
      edit(instruction);
    encoded = encodeRecipe(recipe);
  }
  Bytes packed{static_cast<uint8_t>(ModulePacking::Plain)};
  appendBytes(packed, encodeModule(module));
  appendSection(body, packed, Effort::Least);
  return body;
}

/// The copy's sums are right, so only replay can find fault with it.
void copyWith(const ChunkFile &file, const std::string &path, const Edit &edit) {
  Bytes copy;
  appendBytes(copy, bytesOf(file.header()));
  forEachChunk(file, [&](ChunkHeader header, Bytes &body) {
    if (header.kind == ChunkKind::Recipes)
      body = editedRecipes(BodyReader(body), edit);
    if (const uint64_t offset = copy.size(); header.kind == ChunkKind::End)
      std::memcpy(body.data() + offsetof(EndBody, offset), &offset, sizeof offset);
    header.bodyBytes = body.size();
    header.bodySum = sumOf(body);
    header.headerSum = sumOf(header, file.header().salt);
    appendBytes(copy, bytesOf(header));
    appendBytes(copy, body);
  });
  std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char *>(copy.data()), std::ssize(copy));
}

Edit editFor(const std::vector<std::string> &arguments) {
  if (arguments.at(0) == "misstore")
    return [](Instruction &instruction) {
      if (instruction.opcode == Opcode::Store && instruction.size == sizeof(uint64_t))
        instruction.operands[3] = instruction.operands[0];
    };
  return [replaces = arguments.at(0) == "replace", opcode = static_cast<Opcode>(std::stoi(arguments.at(3))),
          number = std::stoi(arguments.at(4))](Instruction &instruction) {
    if (instruction.opcode == opcode && replaces)
      instruction.opcode = static_cast<Opcode>(number);
    else if (instruction.opcode == opcode)
      instruction.immediate += number;
  };
}

} // namespace

int main(int argc, char **argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const ChunkFile file(arguments.at(1));
  if (arguments.at(0) == "list")
    list(file);
  else
    copyWith(file, arguments.at(2), editFor(arguments));
}
