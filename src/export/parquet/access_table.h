// The table with a row for each access.
#pragma once

#include "export/parquet/file_codes.h"
#include "export/parquet/table_file.h"
#include "export/source.h"
#include "names/scene.h"

namespace memreel::exporting {

/// One thread at a time. It goes fastest if it is given parts in their order.
class AccessTable {
public:
  AccessTable(const names::Names &names, const Request &request, StackTable &stacks);

  /// Its files count from zero. There is none if the part has no rows.
  void write(Source::Part &part, const std::function<std::string(size_t)> &pathOf);
  /// So that readers find the columns.
  static void writeEmpty(const std::string &path);

private:
  void addRow(TableFile &table, const Transfer &transfer, scan::Walker &walker);

  names::Scene scene_;
  StackTable &stacks_;
  bool afterCache_;
  FileCodes codes_;
};

} // namespace memreel::exporting
