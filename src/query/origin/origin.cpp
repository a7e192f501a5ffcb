#include "query/origin/origin.h"

#include "query/memory/unseen_writes.h"
#include "query/own_line.h"
#include "scan/stacks.h"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>

namespace memreel::query {
namespace {

using format::Opcode;
using names::ObjectKind;
using names::Place;

constexpr uint64_t kDefaultLimit = 100'000;
constexpr uint64_t kEffortOfRepeats = 2'000'000'000;
constexpr unsigned kShownRounds = 2;
constexpr unsigned kShownVisits = 8;
constexpr size_t kMostRacesSought = 32; // each takes a search
constexpr size_t kMostShownInputs = 16;
constexpr size_t kMostInputTrails = 4;
constexpr uint64_t kLargestPlace = 64U << 10;

std::optional<uint64_t> asWord(const Hop &hop) {
  uint64_t word = 0;
  if (hop.value.size() != sizeof word)
    return std::nullopt;
  std::memcpy(&word, hop.value.data(), sizeof word);
  return word;
}

bool isWrite(const Hop &hop) {
  return hop.kind == HopKind::Write || hop.kind == HopKind::Copy || hop.kind == HopKind::LibraryWrite;
}

/// Whether nothing has written the bytes since their variable or block came to be.
bool isUnset(const Hop &hop) {
  return (hop.kind == HopKind::Leftover || (hop.kind == HopKind::Unwritten && hop.location)) && hop.place->object &&
         hop.doubts.empty();
}

/// Whether the object starts its life with no particular contents.
bool startsUnset(const names::Object &object) {
  const ObjectKind kind = object.declaration->kind;
  return kind == ObjectKind::Stack || (kind == ObjectKind::Heap && !object.byLibrary);
}

/// A caller that was not inlined takes a replay to find, so only the hops nearest to the origin get one.
void findOwnCallers(const Trace &trace, Trail &trail) {
  constexpr size_t kMaxReplays = 8;
  size_t replays = 0;
  for (TrailEntry &entry : std::views::reverse(trail.entries)) {
    Hop &hop = entry.hop;
    if (!hop.location || !isInSystemHeader(*hop.location))
      continue;
    hop.ownCaller = ownLine(hop.location);
    if (hop.ownCaller || !hop.position || ++replays > kMaxReplays)
      continue;
    const CallStack stack = scan::callsBefore(trace, *hop.position, hop.location).stack;
    const auto own = std::ranges::find_if(stack.frames, [](const auto *frame) { return !isInSystemHeader(*frame); });
    hop.ownCaller = own != stack.frames.end() ? *own : nullptr;
  }
}

class TrailFollower {
public:
  TrailFollower(BackwardSlicer &slicer, MisuseFinder &misuses, const names::Names &names, const TrailOptions &options)
      : slicer_(slicer), misuses_(misuses), names_(names), options_(options) {}

  /// `source` is what `node` explains, if that is memory.
  Trail run(SliceNode node, std::optional<SliceInput> source) {
    std::optional<StepRef> lastRead;
    for (uint64_t hops = 1;; ++hops) {
      const bool isRepeat = repeats(node);
      if (!isRepeat)
        name(node, source);
      const std::optional<size_t> next = isRepeat ? choiceFor(node) : enter(node);
      if (!next && options_.isBadPointer && isUnset(node.hop) && lastRead)
        misuses_.suspectUninitialised(*lastRead, *node.hop.place);
      if (node.hop.kind == HopKind::Read || node.hop.kind == HopKind::Copy)
        lastRead = node.step;
      trail_.repeatsAfter += isRepeat;
      if (!next)
        break;
      const uint64_t effort = slicer_.stepper().effort();
      trail_.stoppedEarly =
          hops >= options_.limit.value_or(kDefaultLimit) || (!options_.limit && repeatEffort_ > kEffortOfRepeats);
      if (trail_.stoppedEarly)
        break;
      source = std::move(node.inputs[*next]);
      node = slicer_.explain(*source);
      repeatEffort_ += isRepeat ? slicer_.stepper().effort() - effort : 0;
    }
    if (choicesTaken_ < options_.choices.size() && !trail_.stoppedEarly)
      throw Error(fmt::format("the trail offers {} choices, but --follow gives {}; leave the others out", choicesTaken_,
                              options_.choices.size()));
    if (node.hop.kind == HopKind::Branch && !trail_.entries.back().followed && !trail_.stoppedEarly)
      followEachInput(node);
    spreadTypes();
    findOwnCallers(names_.trace(), trail_);
    return std::move(trail_);
  }

private:
  void followEachInput(const SliceNode &node) {
    for (const SliceInput &input : std::span(node.inputs).first(std::min(node.inputs.size(), kMostInputTrails))) {
      Trail trail = TrailFollower(slicer_, misuses_, names_, options_).run(slicer_.explain(input), input);
      trail.choicesBefore = {trail_.inputTrails.size() + 1};
      trail_.inputTrails.push_back(std::move(trail));
    }
  }

