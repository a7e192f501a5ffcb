// The memory errors that `origin` and `crash` find, as text.
#include "output/origins.h"
#include "output/places.h"
#include "output/text.h"

#include <fmt/core.h>

namespace memreel::output {
namespace {

std::string_view useOf(const query::Misuse &misuse) {
  return misuse.use == query::Misuse::Pass ? "call" : misuse.use == query::Misuse::Write ? "write" : "read";
}

std::string extentOf(const names::Place &place) {
  return fmt::format("{} ({})", placeName(place), counted(place.size, "byte"));
}

std::string declarationLines(const names::Names &names, const query::Misuse &misuse) {
  const std::optional<names::Object> &object = misuse.own.object;
  const SourceLocation *location = object ? object->declaration->location : nullptr;
  if (!location)
    return {};
  if (object->declaration->kind >= names::ObjectKind::Heap)
    return "The block was allocated\n" + locationLines(names, location, misuse.allocationStack);
  return fmt::format("{} is declared at {}:{}\n", printable(object->declaration->name), printable(location->file),
                     location->line);
}

std::string freedLines(const names::Names &names, const query::Misuse &misuse) {
  const names::Object &block = *misuse.own.object;
  std::string text = fmt::format("Use after free: the {} at {} used a pointer into {}\n", useOf(misuse),
                                 misuse.position.toString(), extentOf(misuse.own));
  text += locationLines(names, misuse.location, misuse.stack);
  text += fmt::format("That block had been freed at {}\n", block.released->toString());
  text += locationLines(names, block.releasedBy, misuse.releaseStack);
  if (block.born)
    text += fmt::format("It was allocated at {}\n{}", block.born->toString(),
                        locationLines(names, block.declaration->location, misuse.allocationStack));
  if (const auto &heir = misuse.victim.object; heir && !heir->released && !misuse.victim.name.empty())
    text += fmt::format("Its memory had become {}\n", placeName(misuse.victim));
  return text;
}

std::string overrunLines(const names::Names &names, const query::Misuse &misuse) {
  std::string text =
      fmt::format("Overflow: the {}{} at {} ran {} {}", useOf(misuse),
                  misuse.size == 0 ? "" : " of " + counted(misuse.size, "byte"), misuse.position.toString(),
                  misuse.victim.address < misuse.own.address ? "below" : "past", extentOf(misuse.own));
  text += misuse.victim.name.empty() ? "\n" : fmt::format(" into {}\n", placeName(misuse.victim));
  text += locationLines(names, misuse.location, misuse.stack);
  if (misuse.furthest && *misuse.furthest < misuse.own.address)
    text += fmt::format("That line wrote up to {} before its start.\n",
                        counted(misuse.own.address - *misuse.furthest, "byte"));
  else if (misuse.furthest)
    text += fmt::format("That line wrote up to {} past its end.\n",
                        counted(*misuse.furthest + 1 - misuse.own.address - misuse.own.size, "byte"));
  return text + declarationLines(names, misuse);
}

std::string returnedLines(const names::Names &names, const query::Misuse &misuse) {
  const std::optional<names::Object> &variable = misuse.own.object;
  std::string text = fmt::format("Use after return: the {} at {} used a pointer into {}\n{}", useOf(misuse),
                                 misuse.position.toString(), variable ? extentOf(misuse.own) : "a stack variable",
                                 locationLines(names, misuse.location, misuse.stack));
  const std::string_view what = misuse.isOutOfScope ? "scope" : "function";
  if (variable && variable->released)
    text += fmt::format("Its {} had ended at {}\n{}", what, variable->released->toString(),
                        locationLines(names, variable->releasedBy));
  else
    text += fmt::format("Its {} had ended\n", what);
  return text + declarationLines(names, misuse);
}

std::string uninitialisedLines(const names::Names &names, const query::Misuse &misuse) {
  return fmt::format("Uninitialised: the read at {} took {}, which no traced code had written\n{}{}",
                     misuse.position.toString(), placeName(misuse.victim),
                     locationLines(names, misuse.location, misuse.stack), declarationLines(names, misuse));
}

} // namespace

std::string misuseLines(const names::Names &names, std::span<const query::Misuse> misuses) {
  // In the order of MisuseKind.
  constexpr std::array kWriters{freedLines, overrunLines, returnedLines, uninitialisedLines};
  std::string text;
  for (const query::Misuse &misuse : misuses) {
    text += '\n' + kWriters[static_cast<size_t>(misuse.kind)](names, misuse);
    text += misuse.doubt.empty() ? "" : fmt::format("That is not certain. {}\n", misuse.doubt);
  }
  return text;
}

std::string uncheckedLines(std::span<const std::string> sentences) {
  std::string text;
  for (const std::string &sentence : sentences)
    text += fmt::format("\nNot all pointers could be checked. {}\n", printable(sentence));
  return text;
}

} // namespace memreel::output
