// The names that its users still have for what has moved to scan/filter.h.
#pragma once

#include "query/instant.h"
#include "query/pointer_map.h"
#include "scan/filter.h"

namespace memreel::query {

using scan::AddressRange;
using scan::FilterOptions;

class Filter : public scan::Filter {
public:
  using scan::Filter::Filter;
  bool matches(const Access &access, const Cursor *cursor = nullptr);
};

} // namespace memreel::query
