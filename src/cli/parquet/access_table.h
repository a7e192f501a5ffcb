// The table with a row for each access.
#pragma once

#include "cli/export/source.h"
#include "cli/parquet/table_file.h"
#include "names/scene.h"

namespace memreel::cli {

/// One thread at a time. It goes fastest if it is given parts in their order.
class AccessTable {
public:
  AccessTable(const names::Names &names, const ExportRequest &request);

  /// Its files count from zero. There is none if the part has no rows.
  void write(ExportSource::Part &part, const std::function<std::string(size_t)> &pathOf);
  /// So that readers find the columns.
  static void writeEmpty(const std::string &path);

private:
  void addRow(TableFile &table, const Transfer &transfer, uint64_t stamp);
  uint64_t siteId(const Site &site);
  uint64_t objectId(const names::Declaration &declaration);
  uint32_t fieldCode(const names::Member &member, RowWriter &row);

  names::Scene scene_;
  bool afterCache_;
  bool inBackground_;
  query::PointerMap<Site, uint64_t> siteIds_;
  std::vector<uint64_t> objectIds_;                 // by Declaration::id
  std::vector<std::optional<uint32_t>> fieldCodes_; // by Member::id, in the current file
  uint32_t fieldCount_ = 0;
};

} // namespace memreel::cli
