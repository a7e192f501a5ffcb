#include "errors/error.h"

#include "support/hash.h"

#include <algorithm>
#include <array>

namespace memreel::errors {
namespace {

struct KindWords {
  std::string_view name;
  std::string_view title;
};

constexpr std::array<KindWords, kKindCount> kKindWords{{
    {"overflow", "overflow"},
    {"use_after_free", "use after free"},
    {"use_after_return", "use after return"},
    {"double_free", "double free"},
    {"invalid_free", "invalid free"},
    {"mismatched_free", "mismatched free"},
    {"uninitialized", "uninitialised value"},
    {"leak", "leak"},
    {"race", "data race"},
    {"lock_order", "lock-order cycle"},
}};

constexpr auto kRoleNames = std::to_array<std::string_view>({"allocation", "release", "declaration", "scope_end", "hit",
                                                             "origin", "copy", "lost", "earlier_access", "held_lock",
                                                             "earlier_held_lock", "acquisition", "spawn"});
static_assert(kRoleNames.size() == static_cast<size_t>(Role::Spawn) + 1);

} // namespace

std::string_view nameOf(Kind kind) { return kKindWords[static_cast<size_t>(kind)].name; }
std::string_view titleOf(Kind kind) { return kKindWords[static_cast<size_t>(kind)].title; }
std::string_view nameOf(Role role) { return kRoleNames[static_cast<size_t>(role)]; }

void Collector::addGap(std::string sentence) {
  if (std::ranges::find(gaps_, sentence) == gaps_.end())
    gaps_.push_back(std::move(sentence));
}

size_t Collector::KeyHash::operator()(const Key &key) const {
  uint64_t hash = static_cast<uint64_t>(key.kind);
  for (const void *part : {static_cast<const void *>(key.location), static_cast<const void *>(key.path), key.other})
    hash = (hash + reinterpret_cast<uintptr_t>(part)) * support::kHashMultiplier;
  return hash;
}

} // namespace memreel::errors