  static bool offersChoice(const SliceNode &node) {
    return node.inputs.size() > 1 || (node.hop.kind == HopKind::Leftover && !node.inputs.empty()) ||
           node.hop.kind == HopKind::Race || node.hop.kind == HopKind::Call;
  }

  std::optional<size_t> choiceFor(const SliceNode &node) const {
    if (!offersChoice(node))
      return node.inputs.empty() ? std::nullopt : std::optional<size_t>(0);
    const auto known = node.step ? usualChoices_.find((*node.step)->op) : usualChoices_.end();
    const bool applies = known != usualChoices_.end() && node.base;
    return applies && known->second < node.inputs.size() ? std::optional(known->second) : std::nullopt;
  }

  /// A few helpers may well handle a value several times, but one that is computed again and again is in a loop.
  bool repeats(const SliceNode &node) {
    if (!node.step || !choiceFor(node))
      return false;
    const unsigned visits = ++visits_[{(*node.step)->op, node.hop.kind}];
    const bool changes = node.hop.kind == HopKind::Computation || node.hop.kind == HopKind::Move;
    isInLoop_ = isInLoop_ || (changes && visits > kShownRounds) || visits > kShownVisits;
    return isInLoop_ && visits > kShownRounds;
  }

  void describe(std::optional<Place> &place, std::optional<Position> at) const {
    if (!place || !place->name.empty())
      return;
    Place named = names_.describe(place->process, place->address, place->size, at);
    if (place->bitSize != 0 && (named.bitOffset != place->bitOffset || named.bitSize != place->bitSize))
      named.type = nullptr;
    if (place->bitSize == 0 && named.bitSize != 0)
      named.type = nullptr;
    named.bitOffset = place->bitOffset;
    named.bitSize = place->bitSize;
    place = std::move(named);
  }

  void name(SliceNode &node, const std::optional<SliceInput> &source) {
    Hop &hop = node.hop;
    const MemoryBits *stored = source ? std::get_if<MemoryBits>(&*source) : nullptr;
    describe(hop.place, hop.position || !stored ? hop.position : stored->at);
    describe(hop.source, hop.position);
    const bool isLeftover = stored && !stored->writer && isWrite(hop) && replaceIfLeftover(node, *stored);
    if (stored && hop.place)
      addUntracedCalls(node, *stored);
    if (isLeftover)
      return;
    if (stored && isWrite(hop) && node.step)
      addRaces(node, *stored);
    if (hop.kind == HopKind::UntracedWrite || hop.kind == HopKind::Unwritten)
      markIfUnset(hop);
    hop.type = hop.place && hop.place->type ? hop.place->type : hop.type;
    if (node.step && hop.place && (isWrite(hop) || hop.kind == HopKind::Read))
      misuses_.inspect(*node.step, 0, *hop.place);
    if (node.step && hop.kind == HopKind::Copy)
      misuses_.inspect(*node.step, 1, *hop.source);
    const bool mayPoint = hop.kind == HopKind::Address || hop.kind == HopKind::UntracedResult;
    if (const auto word = asWord(hop); word && mayPoint) {
      const Position at{hop.position->stream, hop.position->tick + (*node.step)->runs(Opcode::Call)};
      const Place byte = names_.describe(slicer_.stepper().processOf(*node.step), *word, 1, at);
      if (byte.object && !byte.object->released)
        hop.pointee = byte.object->address == *word ? wholeOf(*byte.object) : byte;
    }
  }

  /// A load has shown the value of most hops. It is where none has, or no write explains it, that a call may have.
  void addUntracedCalls(SliceNode &node, const MemoryBits &stored) {
    Hop &hop = node.hop;
    const bool isUnconfirmed = isWrite(hop) && !stored.reader && !stored.writer;
    const bool isUnexplained =
        hop.kind == HopKind::UntracedWrite || hop.kind == HopKind::Unwritten || hop.kind == HopKind::Leftover;
    if (!isUnexplained && !isUnconfirmed)
      return;
    Memory &memory = slicer_.memory();
    const scan::Timeline &timeline = memory.timeline();
    const std::optional<Position> since = !isUnconfirmed ? hop.since : node.lastRead ? node.lastRead : hop.position;
    const Instant born = lifetimeOf(memory, {*hop.place, true, kEnd}).born;
    const Instant before = hop.until       ? timeline.before(*hop.until)
                           : stored.before ? *stored.before
                                           : timeline.after(stored.at);
    for (const UntracedCall &call :
         findUntracedCalls(memory, *hop.place, since ? std::max(born, timeline.before(*since)) : born, before))
      hop.doubts.push_back(fmt::format("{} was given a pointer to it, and may have {}", call.describe(),
                                       isUnconfirmed ? "changed it since" : "written it"));
  }

