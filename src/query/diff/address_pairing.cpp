#include "query/diff/address_pairing.h"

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
constexpr size_t kMostAnchors = 1U << 16;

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

void AddressPairing::begin(StreamPair streams, std::array<uint64_t, 2> ticks) {
  views_[0].begin(*streams[0], ticks[0]);
  views_[1].begin(*streams[1], ticks[1]);
  const std::array processes{streams[0]->process, streams[1]->process};
  const auto threadPointer = [&](size_t run) {
    return views_[run].trace().contents().index().streams.at(streams[run]->id).definition.threadPointer;
  };
  if (std::exchange(processes_, processes) != processes) {
    blocks_ = {};
    recent_ = {};
    matches_ = {};
    anchors_.clear();
    stackTop_ = 0;
    isRandomised_ = threadPointer(0) != threadPointer(1);
    learnImages(processes);
  }
  learnFromResult(threadPointer(0), threadPointer(1));
}

/// Whatever maps memory moves it by whole pages.
void AddressPairing::learnFromResult(uint64_t one, uint64_t other) {
  if (isWithin(one, kLowestImage, kAddressLimit) && isWithin(other, kLowestImage, kAddressLimit) &&
      (other - one) % kPageBytes == 0 && anchors_.size() < kMostAnchors)
    anchors_.emplace(other - one, one / kNearBytes);
}

void AddressPairing::learnFromAccess(const Access &one, const Access &other) {
  const auto word = [&](uint64_t offset) {
    return mayHoldOwnPointer_[support::hashToBits((one.address + offset) / sizeof(uint64_t), 16)];
  };
  if (isRemembered(one.address, other.address) || isInMainStack(one.address) || views_[0].objectAt(one.address))
    return;
  if (!one.isWrite() && one.value.size() == sizeof(uint64_t) && !word(0))
    learnFromResult(wordAt(one.value, 0), wordAt(other.value, 0));
  for (uint64_t offset = 0; one.isWrite() && offset < one.value.size(); offset += sizeof(uint64_t))
    word(offset) = true;
}

bool AddressPairing::isAnchored(uint64_t one, uint64_t other) const {
  const auto anchor = anchors_.lower_bound({other - one, std::max<uint64_t>(one / kNearBytes, 1) - 1});
  return anchor != anchors_.end() && *anchor <= std::pair(other - one, one / kNearBytes + 1);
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
    learnFromResult(one, other);
    isRandomised_ |= one != other;
    if (image == images_.end())
      images_.push_back({one, one, other - one});
    else
      *image = {std::min(image->low, one), std::max(image->high, one), image->shift};
  }
}

AddressPairing::Region &AddressPairing::recent(uint64_t shift) {
  return recent_[support::NumberHash()(shift) % recent_.size()];
}

/// Covers what has been released, and what lies just outside an object.
bool AddressPairing::isRecentShift(uint64_t one, uint64_t other) {
  const Region &region = recent(other - one);
  return region.shift == other - one && region.low != 0 && one - region.low + kNearBytes < 2 * kNearBytes;
}

bool AddressPairing::isSameObject(const Object &one, const Object &other) {
  const names::Declaration &ours = *one.declaration;
  const names::Declaration &theirs = *other.declaration;
  if (!declarations_.areEqual(&ours, &theirs, [&] { return ours.kind == theirs.kind && ours.name == theirs.name; }))
    return false;
  return isBlock(one) ? blocks_.pair(one, other) : one.offset == other.offset;
}

Sameness AddressPairing::compareUnnamed(uint64_t one, uint64_t other) {
  const uint64_t shift = other - one;
  const uint64_t frame = views_[0].frame();
  if (frame != 0 && shift == views_[1].frame() - frame)
    return Sameness::Same;
  if (isInMainStack(one) && isInMainStack(other))
    return isRecentShift(one, other)       ? Sameness::Same
           : frame == 0 || one > stackTop_ ? Sameness::Environment
                                           : Sameness::Different;
  for (const Region &image : images_)
    if (isWithin(one, image.low, image.high + 1) || isWithin(other - image.shift, image.low, image.high + 1))
      return shift == image.shift ? Sameness::Same : Sameness::Different;
  if (shift == 0 || isRecentShift(one, other) || isAnchored(one, other))
    return Sameness::Same;
  const bool mayHaveMoved = isRandomised_ && shift % kPageBytes == 0 && std::min(one, other) >= kLowestImage;
  return mayHaveMoved ? Sameness::Undecided : Sameness::Different;
}

Sameness AddressPairing::lookUp(uint64_t one, uint64_t other) {
  const Object *ours = views_[0].objectAt(one);
  const Object *theirs = views_[1].objectAt(other);
  Sameness sameness = Sameness::Same;
  if (ours && theirs) {
    if (one - ours->address != other - theirs->address || !isSameObject(*ours, *theirs))
      return Sameness::Different;
    recent(other - one) = {one, one, other - one};
    matchByWord(one) = matchByPage(one) = {ours->address, std::min(ours->size, theirs->size), other - one,
                                           isBlock(*ours) ? views_[0].heapEvents() : UINT64_MAX};
  } else {
    sameness = ours || theirs ? Sameness::Different : compareUnnamed(one, other);
    if (sameness == Sameness::Different)
      return sameness;
  }
  if (one > stackTop_ && isInMainStack(one) && other - one == views_[1].frame() - views_[0].frame())
    stackTop_ = one;
  upperHalves_[(one >> 32) % upperHalves_.size()] = {static_cast<uint32_t>(one >> 32),
                                                     static_cast<uint32_t>(other >> 32)};
  return sameness;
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
  if ((bothNamed && compare(one, other) != Sameness::Different) ||
      (isNamed(1) && compare(one - 1, other - 1) != Sameness::Different))
    return true;
  return !bothNamed && (isRecentShift(one, other) ||
                        (std::min(one, other) >= kLowestMapping && compare(one, other) != Sameness::Different));
}

/// Padding, and memory that was never set, often hold the upper part of an old address.
bool AddressPairing::areRemains(uint64_t one, uint64_t other, bool copied) const {
  const std::array halves{static_cast<uint32_t>(one >> 32), static_cast<uint32_t>(other >> 32)};
  const bool wereAddresses =
      one >= kLowestMapping && halves[0] != halves[1] && upperHalves_[halves[0] % upperHalves_.size()] == halves;
  return wereAddresses && (static_cast<uint32_t>(one) == static_cast<uint32_t>(other) ||
                           (copied && static_cast<uint8_t>(one) == static_cast<uint8_t>(other)));
}

std::optional<size_t> AddressPairing::firstDifference(const Access &one, const Access &other, size_t from) {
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
  for (size_t offset = from; offset < size; ++offset) {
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
