#include "output/origins.h"
#include "output/other_process.h"
#include "output/places.h"
#include "output/text.h"
#include "replay/contents.h"

#include <algorithm>
#include <fmt/format.h>

namespace memreel::output {
namespace {

using query::Hop;
using query::HopKind;
using query::Trail;
using query::TrailEntry;

std::string nameOf(const names::Place &place) {
  if (place.type || (place.bitSize == 0 && place.name.empty()))
    return placeName(place);
  if (place.bitSize == 0)
    return fmt::format("{}:{}", placeName(place), place.size);
  return fmt::format("bits {}-{} of {}", place.bitOffset, place.bitOffset + place.bitSize - 1, placeName(place));
}

std::string holding(const Hop &hop) { return fmt::format("{} = {}", nameOf(*hop.place), hopValue(hop)); }

std::string pointing(const Hop &hop) {
  return hop.pointee && !hop.pointee->name.empty() ? fmt::format("{} (&{})", hopValue(hop), placeName(*hop.pointee))
                                                   : hopValue(hop);
}

std::string calleeOf(const Hop &hop) { return hop.callee.empty() ? "untraced code" : printable(hop.callee); }

std::string unsetPhrase(const Hop &hop) {
  const std::optional<names::Object> &object = hop.place->object;
  const bool isBlock = object && object->declaration->kind >= names::ObjectKind::Heap;
  return fmt::format("{}, which no traced code had written since {}", holding(hop),
                     isBlock ? "it was allocated" : "its creation");
}

std::string untracedWritePhrase(const Hop &hop) {
  std::string text = fmt::format("{}, written by untraced code between {} and {}", holding(hop), hop.since->toString(),
                                 hop.until ? hop.until->toString() : "the end");
  const std::optional<names::Object> &object = hop.place->object;
  if (object && object->released && object->declaration->kind >= names::ObjectKind::Heap)
    text += fmt::format("; the allocator has had its block since {}", object->released->toString());
  return text;
}

/// A word for the kind of hop, and the rest but for its place in the code.
std::pair<std::string_view, std::string> phrase(const Hop &hop) {
  switch (hop.kind) {
  case HopKind::Write:
    return {"write", holding(hop)};
  case HopKind::Read:
    return {"read", holding(hop)};
  case HopKind::Copy:
    return {"copy", fmt::format("{} from {}", holding(hop), nameOf(*hop.source))};
  case HopKind::Argument:
    return {"argument", hop.source ? fmt::format("{} from {}", hopValue(hop), nameOf(*hop.source)) : hopValue(hop)};
  case HopKind::Return:
    return {"return", hopValue(hop)};
  case HopKind::Computation:
    return {"compute", fmt::format("{} by {}", hopValue(hop), fmt::join(hop.operations, ", "))};
  case HopKind::Move:
    return {"keep", hopValue(hop) + " from round to round"};
  case HopKind::Parts:
    return {"parts", holding(hop) + ", which was written in parts"};
  case HopKind::Race:
    return {"race", holding(hop) + ", from one of several writes whose order is open"};
  case HopKind::Leftover:
    return {"unset", unsetPhrase(hop)};
  case HopKind::Call:
    return {"call", "of " + calleeOf(hop)};
  case HopKind::Branch:
    return {"branch", "taken"};
  case HopKind::Constant:
    return {"constant", hopValue(hop)};
  case HopKind::Address:
    return {"address", pointing(hop)};
  case HopKind::LibraryWrite:
    return {"input", holding(hop) + ", written by " + (hop.callee.empty() ? "the C library" : printable(hop.callee)) +
                         " for the call"};
  case HopKind::UntracedWrite:
    return {"input", untracedWritePhrase(hop)};
  case HopKind::UntracedResult:
    return {"input", pointing(hop) + ", returned by untraced code to the call" +
                         (hop.callee.empty() ? "" : " of " + printable(hop.callee))};
  case HopKind::UntracedArgument:
    return {"input", hopValue(hop) + ", passed by untraced code as an argument"};
  case HopKind::Exception:
    return {"input", hopValue(hop) + ", brought by an exception"};
  case HopKind::Unexplained:
    return {"compute", fmt::format("{} by {}, whose inputs a trace does not hold,", hopValue(hop),
                                   printable(hop.operations.front()))};
  case HopKind::Unwritten:
    if (hop.location)
      return {"unset", unsetPhrase(hop)};
    return {"input", holding(hop) + ", which no traced code wrote: it was so at first, or untraced code set it"};
  default:
    return {"lost", hopValue(hop) + ", whose earlier way the trace does not show,"};
  }
}

std::string sourceUnder(const names::Names &names, const SourceLocation *location) {
  const std::string lines = locationLines(names, location);
  const size_t start = lines.find("\n    | ");
  return start == std::string::npos ? "" : lines.substr(start + 1, lines.find('\n', start + 1) - start);
}

/// A read says nothing new if it is on the line of the hop before it, and the next hop names what it read.
bool goesWithoutSaying(const Trail &trail, size_t index) {
  if (index == 0 || index + 1 == trail.entries.size() || trail.entries[index].repeatsBefore != 0 ||
      trail.entries[index + 1].repeatsBefore != 0)
    return false;
  const Hop &later = trail.entries[index - 1].hop;
  const Hop &hop = trail.entries[index].hop;
  const Hop &earlier = trail.entries[index + 1].hop;
  return hop.kind == HopKind::Read && !hop.uncertain && later.location && later.location->line == hop.location->line &&
         later.location->file == hop.location->file && earlier.place && earlier.place->name == hop.place->name;
}

class TrailWriter {
public:
  TrailWriter(const names::Names &names, const Trail &trail, const std::vector<std::string> &command)
      : names_(names), trail_(trail), words_(command), command_(commandLine(command)) {
    for (const TrailEntry &entry : trail.entries)
      whenWidth_ = std::max(whenWidth_, when(entry.hop).size());
  }