  void addRaces(SliceNode &node, const MemoryBits &stored) {
    Memory &memory = slicer_.memory();
    if (!memory.timeline().hasThreads() || ++racesSought_ > kMostRacesSought)
      return;
    const auto isAtomic = [](const StepRef &step) { return (step->op->flags & format::kAtomic) != 0; };
    const auto threadOf = [&](Position position) { return names_.trace().contents().stream(position.stream).thread; };
    const Instant write = memory.timeline().before(*node.hop.position);
    const Span bytes = spanOf(*node.hop.place);
    if (const SharedAccess other = memory.writeThatRaced(write, isAtomic(*node.step), bytes))
      node.hop.doubts.push_back(fmt::format("it raced with thread {}'s write at {} ({}:{})", other->stream->thread,
                                            other->position().toString(), other->site->location->file,
                                            other->site->location->line));
    if (!stored.reader || (isAtomic(*node.step) && isAtomic(*stored.reader)))
      return;
    const Position read = stored.reader->position();
    if (const Instant at = memory.timeline().before(read); write < at && memory.raced(write, at, bytes.address))
      node.hop.doubts.push_back(fmt::format("it raced with thread {}'s read at {}", threadOf(read), read.toString()));
  }

  /// By the rule of `who`, under which a block that realloc resized in place is as old as its first allocation.
  bool precedesBirth(Position access, const Place &place) const {
    const scan::Timeline &timeline = slicer_.memory().timeline();
    return timeline.before(access) < lifetimeOf(slicer_.memory(), {place, true, kEnd}).born;
  }

  /// The allocator changes a block's bytes while it is free, and calls change a dead frame's. Neither sets a value.
  void markIfUnset(Hop &hop) const {
    const std::optional<names::Object> &object = hop.place->object;
    if (!object || object->released || !startsUnset(*object) || (hop.since && !precedesBirth(*hop.since, *hop.place)))
      return;
    hop.kind = hop.since ? HopKind::Leftover : HopKind::Unwritten;
    hop.since = hop.until = std::nullopt;
    hop.location = object->declaration->location;
  }

  bool outlives(const Place &written, Position write, const Place &used) {
    if (!used.object || used.object->released)
      return !used.object && written.object && written.object->declaration->kind == ObjectKind::Stack &&
             !isLive(written);
    const names::Object &object = *used.object;
    if (object.declaration->kind == ObjectKind::Stack) {
      // A function may have a name of its own for memory of its caller's, such as that for its result.
      const bool isNewFrame = object.born && object.born->stream == write.stream && write.tick < object.born->tick;
      return isNewFrame && (!written.object || isSameInstance(*written.object, object) || !isLive(written));
    }
    const bool isBlock =
        object.declaration->kind == ObjectKind::Heap || object.declaration->kind == ObjectKind::Mapping;
    if (!isBlock || !object.born || (written.object && isSameInstance(*written.object, object)))
      return false;
    return precedesBirth(write, used);
  }

  /// Whether the frame of a variable that was written is still there where the value is used.
  bool isLive(const Place &written) const {
    const auto &then = *written.object;
    const std::optional<names::Object> now = names_.describe(written.process, then.address, 1, usedAt_).object;
    return now && !now->released && isSameInstance(*now, then);
  }

  /// The value may be what an earlier owner of the memory left, but just as well one that untraced code wrote again.
  bool replaceIfLeftover(SliceNode &node, const MemoryBits &stored) {
    std::optional<Place> used = placeOf(stored);
    describe(used, stored.at);
    usedAt_ = stored.at;
    if (!outlives(*node.hop.place, *node.hop.position, *used))
      return false;
    MemoryBits settled = stored;
    settled.writer = node.hop.position;
    Hop hop{.kind = HopKind::Leftover, .value = node.hop.value, .bitCount = node.hop.bitCount, .type = used->type};
    hop.location = used->object ? used->object->declaration->location : nullptr;
    hop.place = used;
    node = {hop, std::nullopt, {settled}};
    return true;
  }

