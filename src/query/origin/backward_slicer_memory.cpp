// Hops from some bytes to the write that put them there.
#include "format/limits.h"
#include "query/memory/memory.h"
#include "query/origin/provenance.h"
#include "replay/source_locations.h"

#include <fmt/core.h>

namespace memreel::query {
namespace {

using format::Opcode;
using replay::Op;

constexpr uint64_t kEffortForCopiedArgument = 200'000'000;

/// The bits of `stored` that lie in the given bytes.
MemoryBits partOf(const MemoryBits &stored, uint64_t address, uint64_t size) {
  const uint32_t skipped = address - stored.address;
  const uint32_t first = std::max(stored.bits.first, 8 * skipped);
  const uint32_t end = std::min<uint32_t>(stored.bits.end(), 8 * (skipped + size));
  MemoryBits part = stored;
  part.address = address;
  part.bits = {first - 8 * skipped, end - first};
  if (!stored.seen.empty())
    part.seen.assign(stored.seen.begin() + skipped, stored.seen.begin() + static_cast<ptrdiff_t>(skipped + size));
  return part;
}

SliceNode nodeOf(HopKind kind, const MemoryBits &stored) {
  SliceNode node{{kind}};
  node.hop.place = placeOf(stored);
  node.hop.bitCount = stored.bits.count;
  if (!stored.seen.empty())
    node.hop.value = extractBits(stored.seen, stored.bits);
  return node;
}

/// Spares a search if the reader's own thread stored just this value, and no other can have run in order since.
std::optional<StepRef> nearbyStore(const MemoryBits &stored) {
  if (!stored.reader || stored.seen.empty())
    return std::nullopt;
  const uint64_t since = stored.reader->window->aloneSince((*stored.reader)->tick);
  for (StepRef step = *stored.reader; step.index-- > 0 && step->tick >= since;) {
    if (step->kind != replay::StepKind::Run ||
        (step->op->opcode != Opcode::Store && !format::isRange(step->op->opcode)))
      continue;
    const StepAccess accessed = accessOf(step);
    if (!accessed.isWrite || !accessed.overlaps(stored.address, stored.seen.size()))
      continue;
    const uint64_t offset = stored.address - accessed.address;
    if (!step->runs(Opcode::Store) || offset >= accessed.size || stored.seen.size() > accessed.size - offset)
      return std::nullopt;
    const Bits wanted{static_cast<uint32_t>(8 * offset), static_cast<uint32_t>(8 * stored.seen.size())};
    return extractBits(step.input(3), wanted) == stored.seen ? std::optional(step) : std::nullopt;
  }
  return std::nullopt;
}

bool haveSameWriter(const ByteRun &one, const ByteRun &other) {
  if (one.change || other.change)
    return one.change && other.change;
  const auto position = [](const SharedAccess &access) { return access ? access->position() : Position{}; };
  return position(one.write) == position(other.write) &&
         std::ranges::equal(one.racingWrites, other.racingWrites, {}, position, position);
}

std::vector<ByteRun> joinRuns(std::vector<ByteRun> runs) {
  std::vector<ByteRun> joined;
  for (ByteRun &run : runs) {
    if (!joined.empty() && haveSameWriter(joined.back(), run))
      joined.back().span.size += run.span.size;
    else
      joined.push_back(std::move(run));
  }
  return joined;
}

bool takesCopies(const Op &op) { return op.opcode == Opcode::Predict && op.result - 1 < op.function->parameterWords; }

} // namespace

std::vector<std::string> BackwardSlicer::failures() const {
  std::vector<std::string> all = memory_.failures();
  addNew(all, stepper_.failures());
  return all;
}

SliceNode BackwardSlicer::explainMemory(const MemoryBits &stored) {
  SliceNode node = explainPlainly(stored);
  if (!stored.reader || stored.writer || node.hop.kind == HopKind::Race)
    return node;
  const bool isAccountedFor = node.step.has_value();
  if (isAccountedFor && std::ranges::none_of((*stored.reader)->function().ops, takesCopies))
    return node;
  std::optional<SliceNode> passed = explainCopiedArgument(stored, node);
  return passed ? std::move(*passed) : std::move(node);
}

/// The backend copies a large struct onto the stack for a call, which no trace shows.
std::optional<SliceNode> BackwardSlicer::explainCopiedArgument(const MemoryBits &stored, const SliceNode &plainly) {
  const Op &use = *(*stored.reader)->op;
  if (use.opcode != Opcode::Load && use.opcode != Opcode::Copy)
    return std::nullopt;
  const Provenance provenance = findProvenance(*this, *stored.reader, use.opcode == Opcode::Copy ? 1 : 0,
                                               stepper_.effort() + kEffortForCopiedArgument);
  if (!provenance.rootStep || !(*provenance.rootStep)->runs(Opcode::Predict) ||
      !takesCopies(*(*provenance.rootStep)->op))
    return std::nullopt;
  const Position entered = provenance.rootStep->position();
  if (const auto &written = plainly.lastWrite;
      written && (written->stream != entered.stream || written->tick > entered.tick))
    return std::nullopt;
  const std::optional<OperandBits> original = originalOfCopy(stepper_, *provenance.rootStep);
  if (!original)
    return std::nullopt;

  MemoryBits source = stored;
  source.address = original->use.word(original->input) + (stored.address - provenance.root);
  source.at = original->use.position();
  source.reader = original->use;
  SliceNode node = nodeOf(HopKind::Argument, stored);
  node.hop.place.reset();
  node.hop.source = placeOf(source);
  node.hop.position = source.at;
  node.hop.location = &locate(*original->use->op);
  node.step = original->use;
  node.inputs.emplace_back(std::move(source));
  return node;
}

SliceNode BackwardSlicer::explainPlainly(const MemoryBits &stored) {
  if (!stored.writer) {
    const std::optional<StepRef> store = nearbyStore(stored);
    return store ? explainWrite(stored, *store) : askMemory(stored);
  }
  const std::optional<StepRef> write = stepper_.at(*stored.writer);
  return write ? explainWrite(stored, *write) : nodeOf(HopKind::Lost, stored);
}

SliceNode BackwardSlicer::askMemory(const MemoryBits &asked) {
  const scan::Timeline &timeline = memory_.timeline();
  const Instant instant = asked.before ? *asked.before : timeline.after(asked.at);
  const uint64_t effortBefore = memory_.effort();
  MemoryState found = memory_.stateBefore({asked.process, asked.address, asked.bits.byteCount()}, instant);
  stepper_.addEffort(memory_.effort() - effortBefore);
  MemoryBits stored = asked;
  // The value of a load that may not have happened is only the replay's guess, and `who` does not trust it either.
  const bool isGuess = asked.reader && (*asked.reader)->tick >= asked.reader->window->uncertainFrom();
  if ((stored.seen.empty() || isGuess) && found.allSeen())
    stored.seen = found.bytes;

  const std::optional<Position> lastWrite =
      found.latest() ? std::optional(found.latest()->write->position()) : std::nullopt;
  const SharedAccess last = found.runs.front().last;
  const std::vector<ByteRun> runs = joinRuns(std::move(found.runs));
  SliceNode node = runs.size() == 1 ? explainRun(stored, runs.front()) : nodeOf(HopKind::Parts, stored);
  node.lastWrite = lastWrite;
  if (last && !last->isWrite())
    node.lastRead = last->position();
  if (runs.size() > 1)
    for (const ByteRun &run : runs)
      node.inputs.emplace_back(partOf(stored, run.span.address, run.span.size));
  else
    node.hop.doubts.insert(node.hop.doubts.end(), found.doubts.begin(), found.doubts.end());
  return node;
}

SliceNode BackwardSlicer::explainRun(const MemoryBits &stored, const ByteRun &run) {
  std::vector<SharedAccess> writes = run.racingWrites;
  if (run.write)
    writes.insert(writes.begin(), run.write);
  const auto differs = [&](const SharedAccess &write) {
    return !stored.seen.empty() && !std::ranges::equal(write->valueOf(run.span), stored.seen);
  };
  // At the end of a trace, no load may have told which of several racing writes came last.
  if (stored.reader || run.racingWrites.empty())
    std::erase_if(writes, differs);

  if (run.change || (writes.empty() && run.write)) {
    SliceNode node = nodeOf(HopKind::UntracedWrite, stored);
    node.hop.since = run.change ? run.change->after->position() : run.write->position();
    node.hop.until = run.change ? run.change->seenBy->position() : stored.at;
    for (const SharedAccess &racing : run.racingWrites)
      node.hop.doubts.push_back(fmt::format("it may also have been the write at {} in thread {}, if that raced",
                                            racing->position().toString(), racing->stream->thread));
    return node;
  }
  SliceNode node = nodeOf(writes.empty() ? HopKind::Unwritten : HopKind::Race, stored);
  if (std::ranges::any_of(writes, differs))
    node.hop.value.clear();
  for (const SharedAccess &write : writes) {
    MemoryBits settled = stored;
    settled.writer = write->position();
    settled.address -= write->shift;
    settled.seen.assign(write->valueOf(run.span).begin(), write->valueOf(run.span).end());
    if (writes.size() == 1)
      return explainPlainly(settled);
    node.inputs.emplace_back(std::move(settled));
  }
  return node;
}

SliceNode BackwardSlicer::explainWrite(const MemoryBits &stored, const StepRef &write) {
  const Op &op = *write->op;
  const uint64_t offset = stored.address - accessOf(write).address;
  const HopKind kind = op.opcode == Opcode::Copy      ? HopKind::Copy
                       : op.opcode == Opcode::Written ? HopKind::LibraryWrite
                                                      : HopKind::Write;
  SliceNode node = nodeAt(kind, write, op);
  const Hop known = nodeOf(kind, stored).hop;
  node.lastWrite = write.position();
  node.hop.value = known.value;
  node.hop.bitCount = known.bitCount;
  node.hop.place = known.place;
  node.hop.place->process = stepper_.processOf(write);
  if (op.opcode == Opcode::Store) {
    // Unoptimised code first stores its parameters, on no line.
    const format::Operand value = op.operands[3];
    if (node.hop.location->line == 0 && op.operands[1] && !value.isConstant() &&
        value.index() <= op.function->parameterWords)
      node.hop.location = &replay::locate(trace().contents(), *op.function);
    node.inputs.emplace_back(
        OperandBits{write, 3, {static_cast<uint32_t>(8 * offset) + stored.bits.first, stored.bits.count}});
  } else if (op.opcode == Opcode::Fill) {
    node.inputs.emplace_back(OperandBits{write, 1, {0, 8}});
  } else if (op.opcode == Opcode::Copy) {
    const uint64_t pieces = (write.word(2) - 1) / format::kRangePieceBytes + 1;
    const Position read{write.position().stream, write->tick - pieces};
    const MemoryBits source{node.hop.place->process,
                            write.word(1) + (stored.address - write.word(0)),
                            stored.bits,
                            read,
                            stepper_.at(read),
                            stored.seen};
    node.hop.source = placeOf(source);
    node.inputs.emplace_back(source);
  }
  return node;
}

} // namespace memreel::query
