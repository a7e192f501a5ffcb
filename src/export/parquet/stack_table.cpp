#include "export/parquet/stack_table.h"

#include "export/parquet/lookup_tables.h"
#include "export/parquet/table_file.h"

#include <fmt/core.h>

namespace memreel::exporting {
namespace {

using Spec = ColumnSpec;

constexpr std::array<Spec, 6> kColumns = {{
    {"stack_id", Spec::Int64},
    {"caller_id", Spec::Int64},
    {"function", Spec::Text},
    {"file", Spec::Text},
    {"directory", Spec::Text},
    {"line", Spec::Int32, Spec::Nullable},
}};

} // namespace

uint64_t StackTable::addCall(uint64_t caller, const SourceLocation &call) {
  caller = call.inlinedAt ? addCall(caller, *call.inlinedAt) : caller;
  const uint64_t id = exporting::idOf(fmt::format("{} {} {}:{}{}:{}{}", caller, call.line, call.function.size(),
                                                  call.function, call.file.size(), call.file, call.directory));
  rows_.try_emplace(id, Row{caller, &call});
  return id;
}

uint64_t StackTable::idOf(const CallPath &path) {
  const std::scoped_lock lock(mutex_);
  std::vector<const CallPath *> added;
  const CallPath *known = &path;
  for (; known->call && (known->id >= ids_.size() || ids_[known->id] == kNoCaller); known = known->caller)
    added.push_back(known);
  uint64_t id = known->call ? ids_[known->id] : kNoCaller;
  for (; !added.empty(); added.pop_back()) {
    const CallPath *each = added.back();
    ids_.resize(std::max<size_t>(ids_.size(), each->id + 1));
    ids_[each->id] = id = addCall(id, *each->call);
  }
  return id;
}

void StackTable::write(const std::string &path) const {
  TableFile table(path, kColumns);
  for (const auto &[id, call] : rows_) {
    RowWriter row = table.beginRow();
    row.add(id);
    row.add(call.caller);
    addPosition(row, *call.call);
    table.endRow(call.call->function.size());
  }
  table.close();
}

} // namespace memreel::exporting
