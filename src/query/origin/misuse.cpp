#include "query/origin/misuse.h"

#include "checker/block_life.h"
#include "checker/memory_checker.h"
#include "query/memory/memory.h"
#include "scan/stacks.h"

#include <algorithm>

namespace memreel::query {
namespace {

using format::Opcode;
using names::Object;
using names::ObjectKind;
using names::Place;

bool isBlock(const Object &object) {
  return object.declaration->kind == ObjectKind::Heap || object.declaration->kind == ObjectKind::Mapping;
}

bool holds(const Place &place, const Place &part) {
  return part.address - place.address < place.size && part.size <= place.address + place.size - part.address;
}

bool isSame(const Misuse &one, const Misuse &other) {
  return one.kind == other.kind && one.own.address == other.own.address && one.location->line == other.location->line &&
         one.location->file == other.location->file;
}

} // namespace

bool isSameInstance(const Object &one, const Object &other) {
  return one.declaration == other.declaration && one.address == other.address && one.serial == other.serial;
}

Place wholeOf(const Object &object) {
  Place place;
  place.process = object.process;
  place.address = object.address;
  place.size = object.size;
  place.name = object.declaration->name + (isBlock(object) ? "#" + std::to_string(object.serial) : "");
  place.type = object.type && object.type->size == object.size ? object.type : nullptr;
  place.object = object;
  return place;
}

void MisuseFinder::inspect(const StepRef &step, uint32_t input, const Place &victim) {
  const Opcode opcode = step->op->opcode;
  const bool isRange = format::isRange(opcode);
  const uint64_t address = isRange || opcode == Opcode::Call ? step.word(input) : accessOf(step).address;
  const Position position = step.position();
  const MisuseCollector::AccessKey key{position.stream, position.tick - (isRange ? step->part : 0), address};
  collector_.wanted.try_emplace(key);
  suspects_.push_back({key, position, victim});
}

void MisuseFinder::suspectUninitialised(const StepRef &read, const Place &unset) {
  unset_ = {.kind = MisuseKind::Uninitialised,
            .position = read.position(),
            .location = &slicer_.locate(*read->op),
            .address = unset.address,
            .size = unset.size,
            .own = wholeOf(*unset.object),
            .victim = unset};
}

std::vector<Misuse> MisuseFinder::check(std::optional<Position> crash) {
  if (suspects_.empty() && !crash)
    return {};
  const Trace &trace = names_.trace();
  checker::CheckOptions options{.before = scan::kStart,
                                .advance = slicer_.memory().options().progress("ticks checked for memory errors", 0)};
  const auto reach = [&](Position position) {
    options.before = std::max(options.before, names_.timeline().after(position).next());
    options.processes.insert(trace.contents().stream(position.stream).process);
  };
  for (const Suspect &suspect : suspects_)
    reach(suspect.position);
  if (crash) {
    reach(*crash);
    options.before = scan::kEnd;
  }
  collector_.crash = crash;
  if (trace.recording().formatVersion < 2)
    collector_.addGap("In a trace of format 1 only pointers to heap blocks can be checked; record it again.");
  checker::checkMemory(names_, options, collector_);

  std::vector<Misuse> found;
  const auto add = [&](Misuse misuse) {
    if (std::ranges::none_of(found, [&](const Misuse &known) { return isSame(known, misuse); }))
      addStacks(found.emplace_back(std::move(misuse)));
  };
  for (const Suspect &suspect : suspects_) {
    const auto &verdict = collector_.wanted.at(suspect.key);
    std::optional<Misuse> misuse = verdict ? describe(*verdict) : std::nullopt;
    if (!misuse || (misuse->kind == MisuseKind::Overrun && holds(misuse->own, suspect.victim)))
      continue;
    misuse->position = suspect.position;
    misuse->victim = suspect.victim;
    add(std::move(*misuse));
  }
  if (unset_ && collector_.usesUninitialisedAtCrash)
    add(*unset_);
  return found;
}

std::vector<Misuse> MisuseFinder::badWrites(const std::function<bool(const Misuse &)> &isWanted, size_t most) {
  std::map<uint64_t, const MisuseCollector::Verdict *, std::greater<>> latestFirst;
  for (const auto &[location, verdict] : collector_.badWrites)
    latestFirst[verdict.order] = &verdict;
  std::vector<Misuse> found;
  for (const auto &[order, verdict] : latestFirst) {
    std::optional<Misuse> misuse = found.size() < most && isWanted(verdict->misuse) ? describe(*verdict) : std::nullopt;
    if (!misuse || std::ranges::any_of(found, [&](const Misuse &known) { return isSame(known, *misuse); }))
      continue;
    const Place &own = misuse->own;
    const bool startsInside = misuse->kind == MisuseKind::Overrun && misuse->address - own.address < own.size;
    misuse->victim =
        names_.describe(own.process, startsInside ? own.address + own.size : misuse->address, 1, misuse->position);
    misuse->furthest = verdict->lowest < own.address ? verdict->lowest : verdict->highest;
    addStacks(found.emplace_back(std::move(*misuse)));
  }
  return found;
}

std::optional<Misuse> MisuseFinder::describe(const MisuseCollector::Verdict &verdict) {
  Misuse misuse = verdict.misuse;
  if (std::optional<Object> &variable = misuse.own.object; misuse.kind == MisuseKind::Returned && variable)
    if (const auto end = variable->released ? slicer_.stepper().at(*variable->released) : std::nullopt)
      variable->releasedBy = &slicer_.locate(*(*end)->op);
  if (misuse.kind != MisuseKind::Freed)
    return misuse;
  const uint32_t process = misuse.own.process;
  const auto ended = checker::findEndedBlock(names_, process, misuse.address, verdict.tag, misuse.position);
  if (!ended || !ended->release)
    return std::nullopt;
  const HeapEvent &allocation = ended->allocation.event;
  std::optional<Object> block =
      names_.describe(process, allocation.address, allocation.size, allocation.position).object;
  if (!block)
    return std::nullopt;
  block->released = ended->release->event.position;
  block->releasedBy = ended->release->event.caller;
  misuse.own = wholeOf(*block);
  return misuse;
}

/// Empty unless the call that allocated or released has the tick just before.
CallStack MisuseFinder::stackOfEvent(std::optional<Position> position) {
  const auto call = position ? slicer_.stepper().at({position->stream, position->tick - 1}) : std::nullopt;
  if (!call || !(*call)->runs(Opcode::Call))
    return {};
  return scan::callsBefore(names_.trace(), call->position(), &slicer_.locate(*(*call)->op)).stack;
}

void MisuseFinder::addStacks(Misuse &misuse) {
  misuse.stack = scan::callsBefore(names_.trace(), misuse.position, misuse.location).stack;
  if (const std::optional<Object> &object = misuse.own.object; object && isBlock(*object)) {
    misuse.allocationStack = stackOfEvent(object->born);
    // A block is named after the first caller outside the standard library.
    std::vector<const SourceLocation *> &frames = misuse.allocationStack.frames;
    const SourceLocation *site = object->declaration->location;
    frames.erase(frames.begin(), std::ranges::find_if(frames, [&](const SourceLocation *frame) {
                   return site && frame->line == site->line && frame->file == site->file;
                 }));
    misuse.releaseStack = stackOfEvent(object->released);
  }
}

} // namespace memreel::query
