// A hash map for what is worked out once for each place in the code and then looked up for each access.
#pragma once

#include <cstdint>
#include <tsl/robin_map.h>

namespace memreel::support {

/// The table takes the low bits, which aligned addresses share.
struct PointerHash {
  size_t operator()(const void *pointer) const {
    return (reinterpret_cast<uintptr_t>(pointer) * 0x9e3779b97f4a7c15) >> 32;
  }
};

template <class Key, class Value>
using PointerMap = tsl::robin_map<const Key *, Value, PointerHash>;

} // namespace memreel::support
