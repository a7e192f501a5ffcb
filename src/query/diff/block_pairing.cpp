#include "query/diff/block_pairing.h"

namespace memreel::query {
namespace {

constexpr uint64_t kSerialsPerPage = 256;

} // namespace

BlockPairing::SiteBlocks &BlockPairing::siteOf(size_t run, const names::Object &block) {
  if (block.declaration->id >= sites_[run].size())
    sites_[run].resize(block.declaration->id + 1);
  SiteBlocks &site = sites_[run][block.declaration->id];
  if (block.serial >= site.isPaired.size()) {
    site.isPaired.resize(2 * block.serial + 1);
    site.usualDistances.resize(run == 0 ? site.isPaired.size() / kSerialsPerPage + 1 : 0);
  }
  return site;
}

bool BlockPairing::pair(const names::Object &one, const names::Object &other) {
  SiteBlocks &ours = siteOf(0, one);
  SiteBlocks &theirs = siteOf(1, other);
  const auto distance = static_cast<int64_t>(other.serial - one.serial);
  std::optional<int64_t> &usual = ours.usualDistances[one.serial / kSerialsPerPage];
  if (ours.isPaired[one.serial]) {
    const auto unusual = ours.otherDistances.find(one.serial);
    return distance == (unusual == ours.otherDistances.end() ? usual : unusual->second);
  }
  if (theirs.isPaired[other.serial])
    return false;
  ours.isPaired[one.serial] = theirs.isPaired[other.serial] = true;
  if (!usual)
    usual = distance;
  else if (distance != usual)
    ours.otherDistances[one.serial] = distance;
  return true;
}

} // namespace memreel::query