  std::string write() {
    for (size_t i = 0; i < trail_.entries.size(); ++i) {
      const TrailEntry &entry = trail_.entries[i];
      addRepeats(entry.repeatsBefore);
      if (!goesWithoutSaying(trail_, i))
        addHop("  ", entry.hop, whenWidth_);
      if (i + 1 == trail_.entries.size() && !trail_.stoppedEarly)
        text_ += sourceUnder(names_, entry.hop.ownCaller ? entry.hop.ownCaller : entry.hop.location);
      if (entry.inputCount > trail_.inputTrails.size() && !entry.chosen)
        addInputs(i);
    }
    for (const Trail &input : trail_.inputTrails)
      text_ += fmt::format("\nValue {} came from:\n{}", input.choicesBefore.back(),
                           TrailWriter(names_, input, words_).write());
    addRepeats(trail_.repeatsAfter);
    if (trail_.stoppedEarly)
      text_ += "The trail goes on. Give --limit N to follow it for N hops.\n";
    return std::move(text_);
  }

private:
  std::string when(const Hop &hop) const {
    if (!hop.position)
      return "";
    return fmt::format("{} thread {}", hop.position->toString(),
                       names_.trace().contents().stream(hop.position->stream).thread);
  }

  void addRepeats(uint64_t count) {
    if (count != 0)
      text_ += fmt::format("  ... {} through the same code\n", counted(count, "more hop"));
  }

  void addHop(std::string_view indent, const Hop &hop, size_t whenWidth) {
    const auto [word, rest] = phrase(hop);
    text_ += fmt::format("{}{:{}}{}{:8}  {}", indent, when(hop), whenWidth, whenWidth ? "  " : "", word, rest);
    if (hop.location)
      text_ += " in " + describe(*hop.location);
    if (hop.ownCaller)
      text_ += ", from " + describe(*hop.ownCaller);
    text_ += hop.uncertain ? " (uncertain)\n" : "\n";
    for (const std::string &doubt : hop.doubts)
      text_ += fmt::format("    but {}\n", printable(doubt));
  }

  void addInputs(size_t index) {
    const TrailEntry &entry = trail_.entries[index];
    if (entry.hop.kind == HopKind::Leftover)
      text_ += "    Untraced code set it, or it is left over from an earlier use of the memory:\n";
    size_t whenWidth = 0;
    for (const Hop &input : entry.inputs)
      whenWidth = std::max(whenWidth, when(input).size());
    for (size_t i = 0; i < entry.inputs.size(); ++i)
      addHop(fmt::format("    {:>{}}. ", i + 1, entry.inputs.size() > 9 ? 2 : 1), entry.inputs[i], whenWidth);
    if (entry.inputCount > entry.inputs.size())
      text_ += fmt::format("    ... and {} more\n", grouped(entry.inputCount - entry.inputs.size()));
    const std::string follow = fmt::format("{} --follow {}", command_, choicesBefore(trail_, index));
    if (entry.followed)
      text_ += fmt::format("    This goes on with {}. For input N: {}N\n", *entry.followed + 1, follow);
    else if (entry.inputCount == 1)
      text_ += fmt::format("To follow that: {}1\n", follow);
    else
      text_ += fmt::format("To follow input N: {}N\n", follow);
  }

  const names::Names &names_;
  const Trail &trail_;
  const std::vector<std::string> &words_;
  std::string command_;
  size_t whenWidth_ = 0;
  std::string text_;
};

} // namespace

std::string hopValue(const Hop &hop) {
  if (hop.value.empty())
    return std::string(kUnseen);
  names::Place place;
  place.size = hop.value.size();
  place.bitSize = hop.type && hop.bitCount != 8 * hop.type->size && hop.bitCount <= 64 ? hop.bitCount : 0;
  place.type = hop.type;
  return valueText(place, hop.value);
}

std::string choicesBefore(const Trail &trail, size_t entry) {
  std::string choices;
  for (const size_t choice : trail.choicesBefore)
    choices += fmt::format("{},", choice);
  for (const TrailEntry &earlier : std::span(trail.entries).first(entry))
    if (earlier.followed)
      choices += fmt::format("{},", *earlier.followed + 1);
  return choices;
}

std::string locationLines(const names::Names &names, const SourceLocation *location, const CallStack &stack) {
  if (!location)
    return "  in untraced code\n";
  CallStack inlined;
  for (const SourceLocation *frame = location; frame; frame = frame->inlinedAt)
    inlined.frames.push_back(frame);
  const Site site{.location = location};
  Access access;
  access.site = &site;
  return stackLines(names, access, stack.frames.empty() ? inlined : stack, "  ");
}

std::string trailLines(const names::Names &names, const Trail &trail, const std::vector<std::string> &command) {
  return TrailWriter(names, trail, command).write();
}

std::string originText(const names::Names &names, const query::Question &question, const Trail &trail,
                       const std::vector<std::string> &command) {
  return fmt::format("{} = {}\n{}{}{}{}", placeHeading(question.location.place), hopValue(trail.entries.front().hop),
                     releaseLine(question.location.place), trailLines(names, trail, command),
                     misuseLines(names, trail.misuses) + uncheckedLines(trail.unchecked),
                     otherProcessText(names.trace(), question));
}

} // namespace memreel::output