  std::optional<size_t> enter(const SliceNode &node) {
    TrailEntry entry{node.hop, std::exchange(trail_.repeatsAfter, 0)};
    if (offersChoice(node)) {
      entry.inputCount = node.inputs.size();
      for (const SliceInput &input : std::span(node.inputs).first(std::min(node.inputs.size(), kMostShownInputs))) {
        SliceNode first = slicer_.explain(input);
        name(first, input);
        entry.inputs.push_back(std::move(first.hop));
      }
      entry.chosen = choicesTaken_ < options_.choices.size();
      entry.followed = entry.chosen ? takeChoice(entry.inputCount) : chooseForPointer(node, entry);
      if (options_.isBadPointer && node.base && entry.followed)
        usualChoices_[(*node.step)->op] = *entry.followed;
    }
    trail_.entries.push_back(std::move(entry));
    return offersChoice(node) ? trail_.entries.back().followed : choiceFor(node);
  }

  size_t takeChoice(size_t inputCount) {
    const size_t choice = options_.choices[choicesTaken_++];
    if (choice - 1 >= inputCount)
      throw Error(fmt::format("choice {} of --follow is {}, but there the inputs are 1 to {}; give one of those",
                              choicesTaken_, choice, inputCount));
    return choice - 1;
  }

  /// If the base points at something, it is the index that went wrong.
  std::optional<size_t> chooseForPointer(const SliceNode &node, const TrailEntry &entry) {
    if (!options_.isBadPointer || !node.base || *node.base >= entry.inputs.size())
      return std::nullopt;
    const std::optional<uint64_t> base = asWord(entry.inputs[*node.base]);
    if (!base)
      return std::nullopt;
    const auto object = names_.describe(slicer_.stepper().processOf(*node.step), *base, 1, node.hop.position).object;
    const bool baseIsSound = object && !object->released;
    if (baseIsSound && node.inputs.size() > 2)
      return std::nullopt;
    return baseIsSound ? 1 - *node.base : *node.base;
  }

  /// Registers have no types, but a value keeps that of the variable it is on its way to.
  void spreadTypes() {
    for (size_t i = 1; i < trail_.entries.size(); ++i) {
      const TrailEntry &later = trail_.entries[i - 1];
      Hop &hop = trail_.entries[i].hop;
      if (!hop.type && later.hop.kind != HopKind::Computation && later.hop.bitCount == hop.bitCount &&
          later.hop.value == hop.value)
        hop.type = later.hop.type;
    }
  }

  BackwardSlicer &slicer_;
  MisuseFinder &misuses_;
  const names::Names &names_;
  const TrailOptions &options_;
  Trail trail_;
  size_t choicesTaken_ = 0;
  size_t racesSought_ = 0;
  std::map<std::pair<const replay::Op *, HopKind>, unsigned> visits_;
  std::map<const replay::Op *, size_t> usualChoices_;
  bool isInLoop_ = false;
  uint64_t repeatEffort_ = 0;
  std::optional<Position> usedAt_;
};

} // namespace

Trail followTrail(BackwardSlicer &slicer, MisuseFinder &misuses, const names::Names &names, SliceNode first,
                  const TrailOptions &options) {
  return TrailFollower(slicer, misuses, names, options).run(std::move(first), std::nullopt);
}

Trail findOrigin(BackwardSlicer &slicer, const names::Names &names, const Location &location,
                 std::optional<Position> at, const TrailOptions &options) {
  const Place &place = location.place;
  if (place.size > kLargestPlace)
    throw Error(fmt::format("that is {} bytes, and at most {} can be followed; name a field or an element", place.size,
                            kLargestPlace));
  const Bits bits =
      place.bitSize ? Bits{place.bitOffset, place.bitSize} : Bits{0, static_cast<uint32_t>(8 * place.size)};
  MemoryBits stored{place.process, place.address, bits, at};
  if (!location.isAddress && place.object && place.object->released) {
    stored.at = place.object->released;
    stored.before = limitOf(location, lifetimeOf(slicer.memory(), location));
  }
  SliceNode first = slicer.explain(stored);
  if (first.hop.place && (!isWrite(first.hop) || place.bitSize != 0))
    first.hop.place = place;
  first.hop.type = place.type;
  MisuseFinder misuses(slicer, names);
  // The read that showed the value is not on the trail, but is the use after free if the block had gone by then.
  if (first.lastRead && place.object && place.object->released)
    if (const std::optional<StepRef> read = slicer.stepper().at(*first.lastRead))
      misuses.inspect(*read, (*read)->runs(Opcode::Copy) ? 1 : 0,
                      names.describe(place.process, place.address, place.size, first.lastRead));
  Trail trail = TrailFollower(slicer, misuses, names, options).run(std::move(first), stored);
  trail.misuses = misuses.check();
  trail.unchecked = misuses.unchecked();
  trail.doubts = slicer.failures();
  return trail;
}

} // namespace memreel::query
