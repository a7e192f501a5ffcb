#include "report/heat_json.h"

#include "report/json_size.h"

#include <fmt/core.h>
#include <map>

namespace memreel::cli {
namespace {

using output::Json;

constexpr size_t kLongestName = 300;
constexpr size_t kLongestPath = 4096;

/// Five bits a letter, lowest first; the sixth says that more follow.
void pack(std::string &letters, uint64_t number) {
  constexpr std::string_view kBase64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (; number >= 32; number >>= 5)
    letters += kBase64[32 | (number & 31)];
  letters += kBase64[number];
}

/// Gives each distinct value its index in a list.
template <class Value>
class Numbering {
public:
  uint32_t operator()(const Value &value) {
    const auto [entry, isNew] = numbers_.try_emplace(value, list_.size());
    if (isNew)
      list_.push_back(value);
    return entry->second;
  }
  const std::vector<Value> &list() const { return list_; }

private:
  std::map<Value, uint32_t> numbers_;
  std::vector<Value> list_;
};

/// What the page says of a cell's context: an object, a field, a function and a file as indices of texts, and a line.
class Examples {
public:
  explicit Examples(const analysis::Contexts &contexts) : contexts_(contexts), byContext_(contexts.size()) {}

  uint32_t numberOf(uint32_t id) {
    std::optional<uint32_t> &number = byContext_[id];
    if (!number) {
      const analysis::Context &context = contexts_[id];
      number = examples_({name(context.declaration ? context.declaration->name : ""),
                          name(context.member ? context.member->name : ""), name(context.line->function),
                          texts_(clipped(context.line->file, kLongestPath)), context.line->line});
    }
    return *number;
  }

  void addTo(Json &json) const {
    json["texts"] = texts_.list();
    json["examples"] = examples_.list();
  }

private:
  uint32_t name(std::string_view text) { return texts_(clipped(output::shortName(text), kLongestName)); }

  const analysis::Contexts &contexts_;
  std::vector<std::optional<uint32_t>> byContext_;
  Numbering<std::string> texts_;
  Numbering<std::array<uint32_t, 5>> examples_;
};

Json bandJson(const analysis::HeatBand &band) {
  constexpr std::array<const char *, 5> kKinds = {"global", "thread_local", "stack", "heap", "mapping"};
  Json ranges = Json::array();
  for (const analysis::HeatRange &range : band.ranges)
    ranges.push_back({{"pid", range.pid}, {"addr", fmt::format("{:#x}", range.address)}, {"rows", range.rows}});
  return {{"kind", band.kind ? kKinds.at(static_cast<size_t>(*band.kind)) : "unnamed"},
          {"row_bytes", band.rowBytes},
          {"ranges", std::move(ranges)}};
}

Json mapJson(const analysis::HeatMapResult &map, const analysis::Contexts &contexts) {
  Json json = {{"accesses", map.accesses},
               {"left_out", map.leftOut},
               {"column_accesses", map.columnAccesses},
               {"bands", Json::array()},
               {"columns", Json::array()}};
  for (const analysis::HeatBand &band : map.bands)
    json["bands"].push_back(bandJson(band));
  Examples examples(contexts);
  for (const analysis::HeatColumn &column : map.columns) {
    std::string letters;
    uint32_t nextRow = 0;
    for (const analysis::HeatCell &cell : column.cells) {
      pack(letters, cell.row - nextRow);
      pack(letters, cell.read);
      pack(letters, cell.written);
      pack(letters, uint64_t{examples.numberOf(cell.example)} << 1 | (cell.mixed ? 1 : 0));
      nextRow = cell.row + 1;
    }
    json["columns"].push_back({{"from", column.from.toString()}, {"to", column.to.toString()}, {"cells", letters}});
  }
  examples.addTo(json);
  return json;
}

} // namespace

Json heatMapJson(analysis::HeatMap &map, const analysis::Contexts &contexts, size_t budget) {
  while (true) {
    Json json = mapJson(map.result(), contexts);
    if (sizeInPage(json) <= budget)
      return json;
    if (!map.coarsen())
      return nullptr;
  }
}

} // namespace memreel::cli
