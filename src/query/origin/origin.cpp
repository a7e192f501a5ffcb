#include "query/origin/origin.h"

#include "query/own_line.h"
#include "replay/whereabouts.h"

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
constexpr size_t kMostShownInputs = 16;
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
    CallStack stack;
    try {
      stack = replay::callsBefore(trace.contents(), *hop.position, hop.location).stack;
    } catch (const Error &) {
      continue; // damage just after the hop is no reason to lose the trail
    }
    const auto own = std::ranges::find_if(stack.frames, [](const auto *frame) { return !isInSystemHeader(*frame); });
    hop.ownCaller = own != stack.frames.end() ? *own : nullptr;
  }
}

class Follower {
public:
  Follower(Backtracker &backtracker, MisuseFinder &misuses, const names::Names &names, const TrailOptions &options)
      : backtracker_(backtracker), misuses_(misuses), names_(names), options_(options) {}

  /// `source` is what `stage` explains, if that is memory.
  Trail run(Stage stage, std::optional<Source> source) {
    for (uint64_t hops = 1;; ++hops) {
      const bool isRepeat = repeats(stage);
      if (!isRepeat)
        name(stage, source);
      const std::optional<size_t> next = isRepeat ? choiceFor(stage) : enter(stage);
      trail_.repeatsAfter += isRepeat;
      if (!next)
        break;
      const uint64_t effort = backtracker_.rewinder().effort();
      trail_.stoppedEarly =
          hops >= options_.limit.value_or(kDefaultLimit) || (!options_.limit && repeatEffort_ > kEffortOfRepeats);
      if (trail_.stoppedEarly)
        break;
      source = std::move(stage.inputs[*next]);
      stage = backtracker_.explain(*source);
      repeatEffort_ += isRepeat ? backtracker_.rewinder().effort() - effort : 0;
    }
    if (choicesTaken_ < options_.choices.size() && !trail_.stoppedEarly)
      throw Error(fmt::format("the trail offers {} choices, but --follow gives {}; leave the others out", choicesTaken_,
                              options_.choices.size()));
    spreadTypes();
    findOwnCallers(names_.trace(), trail_);
    trail_.misuses = misuses_.found();
    trail_.checkedAll = misuses_.checkedAll();
    return std::move(trail_);
  }

private:
  static bool offersChoice(const Stage &stage) {
    return stage.inputs.size() > 1 || stage.hop.kind == HopKind::Leftover || stage.hop.kind == HopKind::Race ||
           stage.hop.kind == HopKind::Call;
  }

  std::optional<size_t> choiceFor(const Stage &stage) const {
    if (!offersChoice(stage))
      return stage.inputs.empty() ? std::nullopt : std::optional<size_t>(0);
    const auto known = stage.step ? usualChoices_.find((*stage.step)->op) : usualChoices_.end();
    const bool applies = known != usualChoices_.end() && stage.base;
    return applies && known->second < stage.inputs.size() ? std::optional(known->second) : std::nullopt;
  }

