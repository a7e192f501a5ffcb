#include "names/names.h"

#include <charconv>

namespace memreel::names {

struct Names::Parts {
  const Trace &trace;
};

Names::Names(const Trace &trace) : parts_(new Parts{trace}) {}
Names::~Names() = default;

const Trace &Names::trace() const { return parts_->trace; }
bool Names::hasDebugInfo() const { return false; }

Place Names::locate(std::string_view text, std::optional<Position>, const ReadMemory &, uint32_t pid, uint32_t) const {
  if (!text.starts_with("0x") && !text.starts_with("0X"))
    throw Error("the trace has no names; give an address such as 0x1000:8");
  Place place;
  place.size = 1;
  const char *end = std::to_address(text.end());
  const char *rest = std::from_chars(text.data() + 2, end, place.address, 16).ptr;
  if (rest != end && *rest == ':')
    std::from_chars(rest + 1, end, place.size);
  for (const Process &process : trace().processes())
    if (place.process == 0 && (pid == 0 || process.pid == pid))
      place.process = process.id;
  return place;
}

Place Names::describe(uint32_t process, uint64_t address, uint64_t size, std::optional<Position>) const {
  Place place;
  place.process = process;
  place.address = address;
  place.size = size;
  return place;
}

std::optional<std::string> Names::sourceLine(const SourceLocation &) const { return std::nullopt; }

} // namespace memreel::names
