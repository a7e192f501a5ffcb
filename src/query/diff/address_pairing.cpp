#include "query/diff/address_pairing.h"

#include "replay/cursor_source.h"

#include <algorithm>

namespace memreel::query {
namespace {

using names::Object;
using names::ObjectKind;

constexpr uint64_t kPageBytes = 4096;
constexpr uint64_t kLowestImage = 1U << 21;
constexpr uint64_t kLowestMapping = uint64_t{1} << 36;
constexpr uint64_t kAddressLimit = uint64_t{1} << 48;
constexpr uint64_t kNearBytes = 64U << 20;

/// Where Linux puts it on x86-64, and on AArch64.
bool isInMainStack(uint64_t address) { return address >> 34 == 0x1fff || address >> 31 == 0x1ffff; }
bool isBlock(const Object &object) {
  return object.declaration->kind == ObjectKind::Heap || object.declaration->kind == ObjectKind::Mapping;
}
bool isWithin(uint64_t value, uint64_t least, uint64_t limit) { return value >= least && value < limit; }

uint64_t wordAt(std::span<const uint8_t> bytes, size_t offset) {
  uint64_t word = 0;
  std::memcpy(&word, &bytes[offset], sizeof word);
  return word;
}

} // namespace

RunView::RunView(const names::Names &names) : trace_(names.trace()), scene_(names) {
  scene_.onHeapEvent([this](const HeapEvent &, const Object *) { ++heapEvents_; });
}

void RunView::begin(const Stream &stream) {
  stream_ = &stream;
  nextEpoch_ = 0;
  cursor_.reset();
  access_ = nullptr;
  stamp_ = trace_.contents().epochsOf(stream.id).front()->stamp;
}

const Access *RunView::advance(uint64_t tick) {
  do {
    access_ = cursor_ ? cursor_->next() : nullptr;
    if (access_)
      continue;
    const auto epochs = trace_.contents().epochsOf(stream_->id);
    if (nextEpoch_ == epochs.size())
      return nullptr;
    cursor_ = trace_.read(epochs[nextEpoch_++]->epoch);
    scene_.follow(*cursor_);
  } while (!access_ || access_->position.tick < tick);
  stamp_ = cursor_->source().running()->stamp();
  return access_;
}

uint64_t RunView::frame() const {
  if (!access_)
    return 0;
  const auto frames = cursor_->source().running()->calls().frames();
  return frames.empty() ? 0 : frames.back().address;
}

RunAction RunView::actionAt(uint64_t tick) const {
  RunAction action;
  action.position = {stream_->id, tick};
  action.pid = stream_->pid;
  action.thread = stream_->thread;
  return action;
}

RunAction accessAction(RunView &view, uint64_t tick, uint64_t address, uint64_t size) {
  RunAction action = view.actionAt(tick);
  action.place = view.place(address, std::max<uint64_t>(size, 1));
  action.place->size = size;
  return action;
}

void AddressPairing::begin(StreamPair streams) {
  views_[0].begin(*streams[0]);
  views_[1].begin(*streams[1]);
  const std::array processes{streams[0]->process, streams[1]->process};
  if (std::exchange(processes_, processes) == processes)
    return;
  blocks_ = {};
  recent_ = {};
  matches_ = {};
  stackTop_ = 0;
  learnImages(processes);
}

/// String literals and other data without a name lie among the addresses that the code refers to.
void AddressPairing::learnImages(std::array<uint32_t, 2> processes) {
  images_.clear();
  for (const auto [one, other] : pairLinkedConstants(runs_, processes)) {
    if (!isWithin(one, kLowestImage, kAddressLimit) || (other - one) % kPageBytes != 0)
      continue;
    const auto image = std::ranges::find_if(images_, [&](const Region &each) {
      return each.shift == other - one && isWithin(one + kNearBytes, each.low, each.high + 2 * kNearBytes);
    });
    if (image == images_.end())
      images_.push_back({one, one, other - one});
    else
      *image = {std::min(image->low, one), std::max(image->high, one), image->shift};
  }
}

AddressPairing::Region &AddressPairing::recent(uint64_t shift) {
  return recent_[(shift * 0x9e3779b97f4a7c15 >> 32) % recent_.size()];
}

/// Covers what has been released, and what lies just outside an object.
bool AddressPairing::isRecentShift(uint64_t one, uint64_t other) {
  const Region &region = recent(other - one);
  return region.shift == other - one && region.low != 0 && one - region.low + kNearBytes < 2 * kNearBytes;
}

/// Scheduling and branches change the order of allocation, so blocks of one site are paired when first met together.
bool AddressPairing::isSameBlock(const Object &one, const Object &other) {
  const auto isKnown = [](const Block &block, const Object &object) {
    return block.serial == object.serial && block.declaration == object.declaration;
  };
  Block &ours = blocks_[0][one.address];
  if (isKnown(ours, one))
    return ours.partnerAddress == other.address && ours.partnerSerial == other.serial;
  Block &theirs = blocks_[1][other.address];
  if (isKnown(theirs, other))
    return false;
  ours = {one.serial, one.declaration, other.address, other.serial};
  theirs = {other.serial, other.declaration, one.address, one.serial};
  return true;
}

bool AddressPairing::isSameObject(const Object &one, const Object &other) {
  const names::Declaration &ours = *one.declaration;
  const names::Declaration &theirs = *other.declaration;
  if (!declarations_.areEqual(&ours, &theirs, [&] { return ours.kind == theirs.kind && ours.name == theirs.name; }))
    return false;
  return isBlock(one) ? isSameBlock(one, other) : one.offset == other.offset;
}

bool AddressPairing::isSameUnnamed(uint64_t one, uint64_t other) {
  const uint64_t shift = other - one;
  const uint64_t frame = views_[0].frame();
  if (frame != 0 && shift == views_[1].frame() - frame)
    return true;
  // Above the frames lie the arguments and the environment, wherever their lengths put them.
  if (isInMainStack(one) && isInMainStack(other))
    return frame == 0 || one > stackTop_ || isRecentShift(one, other);
  for (const Region &image : images_)
    if (isWithin(one, image.low, image.high + 1) || isWithin(other - image.shift, image.low, image.high + 1))
      return shift == image.shift;
  return (shift % kPageBytes == 0 && (shift == 0 || std::min(one, other) >= kLowestImage)) || isRecentShift(one, other);
}

bool AddressPairing::lookUp(uint64_t one, uint64_t other) {
  const Object *ours = views_[0].objectAt(one);
  const Object *theirs = views_[1].objectAt(other);
  if (ours && theirs) {
    if (one - ours->address != other - theirs->address || !isSameObject(*ours, *theirs))
      return false;
    recent(other - one) = {one, one, other - one};
    matchByWord(one) = matchByPage(one) = {ours->address, std::min(ours->size, theirs->size), other - one,
                                           isBlock(*ours) ? views_[0].heapEvents() : UINT64_MAX};
  } else if (ours || theirs || !isSameUnnamed(one, other)) {
    return false;
  }
  if (one > stackTop_ && isInMainStack(one) && other - one == views_[1].frame() - views_[0].frame())
    stackTop_ = one;
  upperHalves_[(one >> 32) % upperHalves_.size()] = {static_cast<uint32_t>(one >> 32),
                                                     static_cast<uint32_t>(other >> 32)};
  return true;
}

bool AddressPairing::isSamePointer(uint64_t one, uint64_t other) {
  if (!isWithin(one, kLowestImage, kAddressLimit) || !isWithin(other, kLowestImage, kAddressLimit))
    return false;
  if (isRemembered(one, other))
    return true;
  const auto isNamed = [&](uint64_t back) {
    return views_[0].objectAt(one - back) != nullptr && views_[1].objectAt(other - back) != nullptr;
  };
  const bool bothNamed = isNamed(0);
  if ((bothNamed && isSameAddress(one, other)) || (isNamed(1) && isSameAddress(one - 1, other - 1)))
    return true;
  return !bothNamed &&
         (isRecentShift(one, other) || (std::min(one, other) >= kLowestMapping && isSameAddress(one, other)));
}

/// Padding, and memory that was never set, often hold the upper part of an old address.
bool AddressPairing::areRemains(uint64_t one, uint64_t other, bool copied) const {
  const std::array halves{static_cast<uint32_t>(one >> 32), static_cast<uint32_t>(other >> 32)};
  const bool wereAddresses =
      one >= kLowestMapping && halves[0] != halves[1] && upperHalves_[halves[0] % upperHalves_.size()] == halves;
  return wereAddresses && (static_cast<uint32_t>(one) == static_cast<uint32_t>(other) ||
                           (copied && static_cast<uint8_t>(one) == static_cast<uint8_t>(other)));
}

std::optional<size_t> AddressPairing::firstDifference(const Access &one, const Access &other) {
  const size_t size = one.value.size();
  if (std::memcmp(one.value.data(), other.value.data(), size) == 0)
    return std::nullopt;
  const auto isExcused = [&](size_t start) {
    if (start > size || size - start < sizeof(uint64_t))
      return false;
    const uint64_t ours = wordAt(one.value, start);
    const uint64_t theirs = wordAt(other.value, start);
    return isSamePointer(ours, theirs) || areRemains(ours, theirs, one.site->range);
  };
  for (size_t offset = 0; offset < size; ++offset) {
    if (one.value[offset] == other.value[offset])
      continue;
    const size_t aligned = offset - (one.address + offset) % sizeof(uint64_t);
    const size_t packed = offset - offset % sizeof(uint64_t);
    if (isExcused(aligned))
      offset = aligned + sizeof(uint64_t) - 1;
    else if (packed != aligned && isExcused(packed))
      offset = packed + sizeof(uint64_t) - 1;
    else
      return offset;
  }
  return std::nullopt;
}

} // namespace memreel::query