  /// A few helpers may well handle a value several times, but one that is computed again and again is in a loop.
  bool repeats(const Stage &stage) {
    if (!stage.step || !choiceFor(stage))
      return false;
    const unsigned visits = ++visits_[{(*stage.step)->op, stage.hop.kind}];
    const bool changes = stage.hop.kind == HopKind::Computation || stage.hop.kind == HopKind::Move;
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

  void name(Stage &stage, const std::optional<Source> &source) {
    Hop &hop = stage.hop;
    const Cell *cell = source ? std::get_if<Cell>(&*source) : nullptr;
    describe(hop.place, hop.position || !cell ? hop.position : cell->at);
    describe(hop.source, hop.position);
    if (cell && !cell->writer && isWrite(hop) && replaceIfLeftover(stage, *cell))
      return;
    hop.type = hop.place && hop.place->type ? hop.place->type : hop.type;
    if (stage.step && hop.place && (isWrite(hop) || hop.kind == HopKind::Read))
      misuses_.inspect(*stage.step, 0, *hop.place);
    if (stage.step && hop.kind == HopKind::Copy)
      misuses_.inspect(*stage.step, 1, *hop.source);
    const bool mayPoint = hop.kind == HopKind::Address || hop.kind == HopKind::UntracedResult;
    if (const auto word = asWord(hop); word && mayPoint) {
      const Position at{hop.position->stream, hop.position->tick + (*stage.step)->runs(Opcode::Call)};
      const Place byte = names_.describe(backtracker_.rewinder().processOf(*stage.step), *word, 1, at);
      if (byte.object && !byte.object->released)
        hop.pointee = byte.object->address == *word ? wholeOf(*byte.object) : byte;
    }
  }

  /// realloc hands a block's contents on to the next, and its call is followed by a copy, even an empty one.
  bool isResized(const names::Object &block) {
    const std::optional<Moment> call = backtracker_.rewinder().at({block.born->stream, block.born->tick - 1});
    if (!call || !(*call)->runs(Opcode::Call))
      return false;
    const std::vector<replay::Op> &ops = (*call)->function().ops;
    return std::ranges::any_of(ops, [&](const replay::Op &op) {
      return op.opcode == Opcode::Copy && (op.flags & format::kLibrary) && op.location == (*call)->op->location;
    });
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
    return !isResized(object);
  }

  /// Whether the frame of a variable that was written is still there where the value is used.
  bool isLive(const Place &written) const {
    const auto &then = *written.object;
    const std::optional<names::Object> now = names_.describe(written.process, then.address, 1, usedAt_).object;
    return now && !now->released && isSameInstance(*now, then);
  }

  /// The value may be what an earlier owner of the memory left, but just as well one that untraced code wrote again.
  bool replaceIfLeftover(Stage &stage, const Cell &cell) {
    std::optional<Place> used = placeOf(cell);
    describe(used, cell.at);
    usedAt_ = cell.at;
    if (!outlives(*stage.hop.place, *stage.hop.position, *used))
      return false;
    Cell settled = cell;
    settled.writer = stage.hop.position;
    Hop hop{.kind = HopKind::Leftover, .value = stage.hop.value, .bitCount = stage.hop.bitCount, .type = used->type};
    hop.location = used->object ? used->object->declaration->location : nullptr;
    hop.place = used;
    stage = {hop, std::nullopt, {settled}};
    return true;
  }

  std::optional<size_t> enter(const Stage &stage) {
    TrailEntry entry{stage.hop, std::exchange(trail_.repeatsAfter, 0)};
    if (offersChoice(stage)) {
      entry.inputCount = stage.inputs.size();
      for (const Source &input : std::span(stage.inputs).first(std::min(stage.inputs.size(), kMostShownInputs))) {
        Stage first = backtracker_.explain(input);
        name(first, input);
        entry.inputs.push_back(std::move(first.hop));
      }
      entry.chosen = choicesTaken_ < options_.choices.size();
      entry.followed = entry.chosen ? takeChoice(entry.inputCount) : chooseForPointer(stage, entry);
      if (options_.isBadPointer && stage.base && entry.followed)
        usualChoices_[(*stage.step)->op] = *entry.followed;
    }
    trail_.entries.push_back(std::move(entry));
    return offersChoice(stage) ? trail_.entries.back().followed : choiceFor(stage);
  }

  size_t takeChoice(size_t inputCount) {
    const size_t choice = options_.choices[choicesTaken_++];
    if (choice - 1 >= inputCount)
      throw Error(fmt::format("choice {} of --follow is {}, but there the inputs are 1 to {}; give one of those",
                              choicesTaken_, choice, inputCount));
    return choice - 1;
  }

  /// If the base points at something, it is the index that went wrong.
  std::optional<size_t> chooseForPointer(const Stage &stage, const TrailEntry &entry) {
    if (!options_.isBadPointer || !stage.base || *stage.base >= entry.inputs.size())
      return std::nullopt;
    const std::optional<uint64_t> base = asWord(entry.inputs[*stage.base]);
    if (!base)
      return std::nullopt;
    const auto object =
        names_.describe(backtracker_.rewinder().processOf(*stage.step), *base, 1, stage.hop.position).object;
    const bool baseIsSound = object && !object->released;
    if (baseIsSound && stage.inputs.size() > 2)
      return std::nullopt;
    return baseIsSound ? 1 - *stage.base : *stage.base;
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

  Backtracker &backtracker_;
  MisuseFinder &misuses_;
  const names::Names &names_;
  const TrailOptions &options_;
  Trail trail_;
  size_t choicesTaken_ = 0;
  std::map<std::pair<const replay::Op *, HopKind>, unsigned> visits_;
  std::map<const replay::Op *, size_t> usualChoices_;
  bool isInLoop_ = false;
  uint64_t repeatEffort_ = 0;
  std::optional<Position> usedAt_;
};

} // namespace

Trail followTrail(Backtracker &backtracker, MisuseFinder &misuses, const names::Names &names, Stage first,
                  const TrailOptions &options) {
  return Follower(backtracker, misuses, names, options).run(std::move(first), std::nullopt);
}

Trail findOrigin(Backtracker &backtracker, const names::Names &names, const Location &location,
                 std::optional<Position> at, const TrailOptions &options) {
  const Place &place = location.place;
  if (place.size > kLargestPlace)
    throw Error(fmt::format("that is {} bytes, and at most {} can be followed; name a field or an element", place.size,
                            kLargestPlace));
  const Bits bits =
      place.bitSize ? Bits{place.bitOffset, place.bitSize} : Bits{0, static_cast<uint32_t>(8 * place.size)};
  Cell cell{place.process, place.address, bits, at};
  if (!location.isAddress && place.object && place.object->released) {
    cell.at = place.object->released;
    cell.isBefore = true;
  }
  Stage first = backtracker.explain(cell);
  if (first.hop.place && (!isWrite(first.hop) || place.bitSize != 0))
    first.hop.place = place;
  first.hop.type = place.type;
  MisuseFinder misuses(backtracker, names);
  return Follower(backtracker, misuses, names, options).run(std::move(first), cell);
}

} // namespace memreel::query
