// Hops from some bytes to the write that put them there.
#include "format/limits.h"
#include "query/memory/memory.h"
#include "query/origin/derivation.h"
#include "replay/whereabouts.h"

#include <fmt/core.h>

namespace memreel::query {
namespace {

using format::Opcode;
using replay::Op;

constexpr uint64_t kEffortOfSearch = 1'000'000;
constexpr uint64_t kEffortForCopiedArgument = 200'000'000;

/// The bits of a cell that lie in some of its bytes.
Cell partOf(const Cell &cell, uint64_t address, uint64_t size) {
  const uint32_t skipped = address - cell.address;
  const uint32_t first = std::max(cell.bits.first, 8 * skipped);
  const uint32_t end = std::min<uint32_t>(cell.bits.end(), 8 * (skipped + size));
  Cell part = cell;
  part.address = address;
  part.bits = {first - 8 * skipped, end - first};
  if (!cell.seen.empty())
    part.seen.assign(cell.seen.begin() + skipped, cell.seen.begin() + static_cast<ptrdiff_t>(skipped + size));
  return part;
}

Stage stageOf(HopKind kind, const Cell &cell) {
  Stage stage{{kind}};
  stage.hop.place = placeOf(cell);
  stage.hop.bitCount = cell.bits.count;
  if (!cell.seen.empty())
    stage.hop.value = extractBits(cell.seen, cell.bits);
  return stage;
}

/// Spares a search if the reader's own thread stored just this value, and no other can have run in order since.
std::optional<Moment> nearbyStore(const Cell &cell) {
  if (!cell.reader || cell.seen.empty())
    return std::nullopt;
  const uint64_t since = cell.reader->window->aloneSince((*cell.reader)->tick);
  for (Moment step = *cell.reader; step.index-- > 0 && step->tick >= since;) {
    if (step->kind != replay::StepKind::Run ||
        (step->op->opcode != Opcode::Store && !format::isRange(step->op->opcode)))
      continue;
    const Extent extent = extentOf(step);
    if (!extent.isWrite || !extent.overlaps(cell.address, cell.seen.size()))
      continue;
    const uint64_t offset = cell.address - extent.address;
    if (!step->runs(Opcode::Store) || offset >= extent.size || cell.seen.size() > extent.size - offset)
      return std::nullopt;
    const Bits stored{static_cast<uint32_t>(8 * offset), static_cast<uint32_t>(8 * cell.seen.size())};
    return extractBits(step.input(3), stored) == cell.seen ? std::optional(step) : std::nullopt;
  }
  return std::nullopt;
}

bool haveOneStory(const Piece &one, const Piece &other) {
  if (one.change || other.change)
    return one.change && other.change;
  const auto position = [](const SharedTouch &touch) { return touch ? touch->position() : Position{}; };
  return position(one.write) == position(other.write) &&
         std::ranges::equal(one.rivals, other.rivals, {}, position, position);
}

std::vector<Piece> joinPieces(std::vector<Piece> pieces) {
  std::vector<Piece> joined;
  for (Piece &piece : pieces) {
    if (!joined.empty() && haveOneStory(joined.back(), piece))
      joined.back().span.size += piece.span.size;
    else
      joined.push_back(std::move(piece));
  }
  return joined;
}

bool takesCopies(const Op &op) { return op.opcode == Opcode::Predict && op.result - 1 < op.function->parameterWords; }

} // namespace

Stage Backtracker::explainCell(const Cell &cell) {
  Stage stage = explainPlainly(cell);
  if (!cell.reader || cell.writer || stage.hop.kind == HopKind::Race)
    return stage;
  const bool isAccountedFor = stage.step.has_value();
  if (isAccountedFor && std::ranges::none_of((*cell.reader)->function().ops, takesCopies))
    return stage;
  std::optional<Stage> passed = explainCopiedArgument(cell, stage);
  return passed ? std::move(*passed) : std::move(stage);
}

/// The backend copies a large struct onto the stack for a call, which no trace shows.
std::optional<Stage> Backtracker::explainCopiedArgument(const Cell &cell, const Stage &plainly) {
  const Op &use = *(*cell.reader)->op;
  if (use.opcode != Opcode::Load && use.opcode != Opcode::Copy)
    return std::nullopt;
  const Derivation derivation =
      derive(*this, *cell.reader, use.opcode == Opcode::Copy ? 1 : 0, rewinder_.effort() + kEffortForCopiedArgument);
  if (!derivation.rootStep || !(*derivation.rootStep)->runs(Opcode::Predict) ||
      !takesCopies(*(*derivation.rootStep)->op))
    return std::nullopt;
  const Position entered = derivation.rootStep->position();
  if (const auto &written = plainly.lastWrite;
      written && (written->stream != entered.stream || written->tick > entered.tick))
    return std::nullopt;
  const std::optional<Strand> original = originalOfCopy(rewinder_, *derivation.rootStep);
  if (!original)
    return std::nullopt;

  Cell source = cell;
  source.address = original->use.word(original->input) + (cell.address - derivation.root);
  source.at = original->use.position();
  source.reader = original->use;
  Stage stage = stageOf(HopKind::Argument, cell);
  stage.hop.place.reset();
  stage.hop.source = placeOf(source);
  stage.hop.position = source.at;
  stage.hop.location = &locate(*original->use->op);
  stage.step = original->use;
  stage.inputs.emplace_back(std::move(source));
  return stage;
}

Stage Backtracker::explainPlainly(const Cell &cell) {
  if (!cell.writer) {
    const std::optional<Moment> store = nearbyStore(cell);
    return store ? explainWrite(cell, *store) : askMemory(cell);
  }
  const std::optional<Moment> write = rewinder_.at(*cell.writer);
  return write ? explainWrite(cell, *write) : stageOf(HopKind::Lost, cell);
}

Stage Backtracker::askMemory(const Cell &asked) {
  const Timeline &timeline = memory_.timeline();
  const Instant instant = asked.isBefore && asked.at ? timeline.before(*asked.at) : timeline.after(asked.at);
  Recollection found = memory_.recall({asked.process, asked.address, asked.bits.byteCount()}, instant);
  const Epoch &typical = trace().epochs()[trace().epochs().size() / 2];
  rewinder_.addEffort(kEffortOfSearch + 4 * (typical.endTick - typical.firstTick));
  Cell cell = asked;
  if (cell.seen.empty() && found.allSeen())
    cell.seen = found.bytes;

  const std::optional<Position> lastWrite =
      found.latest() ? std::optional(found.latest()->write->position()) : std::nullopt;
  const std::vector<Piece> pieces = joinPieces(std::move(found.pieces));
  Stage stage = pieces.size() == 1 ? explainPiece(cell, pieces.front()) : stageOf(HopKind::Parts, cell);
  stage.lastWrite = lastWrite;
  if (pieces.size() > 1)
    for (const Piece &piece : pieces)
      stage.inputs.emplace_back(partOf(cell, piece.span.address, piece.span.size));
  else
    stage.hop.doubts.insert(stage.hop.doubts.end(), found.doubts.begin(), found.doubts.end());
  return stage;
}

Stage Backtracker::explainPiece(const Cell &cell, const Piece &piece) {
  std::vector<SharedTouch> writes = piece.rivals;
  if (piece.write)
    writes.insert(writes.begin(), piece.write);
  const auto differs = [&](const SharedTouch &write) {
    return !cell.seen.empty() && !std::ranges::equal(write->valueOf(piece.span), cell.seen);
  };
  // At the end of a trace, no load may have told which of several racing writes came last.
  if (cell.reader || piece.rivals.empty())
    std::erase_if(writes, differs);

  if (piece.change || (writes.empty() && piece.write)) {
    Stage stage = stageOf(HopKind::UntracedWrite, cell);
    stage.hop.since = piece.change ? piece.change->after->position() : piece.write->position();
    stage.hop.until = piece.change ? piece.change->seenBy->position() : cell.at;
    for (const SharedTouch &rival : piece.rivals)
      stage.hop.doubts.push_back(fmt::format("it may also have been the write at {} in thread {}, if that raced",
                                             rival->position().toString(), rival->stream->thread));
    return stage;
  }
  Stage stage = stageOf(writes.empty() ? HopKind::Unwritten : HopKind::Race, cell);
  if (std::ranges::any_of(writes, differs))
    stage.hop.value.clear();
  for (const SharedTouch &write : writes) {
    Cell settled = cell;
    settled.writer = write->position();
    settled.seen.assign(write->valueOf(piece.span).begin(), write->valueOf(piece.span).end());
    if (writes.size() == 1)
      return explainPlainly(settled);
    stage.inputs.emplace_back(std::move(settled));
  }
  return stage;
}

Stage Backtracker::explainWrite(const Cell &cell, const Moment &write) {
  const Op &op = *write->op;
  const uint64_t offset = cell.address - extentOf(write).address;
  const HopKind kind = op.opcode == Opcode::Copy      ? HopKind::Copy
                       : op.opcode == Opcode::Written ? HopKind::LibraryWrite
                                                      : HopKind::Write;
  Stage stage = stageAt(kind, write, op);
  const Hop known = stageOf(kind, cell).hop;
  stage.lastWrite = write.position();
  stage.hop.value = known.value;
  stage.hop.bitCount = known.bitCount;
  stage.hop.place = known.place;
  stage.hop.place->process = rewinder_.processOf(write);
  if (op.opcode == Opcode::Store) {
    // Unoptimised code first stores its parameters, on no line.
    const format::Operand stored = op.operands[3];
    if (stage.hop.location->line == 0 && op.operands[1] && !stored.isConstant() &&
        stored.index() <= op.function->parameterWords)
      stage.hop.location = &replay::locate(trace().contents(), *op.function);
    stage.inputs.emplace_back(Strand{write, 3, {static_cast<uint32_t>(8 * offset) + cell.bits.first, cell.bits.count}});
  } else if (op.opcode == Opcode::Fill) {
    stage.inputs.emplace_back(Strand{write, 1, {0, 8}});
  } else if (op.opcode == Opcode::Copy) {
    const uint64_t pieces = (write.word(2) - 1) / format::kRangePieceBytes + 1;
    const Position read{write.position().stream, write->tick - pieces};
    const Cell source{stage.hop.place->process,
                      write.word(1) + (cell.address - write.word(0)),
                      cell.bits,
                      read,
                      rewinder_.at(read),
                      cell.seen};
    stage.hop.source = placeOf(source);
    stage.inputs.emplace_back(source);
  }
  return stage;
}

} // namespace memreel::query
