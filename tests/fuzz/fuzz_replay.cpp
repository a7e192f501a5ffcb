// The input is a trace in the form of unpacked.h. It is made into a sound file, so that changes reach recipes and
// replay.
#include "memory_file.h"
#include "memreel/trace.h"
#include "names/scene.h"
#include "names/values.h"
#include "record/chunk_writer.h"
#include "unpacked.h"

#include <algorithm>

namespace {

using namespace memreel;
using namespace format;

/// A longer epoch may rightly take seconds.
constexpr uint64_t kMaxTicks = 4096;

template <class T>
std::vector<T> takeList(BodyReader &reader, uint64_t count) {
  std::vector<T> list;
  while (list.size() < count)
    list.push_back(reader.fixed<T>());
  return list;
}

void write(record::ChunkWriter &out, const Definition &definition) {
  BodyReader reader(definition.bytes);
  if (definition.kind == test::kUnpackedLog) {
    auto [span, keyCount] = reader.fixed<test::UnpackedLog>();
    std::vector<uint32_t> keys = takeList<uint32_t>(reader, keyCount);
    span.firstTick %= kMaxTicks;
    span.endTick %= kMaxTicks;
    out.writeLog(span, 0, keys, reader.rest(), Effort::Least);
  } else if (definition.kind == test::kUnpackedNotes) {
    auto stream = reader.fixed<uint32_t>();
    out.writeHeapNotes(stream, 0, takeList<HeapNote>(reader, reader.rest().size() / sizeof(HeapNote)), Effort::Least);
  } else if (definition.kind == DefinitionKind::Module) {
    auto module = reader.fixed<ModuleDefinition>();
    out.writeRecipes(module.id, reader.rest());
    out.define({definition.kind, bytesOf(StoredModuleDefinition{module, module.id})});
  } else {
    out.define(definition);
  }
}

template <class Failure = Error, class Work>
void allowFailure(const Work &work) {
  try {
    work();
  } catch (const Failure &) { // NOLINT(bugprone-empty-catch): the right answer to bad input
  }
}

/// Sanitizers see only the memory that is read.
volatile uint64_t touched;

void touch(const SourceLocation *location) {
  for (; location; location = location->inlinedAt)
    for (std::string_view text : {location->function, location->file, location->directory})
      touched = text.empty() ? 0 : text.back();
}

void readAll(Cursor cursor) {
  for (uint64_t count = 0; const Access *access = cursor.next(); ++count) {
    touched = access->value.empty() ? 0 : access->value.front() + access->value.back();
    touch(access->site->location);
    if (count % 64 == 0)
      std::ranges::for_each(cursor.callStack().frames, touch);
  }
}

/// Goes from each of some accesses to its name, and back.
void nameAll(const Trace &trace) {
  const names::Names names(trace);
  names::Scene scene(names);
  Cursor cursor = trace.read();
  scene.follow(cursor);
  for (uint64_t count = 0; const Access *access = cursor.next(); ++count) {
    const names::Target target = scene.resolve(*access);
    touched = target.member ? target.member->record->size + target.member->field->offset : 0;
    if ((count & (count - 1)) != 0)
      continue;
    const names::Place place = scene.place(*access);
    touched = names::formatValue(place.type, access->value, place.bitOffset, place.bitSize).size();
    if (count != 8)
      continue;
    const auto readAddress = [&](uint32_t, uint64_t, std::span<uint8_t> bytes, std::optional<Position>) {
      return std::ranges::copy(bytesOf(place.address), bytes.begin()).out == bytes.end();
    };
    touched = names.describe(place.process, place.address, place.size, access->position).size;
    for (const std::string &text : {place.name, "*" + place.name + "[1]"})
      allowFailure([&] { touched = names.locate(text, std::nullopt, readAddress).size; });
  }
}

void readAll(const Trace &trace) {
  allowFailure([&] { nameAll(trace); });
  allowFailure([&] { readAll(trace.read()); });
  if (!trace.epochs().empty()) {
    const Epoch &last = trace.epochs().back();
    allowFailure([&] { trace.verify(last); });
    allowFailure([&] { readAll(trace.read(Position{last.stream, last.endTick - 9})); });
  }
  allowFailure([&] { trace.forEachHeapEvent([](const HeapEvent &event) { touch(event.caller); }); });
  for (const UntracedCode &code : trace.untracedCode())
    touch(code.location);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int descriptor = test::emptyMemoryFile();
  record::ChunkWriter out(descriptor);
  out.writeStart(0, {});
  allowFailure<BadChunk>([&] {
    for (BodyReader list({data, size}); !list.rest().empty();)
      write(out, readDefinition(list));
  });
  out.writeEnd({});
  allowFailure([&] { readAll(Trace(test::pathOf(descriptor))); });
  return 0;
}
