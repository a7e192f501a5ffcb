// Tells when a site touches the same heap block again, or again none, so that one touch can stand for many accesses.
#pragma once

#include "names/scene.h"
#include "replay/core.h"

namespace memreel::analysis {

class RepeatFinder {
public:
  static constexpr uint32_t kNone = UINT32_MAX;

  /// The touch that the access repeats, or kNone.
  uint32_t touchLike(const replay::Record &record) const {
    if (record.site->id >= bySite_.size())
      return kNone;
    const Last &last = bySite_[record.site->id];
    return last.round == round_ && record.address - last.first < last.starts ? last.touch : kNone;
  }
  /// The access has become a touch. Its site has a fixed size.
  void remember(const replay::Record &record, uint32_t touch, const names::Scene::BlockAnswer &answer) {
    const replay::ReplaySite &site = *record.site;
    if (site.id >= bySite_.size())
      bySite_.resize(site.id + site.id / 2 + 1);
    const uint64_t starts = answer.bytes >= site.size ? answer.bytes - site.size + 1 : 0;
    bySite_[site.id] = {answer.first, record.address - answer.first < starts ? starts : 0, round_, touch};
  }
  /// No later access repeats an earlier one.
  void forgetAll() { ++round_; }

private:
  struct Last {
    uint64_t first = 0;
    uint64_t starts = 0; // how many addresses from `first` on the site's access may have
    uint64_t round = 0;
    uint32_t touch = kNone;
  };

  std::vector<Last> bySite_;
  uint64_t round_ = 0;
};

} // namespace memreel::analysis
