// Shows what the library names, as lines of tab-separated fields.
//
//   names-tool TRACE accesses           each access, as a Scene names it
//   names-tool TRACE check STEP         compares the Scene with describe and locate, at every STEP-th access
//   names-tool TRACE locate TEXT [POS [PID [THREAD]]]
//   names-tool TRACE source FUNCTION    the text of the function's first access
#include "names/scene.h"
#include "names/values.h"

#include <algorithm>
#include <cstdio>
#include <fmt/core.h>

namespace {

using namespace memreel;
using namespace names;

std::string typeOf(const Place &place) { return place.type ? place.type->name : ""; }

/// Good for one process, and what it inherited from the first.
Names::ReadMemory readerAt(const Trace &trace, std::optional<Position> at) {
  return [&trace, at](uint32_t process, uint64_t address, std::span<uint8_t> bytes, std::optional<Position> before) {
    std::vector<bool> seen(bytes.size());
    Cursor cursor = trace.read();
    while (const Access *access = cursor.next()) {
      const auto isFrom = [&](const std::optional<Position> &end, uint64_t extra) {
        return end && access->position.stream == end->stream && access->position.tick >= end->tick + extra;
      };
      if (isFrom(at, 1) || isFrom(before, 0))
        break;
      for (size_t i = 0; i < access->value.size() && access->process == process; ++i) {
        if (const uint64_t offset = access->address + i - address; offset < bytes.size()) {
          bytes[offset] = access->value[i];
          seen[offset] = true;
        }
      }
    }
    return std::ranges::count(seen, false) == 0;
  };
}

void listAccesses(const Names &names) {
  Scene scene(names);
  Cursor cursor = names.trace().read();
  scene.follow(cursor);
  while (const Access *access = cursor.next()) {
    const Target target = scene.resolve(*access);
    const Place place = scene.place(*access);
    const SourceLocation &at = *access->site->location;
    fmt::print("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\n", access->position.toString(), access->pid,
               access->isWrite() ? "write" : "read", at.file, at.line, access->address, place.name, typeOf(place),
               target.member ? target.member->name : "", target.object ? target.object->byLibrary : false);
  }
}

void check(const Names &names, uint64_t step) {
  Scene scene(names);
  Cursor cursor = names.trace().read();
  scene.follow(cursor);
  uint64_t checked = 0;
  for (uint64_t count = 0; const Access *access = cursor.next(); ++count) {
    const Object *quick = scene.resolve(*access).object;
    const Place place = scene.place(*access);
    const auto facts = [](const Object &it) {
      return std::tie(it.declaration, it.address, it.size, it.serial, it.born, it.type);
    };
    if (quick ? !place.object || facts(*quick) != facts(*place.object) : place.object.has_value())
      fmt::print("{}: resolve does not find {}\n", access->position.toString(), place.name);
    if (count % step != 0 || place.name.empty())
      continue;
    ++checked;
    const std::string at = access->position.toString();
    const Place described = names.describe(access->process, access->address, place.size, access->position);
    if (described.name != place.name || described.type != place.type)
      fmt::print("{}: {} is described as {}\n", at, place.name, described.name);
    if (place.name.find("(unnamed)") != std::string::npos)
      continue;
    try {
      const Place located =
          names.locate(place.name, access->position, {}, access->pid, place.object ? place.object->thread : 0);
      // An access to a bit-field may start before its first byte.
      if (located.address - place.address >= (located.bitSize || place.name.ends_with('}') ? place.size : 1))
        fmt::print("{}: {} at {:#x} is located at {:#x}\n", at, place.name, place.address, located.address);
    } catch (const Error &error) {
      fmt::print("{}: {}: {}\n", at, place.name, error.what());
    }
  }
  fmt::print("{}\n", checked);
}

void locate(const Names &names, const std::vector<std::string> &words) {
  const std::optional<Position> at = words.size() > 1 ? Position::parse(words[1]) : std::nullopt;
  const auto number = [&](size_t index) { return index < words.size() ? std::stoul(words[index]) : 0; };
  const Names::ReadMemory read = readerAt(names.trace(), at);
  const Place place = names.locate(words.at(0), at, read, number(2), number(3));
  const std::optional<Position> released = place.object ? place.object->released : std::nullopt;
  std::vector<uint8_t> bytes(std::min<uint64_t>(place.size, 4096));
  const bool isSeen = read(place.process, place.address, bytes, released);
  fmt::print("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\n", place.address, place.size, typeOf(place),
             isSeen ? formatValue(place.type, bytes, place.bitOffset, place.bitSize) : "",
             place.object ? place.object->declaration->name : "", released ? released->toString() : "",
             place.object && place.object->releasedBy ? place.object->releasedBy->line : 0,
             place.object && place.object->born ? place.object->born->toString() : "");
}

void showSource(const Names &names, std::string_view function) {
  Cursor cursor = names.trace().read();
  while (const Access *access = cursor.next())
    if (access->site->location->function == function)
      return fmt::print("{}\n", names.sourceLine(*access->site->location).value_or("(changed)"));
}

} // namespace

int main(int argc, char **argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const Trace trace(words.at(1));
  const Names names(trace);
  if (words.at(2) == "accesses")
    listAccesses(names);
  else if (words[2] == "check")
    check(names, std::stoull(words.at(3)));
  else if (words[2] == "source")
    showSource(names, words.at(3));
  else
    locate(names, {words.begin() + 3, words.end()});
  return 0;
} catch (const std::exception &error) {
  std::fputs(error.what(), stderr);
  return 2;
}
