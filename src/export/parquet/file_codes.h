// The dictionary codes that one file of accesses has given to sites, objects and fields.
#pragma once

#include "export/parquet/column.h"
#include "export/parquet/lookup_tables.h"
#include "export/parquet/stack_table.h"
#include "output/text.h"
#include "support/pointer_map.h"

namespace memreel::exporting {

/// Each function defines a code that is new, so `row` must have come to that column.
class FileCodes {
public:
  uint32_t of(const Site &site, RowWriter &row) {
    if (const auto known = sites_.find(&site); known != sites_.end()) [[likely]]
      return known->second;
    row.defineCode(idOf(site));
    return sites_.emplace(&site, sites_.size()).first->second;
  }
  /// Null stands for memory without a name.
  uint32_t of(const names::Declaration *object, RowWriter &row) {
    return objects_.codeOf(object ? object->id + 1 : 0, [&] { row.defineCode(object ? idOf(*object) : kNoObject); });
  }
  uint32_t of(const names::Member &field, RowWriter &row) {
    return fields_.codeOf(field.id, [&] { row.defineCode(output::printable(field.name)); });
  }
  uint32_t of(const CallPath &path, StackTable &stacks, RowWriter &row) {
    return paths_.codeOf(path.id, [&] { row.defineCode(stacks.idOf(path)); });
  }

private:
  class Numbering {
  public:
    uint32_t codeOf(size_t id, const auto &define) {
      if (id >= codes_.size()) [[unlikely]]
        codes_.resize(2 * id + 1, kUnused);
      if (codes_[id] == kUnused) [[unlikely]] {
        define();
        codes_[id] = count_++;
      }
      return codes_[id];
    }

  private:
    static constexpr uint32_t kUnused = UINT32_MAX;

    std::vector<uint32_t> codes_;
    uint32_t count_ = 0;
  };

  support::PointerMap<Site, uint32_t> sites_;
  Numbering objects_;
  Numbering fields_;
  Numbering paths_;
};

} // namespace memreel::exporting
