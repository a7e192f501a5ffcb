// Prints a trace in the form of unpacked.h, as a seed for fuzz-replay.
#include "format/recipe_codec.h"
#include "replay/trace_file.h"
#include "unpacked.h"

#include <algorithm>
#include <cstdio>
#include <zstd.h>

namespace {

using namespace memreel;
using namespace format;

std::vector<uint8_t> unpacked;

template <class T, class... Lists>
void add(DefinitionKind kind, const T &fixed, const Lists &...lists) {
  std::vector<uint8_t> bytes;
  appendBytes(bytes, bytesOf(fixed));
  (appendBytes(bytes, {reinterpret_cast<const uint8_t *>(lists.data()), std::span(lists).size_bytes()}), ...);
  appendDefinition(unpacked, {kind, bytes});
}

std::vector<uint8_t> plainRecipes(const std::vector<uint8_t> &packed) {
  if (packed.at(0) == static_cast<uint8_t>(ModulePacking::Plain))
    return packed;
  std::vector<uint8_t> plain(1U << 20, static_cast<uint8_t>(ModulePacking::Plain));
  size_t size = ZSTD_decompress(&plain[1], plain.size() - 1, &packed[1], packed.size() - 1);
  if (ZSTD_isError(size))
    throw Error(ZSTD_getErrorName(size));
  plain.resize(1 + size);
  return plain;
}

void addStream(const replay::TraceFile &file, const replay::StreamEntry &stream) {
  add(DefinitionKind::Stream, stream.definition);
  if (stream.end)
    add(DefinitionKind::StreamEnd, *stream.end);
  for (const InterruptionDefinition &interruption : stream.interruptions)
    add(DefinitionKind::Interruption, interruption);
  std::vector<HeapNote> notes;
  for (uint64_t offset : stream.heapChunks) {
    file.readHeapNotes(offset, notes);
    add(test::kUnpackedNotes, stream.definition.id, notes);
  }
}

} // namespace

int main(int argc, char **argv) {
  replay::TraceFile file(argv[argc - 1]);
  const replay::TraceIndex &index = file.index();
  for (const Process &process : index.processes)
    add(DefinitionKind::Process,
        ProcessDefinition{process.id, process.forkedFrom, process.pid, Architecture::X86_64, 0});
  for (const auto &[id, recipes] : index.modules)
    add(DefinitionKind::Module, ModuleDefinition{id, 1}, plainRecipes(*recipes));
  for (const auto &[id, globals] : index.globals)
    add(DefinitionKind::Globals, ModuleDefinition{id, globals.process}, globals.words);
  for (const auto &[id, function] : index.functions)
    add(DefinitionKind::Function, function.definition, function.constants);
  for (const auto &[id, stream] : index.streams)
    addStream(file, stream);
  replay::LogChunk chunk;
  for (const replay::EpochEntry &entry : index.epochs) {
    for (uint64_t offset : entry.chunks) {
      file.readLog(offset, chunk);
      std::ranges::reverse(chunk.keys);
      add(test::kUnpackedLog, test::UnpackedLog{chunk.span, chunk.keys.size()}, chunk.keys, chunk.payload);
    }
  }
  return std::fwrite(unpacked.data(), unpacked.size(), 1, stdout) == 1 ? 0 : 1;
}
