// Remembers the line that last copied uninitialised bits, by giving the copy a tag of its own.
#pragma once

#include "checker/shadow.h"
#include "support/hash.h"

#include <tsl/robin_map.h>

namespace memreel::checker {

class CopiedOrigins {
public:
  struct Copy {
    Tag origin = 0;
    const SourceLocation *location = nullptr; // null if the bits are where they were made

    bool operator==(const Copy &) const = default;
  };

  /// Once the table is full, a new copy gets the tag of its origin.
  Tag tagOfCopy(Tag tag, const SourceLocation *location) {
    const Copy copy{find(tag).origin, location};
    if (const auto known = tags_.find(copy); known != tags_.end())
      return known->second;
    if (copies_.size() == kMostCopies || copy.origin == origin::kFreed)
      return copy.origin;
    copies_.push_back(copy);
    return tags_[copy] = kFirstTag + copies_.size() - 1;
  }
  Copy find(Tag tag) const { return tag - kFirstTag < copies_.size() ? copies_[tag - kFirstTag] : Copy{tag}; }

private:
  static constexpr Tag kFirstTag = origin::ofVariable(1U << pointer_tag::kDetailBits);
  static constexpr size_t kMostCopies = 1U << 18;

  struct Hash {
    size_t operator()(const Copy &copy) const {
      return support::NumberHash()(copy.origin + (reinterpret_cast<uintptr_t>(copy.location) << 20));
    }
  };
  std::vector<Copy> copies_;
  tsl::robin_map<Copy, Tag, Hash> tags_;
};

} // namespace memreel::checker
