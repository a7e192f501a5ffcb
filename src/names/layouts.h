// Finds the member at an offset quickly, by laying each struct out flat once.
#pragma once

#include "names/objects.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <unordered_map>

namespace memreel::names {

struct Layout {
  struct Span {
    uint64_t start = 0;
    uint64_t size = 0;
    const Member *member = nullptr;
    const Layout *elements = nullptr; // if it is an array of structs
  };
  static constexpr size_t kIndexedBytes = 255;

  uint64_t size = 0;
  std::vector<Span> spans;     // rising, and apart
  std::vector<uint8_t> byByte; // for the first bytes, the last span that starts at or before each

  const Span *spanAt(uint64_t offset) const {
    const auto next = offset < byByte.size() ? spans.begin() + byByte[offset]
                                             : std::ranges::upper_bound(spans, offset, {}, &Span::start);
    return next != spans.begin() && offset - next[-1].start < next[-1].size ? &next[-1] : nullptr;
  }

  /// `offset` is that of `address` in one of these structs, or in an array of them.
  void findMember(uint64_t address, uint64_t offset, bool isArray, Target &target) const {
    for (const Layout *layout = this; !layout->spans.empty(); isArray = true) {
      if (isArray && offset >= layout->size)
        offset = (offset | layout->size) >> 32 ? offset % layout->size
                                               : static_cast<uint32_t>(offset) % static_cast<uint32_t>(layout->size);
      const Span *span = layout->spanAt(offset);
      if (!span)
        return;
      if (!span->elements) {
        target.member = span->member;
        target.recordAddress = address - offset;
        return;
      }
      offset -= span->start;
      layout = span->elements;
    }
  }
};

/// Any thread may use it.
class Layouts {
public:
  /// That of the struct, or of an array's structs. It has no spans for any other type.
  const Layout &of(const Type *type);

private:
  const Layout &build(const Type *type, unsigned depth);
  void addFields(Layout &layout, const Type &record, const Type &part, const Field *outer, const std::string &name,
                 uint64_t offset, unsigned depth);

  std::mutex mutex_;
  std::unordered_map<const Type *, Layout> layouts_;
  std::deque<Member> members_;
  uint64_t fieldsLeft_ = 0;
};

} // namespace memreel::names
