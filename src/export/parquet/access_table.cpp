#include "export/parquet/access_table.h"

namespace memreel::exporting {
namespace {

using Spec = ColumnSpec;

constexpr std::array<Spec, 18> kColumns = {{
    {"stream", Spec::Int32, Spec::Differences | Spec::Searched},
    {"tick", Spec::Int64, Spec::Differences | Spec::Searched},
    {"stamp", Spec::Int64, Spec::Differences},
    {"pid", Spec::Int32, Spec::Differences},
    {"thread", Spec::Int32, Spec::Differences | Spec::Searched},
    {"is_write", Spec::Bool},
    {"addr", Spec::Int64, Spec::Searched},
    {"size", Spec::Int32, Spec::Differences},
    {"value", Spec::Int64, Spec::Nullable},
    {"wide_value", Spec::Bytes},
    {"instructions", Spec::Int64, Spec::Differences},
    {"uncertain", Spec::Bool},
    {"site_id", Spec::Int64, Spec::Coded},
    {"object_id", Spec::Int64, Spec::Coded},
    {"object_addr", Spec::Int64},
    {"block", Spec::Int64, Spec::Differences},
    {"field", Spec::Text, Spec::Coded},
    {"stack_id", Spec::Int64, Spec::Coded},
}};

/// What a file's footer will say is held in memory until its end.
constexpr uint64_t kFileRows = 1U << 28;

} // namespace

AccessTable::AccessTable(const names::Names &names, const Request &request, StackTable &stacks)
    : scene_(names), stacks_(stacks), afterCache_(request.cache.has_value()) {}

void AccessTable::write(Source::Part &part, const std::function<std::string(size_t)> &pathOf) {
  std::optional<TableFile> table;
  uint64_t rows = 0;
  const scan::Reader *current = nullptr;
  const auto prepare = [&](scan::Reader &reader) {
    scene_.follow(reader);
    current = &reader;
  };
  part.read(prepare, [&](const Transfer &transfer) {
    if (rows++ % kFileRows == 0) [[unlikely]] {
      if (table)
        table->close();
      table.emplace(pathOf(rows / kFileRows), kColumns, [&part] { return part.isCoreSpare(); });
      codes_ = {};
    }
    addRow(*table, transfer, *current->running());
  });
  if (table)
    table->close();
}

void AccessTable::writeEmpty(const std::string &path) { TableFile(path, kColumns).close(); }

void AccessTable::addRow(TableFile &table, const Transfer &transfer, scan::Walker &walker) {
  const Access &access = *transfer.access;
  const size_t valueBytes = afterCache_ ? 0 : access.value.size();
  const bool isNarrow = valueBytes - 1 < sizeof(uint64_t);
  const std::string_view wide(reinterpret_cast<const char *>(access.value.data()), isNarrow ? 0 : valueBytes);
  // A line that is written back has nothing to do with what the access touched.
  const names::Target target = afterCache_ && transfer.isWrite ? names::Target() : scene_.resolve(access);
  const names::Object *object = target.object;

  RowWriter row = table.beginRow();
  row.add(access.position.stream);
  row.add(access.position.tick);
  row.add(walker.stamp());
  row.add(access.pid);
  row.add(access.thread);
  row.add(transfer.isWrite);
  row.add(transfer.address);
  row.add(static_cast<uint32_t>(transfer.size));
  row.addIf(isNarrow, isNarrow ? replay::numberIn(access) : 0);
  row.add(wide);
  row.add(transfer.instructions);
  row.add(access.uncertain);
  row.add(codes_.of(*access.site, row));
  row.add(codes_.of(object ? object->declaration : nullptr, row));
  row.add(object ? object->address : 0);
  row.add(object ? object->serial : 0);
  row.addIf(target.member != nullptr, target.member ? codes_.of(*target.member, row) : 0);
  row.add(codes_.of(walker.calls().path(), stacks_, row));
  table.endRow(wide.size());
}

} // namespace memreel::exporting
