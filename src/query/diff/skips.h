// The differences that `diff --skip` hides.
#pragma once

#include "query/diff/run_view.h"
#include "scan/filter.h"

namespace memreel::query {

class Skips {
public:
  /// `hidden` gets a count for each name.
  Skips(const std::vector<std::string> &names, std::vector<uint64_t> &hidden);

  bool empty() const { return names_.empty(); }
  /// Whether a name covers the location, or a call that the view stands under. Counts it if so.
  bool hidesCode(const SourceLocation *location, RunView &view);
  /// The same for an access, which a name also hides if it is of that variable or field.
  bool hidesAccess(const SourceLocation *location, RunView &view, uint64_t address);

private:
  bool hidesLocation(const SourceLocation *location);

  const std::vector<std::string> &names_;
  std::vector<uint64_t> &hidden_;
  support::PointerMap<SourceLocation, size_t> namesByLocation_; // the count of names stands for none
};

} // namespace memreel::query
