#include "export/parquet/lookup_tables.h"

#include "export/call_graph.h"
#include "export/parquet/table_file.h"
#include "names/parts.h"
#include "output/text.h"
#include "replay/contents.h"

#include <array>
#include <fmt/core.h>
#include <map>
#include <xxhash.h>

namespace memreel::exporting {
namespace {

using Spec = ColumnSpec;

constexpr std::array<Spec, 12> kSiteColumns = {{
    {"site_id", Spec::Int64},
    {"kind", Spec::Text},
    {"function", Spec::Text},
    {"file", Spec::Text},
    {"directory", Spec::Text},
    {"line", Spec::Int32, Spec::Nullable},
    {"column", Spec::Int32, Spec::Nullable},
    {"outer_function", Spec::Text},
    {"outer_line", Spec::Int32, Spec::Nullable},
    {"atomic", Spec::Bool},
    {"range", Spec::Bool},
    {"library", Spec::Bool},
}};

constexpr std::array<Spec, 8> kObjectColumns = {{
    {"object_id", Spec::Int64},
    {"kind", Spec::Text},
    {"name", Spec::Text},
    {"function", Spec::Text},
    {"file", Spec::Text},
    {"directory", Spec::Text},
    {"line", Spec::Int32, Spec::Nullable},
    {"variable", Spec::Text},
}};

constexpr std::array<Spec, 9> kBlockColumns = {{
    {"object_id", Spec::Int64},
    {"block", Spec::Int64},
    {"pid", Spec::Int32},
    {"addr", Spec::Int64},
    {"size", Spec::Int64},
    {"born_stream", Spec::Int32},
    {"born_tick", Spec::Int64},
    {"freed_stream", Spec::Int32, Spec::Nullable},
    {"freed_tick", Spec::Int64, Spec::Nullable},
}};

std::string_view nameOf(names::ObjectKind kind) {
  constexpr std::array<std::string_view, 5> kNames = {"global", "thread_local", "stack", "heap", "mapping"};
  return kNames[static_cast<size_t>(kind)];
}

/// Names come with their lengths, so that no two positions give the same text.
std::string keyOf(const SourceLocation *location) {
  std::string key;
  for (; location; location = location->inlinedAt) {
    for (std::string_view name : {location->function, location->file, location->directory})
      key += fmt::format("{}:{}", name.size(), name);
    key += fmt::format("{}:{};", location->line, location->column);
  }
  return key;
}

/// Those of every function that ran.
std::map<uint64_t, const Site *> listSites(const Trace &trace) {
  std::map<uint64_t, const Site *> sites;
  trace.contents().forEachFunctionCode([&](const replay::FunctionCode &code) {
    for (const Site &site : code.sites)
      if (site.kind == SiteKind::Read || site.kind == SiteKind::Write)
        sites.emplace(idOf(site), &site);
  });
  return sites;
}

} // namespace

void addPosition(RowWriter &row, const SourceLocation &location) {
  // Parquet's readers refuse text that is not UTF-8.
  for (std::string_view name : {location.function, location.file, location.directory})
    row.add(output::printable(name));
  row.addIf(location.line != 0, location.line);
}

uint64_t idOf(std::string_view text) { return XXH3_64bits(text.data(), text.size()) >> 1 | 1; }

uint64_t idOf(const Site &site) {
  return idOf(fmt::format("{} {} {} {} {}", site.kind == SiteKind::Write, site.atomic, site.range, site.library,
                          keyOf(site.location)));
}

uint64_t idOf(const names::Declaration &declaration) {
  return idOf(fmt::format("{} {}:{}{}{}", nameOf(declaration.kind), declaration.name.size(), declaration.name,
                          keyOf(declaration.location), declaration.holder));
}

void writeSites(const Trace &trace, const std::string &path) {
  TableFile table(path, kSiteColumns);
  for (const auto &[id, site] : listSites(trace)) {
    const SourceLocation &outer = outermost(*site->location);
    RowWriter row = table.beginRow();
    row.add(id);
    row.add(site->kind == SiteKind::Write ? "write" : "read");
    addPosition(row, *site->location);
    row.addIf(site->location->column != 0, site->location->column);
    row.add(output::printable(outer.function));
    row.addIf(outer.line != 0, outer.line);
    for (bool flag : {site->atomic, site->range, site->library})
      row.add(flag);
    table.endRow(site->location->function.size() + outer.function.size());
  }
  table.close();
}

void writeObjects(const names::Names &names, const std::string &path) {
  std::map<uint64_t, names::Declaration> declarations = {{kNoObject, {}}};
  names.forEachDeclaration([&](const names::Declaration &each) { declarations.emplace(idOf(each), each); });
  TableFile table(path, kObjectColumns);
  for (const auto &[id, declaration] : declarations) {
    RowWriter row = table.beginRow();
    row.add(id);
    row.add(id == kNoObject ? "unknown" : nameOf(declaration.kind));
    row.add(output::printable(declaration.name));
    addPosition(row, declaration.location ? *declaration.location : SourceLocation());
    row.add(output::printable(declaration.holder));
    table.endRow(declaration.name.size());
  }
  table.close();
}

void writeBlocks(const names::Names &names, const std::string &path) {
  TableFile table(path, kBlockColumns);
  std::map<uint32_t, uint64_t> objectIds; // by site
  const auto addRow = [&](const scan::Block &block, std::optional<Position> freed) {
    const auto [object, isNew] = objectIds.try_emplace(block.site);
    if (isNew)
      object->second = idOf(*names.parts().sites().shapeOf(block.site).declaration);
    RowWriter row = table.beginRow();
    row.add(object->second);
    row.add(block.serial);
    row.add(names.trace().contents().stream(block.born.stream).pid);
    row.add(block.address);
    row.add(block.size);
    row.add(block.born.stream);
    row.add(block.born.tick);
    row.addIf(freed.has_value(), freed.value_or(Position()).stream);
    row.addIf(freed.has_value(), freed.value_or(Position()).tick);
    table.endRow(0);
  };
  // By process and slot. A child's release of a block that it inherited is not the end of its parent's.
  std::map<uint32_t, std::vector<scan::Block>> live;
  const scan::HeapCursor::Visitor follow = [&](const scan::HeapChange &change, const scan::Block *block) {
    if (!block)
      return;
    std::vector<scan::Block> &blocks = live[change.event.process];
    blocks.resize(std::max<size_t>(blocks.size(), block->slot + 1));
    if (const scan::Block before = std::exchange(blocks[block->slot], change.allocates() ? *block : scan::Block());
        before.slot != 0)
      addRow(before, change.event.position);
  };
  names.heap().at(scan::kStart).advanceTo(scan::kEnd, &follow);
  for (const auto &[process, blocks] : live)
    for (const scan::Block &block : blocks)
      if (block.slot != 0)
        addRow(block, std::nullopt);
  table.close();
}

} // namespace memreel::exporting
