// The ticks that go through the mirror.
#include "format/limits.h"
#include "replay/lane_rules.h"
#include "replay/machine.h"

namespace memreel::replay {
namespace {

using format::EventCode;
using format::FaultAccess;
using format::Opcode;

constexpr uint32_t kAddressBits = 48;

void loadWords(uint64_t *to, const uint8_t *from, uint32_t size) {
  to[format::wordsFor(size) - 1] = 0;
  std::memcpy(to, from, size);
}

uint8_t *placeOf(uint8_t *mirror, const Op &op, uint64_t base) {
  return mirror + format::kMirrorOrigin + (base & op.function->mirrorMask);
}

bool segmentStoresAfter(const Op &op) {
  const Op *later = &op + 1;
  for (; !format::isControl(later->opcode) && later[-1].ahead != 1; ++later)
    if (later->opcode == Opcode::Store)
      return true;
  return false;
}

} // namespace

void Machine::applyMisses(uint8_t *place, uint32_t size) {
  for (const uint64_t now = tick(); events_.tick() == now && events_.code() <= EventCode::MissAt; events_.advance()) {
    uint32_t offset = 0;
    uint32_t bytes = 1U << static_cast<unsigned>(events_.code());
    if (events_.code() == EventCode::MissAt) {
      offset = events_.take<uint16_t>();
      bytes = events_.take<uint16_t>();
    }
    if (offset + bytes > size)
      throw Error("the log has a miss that does not fit the access");
    std::memcpy(place + offset, events_.takeBytes(bytes), bytes);
    core_.missSum += place + offset - core_.mirror;
  }
}

/// The accesses of a segment run in order, so those before the one that faulted happened, and no later one did.
bool Machine::faultsAt(const Op &op, uint64_t address) {
  if (uncertainFrom_ == kNever || stop_->kind != format::StopKind::Fault)
    return false;
  const bool isLoad = op.opcode == Opcode::Load && !(op.flags & format::kAtomic);
  bool faults = stop_->faultAddress - address < op.size;
  if (stop_->access == FaultAccess::NoAddress)
    faults = static_cast<uint64_t>(signExtended(address, kAddressBits)) != address;
  else if (isLoad && stop_->access == FaultAccess::Write)
    faults = false;
  if (!faults)
    return false;
  // Not knowing whether it was a write, a load may have succeeded before a store to the same place failed.
  if (isLoad && stop_->access == FaultAccess::Unknown && segmentStoresAfter(op)) {
    doubtFromHere();
    stop_->access = FaultAccess::Write;
    doubtsLoad_ = true;
    return false;
  }
  if (!doubtsLoad_)
    uncertainFrom_ = kNever;
  return true;
}

void Machine::access(const Op &op) {
  const uint64_t base = *words(op.operands[0]);
  const uint64_t address = base + op.offset;
  const bool isActive = !op.operands[2] || *words(op.operands[2]) != 0;
  if (isActive && faultsAt(op, address))
    return finish();
  uint8_t *place = placeOf(core_.mirror, op, base) + op.offset;
  if (isActive && op.opcode == Opcode::Store)
    std::memcpy(place, words(op.operands[3]), op.size);
  ++op_;
  if (!isActive)
    return emit(0, 0, &kIdleSite);

  // A load that logged a miss has happened, and so has all before it.
  if (tick() >= uncertainFrom_ && events_.tick() == tick() && op.opcode == Opcode::Load && !doubtsLoad_) [[unlikely]] {
    doubtFromHere();
    ++uncertainFrom_;
    ++certainAccesses_;
  }
  applyMisses(place, op.size);
  if (op.opcode == Opcode::Load)
    loadWords(core_.registers + op.result, place, op.size);
  if (isWatched()) [[unlikely]]
    watcher_->after(op, core_.registers);
  if (sifts_ && siftsOut(address, {place, op.size}, op.site))
    return;
  uint64_t value = 0;
  if (op.size <= sizeof value) {
    std::memcpy(&value, place, op.size);
  } else if (!onlyCounts_) {
    value = reinterpret_cast<uint64_t>(std::memcpy(core_.wide, place, op.size));
    core_.wide += op.size;
  }
  emit(address, value, op.site);
}

void Machine::predict(const Op &op) {
  uint8_t *slot = core_.mirror + op.immediate;
  if (op.opcode == Opcode::Pin)
    std::memcpy(slot, core_.registers + op.result, op.size);
  applyMisses(slot, op.size);
  loadWords(core_.registers + op.result, slot, op.size);
  if (isWatched()) [[unlikely]]
    watcher_->after(op, core_.registers);
  ++op_;
  emit(op.function->id, core_.registers[op.result], op.site);
}

/// Sets the result of a Load or Predict that compiled code is about to do, and whose misses it has applied.
void Machine::previewResult(const Op &op) {
  const uint8_t *place =
      op.opcode == Opcode::Load
          ? placeOf(core_.mirror, op, *wordsAt(op.operands[0], *op.function, core_.registers)) + op.offset
          : core_.mirror + op.immediate;
  loadWords(core_.registers + op.result, place, op.size);
}

/// A copy reads all of its pieces and then writes them.
void Machine::rangePiece(const Op &op) {
  const uint64_t length = *words(op.operands[2]);
  const uint64_t pieces = (length - 1) / format::kRangePieceBytes + 1;
  const bool copies = op.opcode == Opcode::Copy;
  const bool reads = copies && rangePiecesDone_ < pieces;
  const uint64_t start = (rangePiecesDone_ - (copies && !reads ? pieces : 0)) * format::kRangePieceBytes;
  const uint64_t size = std::min<uint64_t>(length - start, format::kRangePieceBytes);
  const uint64_t address = *words(op.operands[reads ? 1 : 0]) + start;

  uint8_t *place = placeOf(core_.mirror, op, address);
  if (op.opcode == Opcode::Fill)
    std::memset(place, static_cast<uint8_t>(*words(op.operands[1])), size);
  else if (copies && !reads)
    std::memmove(place, placeOf(core_.mirror, op, *words(op.operands[1]) + start), size);
  applyMisses(place, size);
  emitPiece(address, place, size, op.site + (copies && !reads));
  if (++rangePiecesDone_ == (copies ? 2 * pieces : pieces)) {
    rangePiecesDone_ = 0;
    ++op_;
  }
}

/// The usual case: one piece, and no event.
void Machine::wholeRange(const Op &op, uint64_t length) {
  core_.instructions += op.counted;
  const uint64_t address = *words(op.operands[0]);
  uint8_t *place = placeOf(core_.mirror, op, address);
  if (op.opcode == Opcode::Fill) {
    std::memset(place, static_cast<uint8_t>(*words(op.operands[1])), length);
  } else if (op.opcode == Opcode::Copy) {
    const uint64_t source = *words(op.operands[1]);
    const uint8_t *sourcePlace = placeOf(core_.mirror, op, source);
    emitPiece(source, sourcePlace, length, op.site);
    std::memmove(place, sourcePlace, length);
  }
  emitPiece(address, place, length, op.site + (op.opcode == Opcode::Copy));
}

void Machine::emitPiece(uint64_t address, const uint8_t *place, uint64_t size, const ReplaySite *site) {
  if (onlyCounts_)
    return count(*site);
  if (sifts_ && siftsOut(address, {place, size}, site))
    return;
  std::memcpy(core_.wide, &size, sizeof size);
  std::memcpy(core_.wide + sizeof size, place, size);
  emit(address, reinterpret_cast<uint64_t>(core_.wide + sizeof size), site);
  core_.wide += sizeof size + size;
}

} // namespace memreel::replay
