#include "export/parquet/lookup_tables.h"

#include "export/call_graph.h"
#include "export/parquet/table_file.h"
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

constexpr std::array<Spec, 7> kObjectColumns = {{
    {"object_id", Spec::Int64},
    {"kind", Spec::Text},
    {"name", Spec::Text},
    {"function", Spec::Text},
    {"file", Spec::Text},
    {"directory", Spec::Text},
    {"line", Spec::Int32, Spec::Nullable},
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

void addPosition(RowWriter &row, const SourceLocation &location) {
  // Parquet's readers refuse text that is not UTF-8.
  for (std::string_view name : {location.function, location.file, location.directory})
    row.add(output::printable(name));
  row.addIf(location.line != 0, location.line);
}

/// Those of every function that ran.
std::map<uint64_t, const Site *> listSites(const Trace &trace) {
  std::map<uint64_t, const Site *> sites;
  support::PointerMap<replay::FunctionCode, bool> seen; // processes share them
  for (const auto &[id, function] : trace.contents().index().functions) {
    const replay::FunctionCode *code = nullptr;
    try {
      code = &trace.contents().catalog().module(function.definition.module).function(function.definition.index);
    } catch (const Error &) {
      continue; // no access comes from it, and the epochs that run it say so
    }
    if (seen.try_emplace(code, true).second)
      for (const Site &site : code->sites)
        if (site.kind == SiteKind::Read || site.kind == SiteKind::Write)
          sites.emplace(idOf(site), &site);
  }
  return sites;
}

} // namespace

uint64_t idOf(std::string_view text) { return XXH3_64bits(text.data(), text.size()) >> 1 | 1; }

uint64_t idOf(const Site &site) {
  return idOf(fmt::format("{} {} {} {} {}", site.kind == SiteKind::Write, site.atomic, site.range, site.library,
                          keyOf(site.location)));
}

uint64_t idOf(const names::Declaration &declaration) {
  return idOf(fmt::format("{} {}:{}{}", nameOf(declaration.kind), declaration.name.size(), declaration.name,
                          keyOf(declaration.location)));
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
    table.endRow(declaration.name.size());
  }
  table.close();
}

} // namespace memreel::exporting
