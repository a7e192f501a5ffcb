// The heat map, packed for the report's page. heat_grid.js unpacks it.
#include "analysis/heat_map/heat_map.h"
#include "analysis/page_json.h"
#include "analysis/section.h"

#include <fmt/core.h>
#include <map>

namespace memreel::analysis {
namespace {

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
  explicit Examples(const Contexts &contexts) : contexts_(contexts), byContext_(contexts.size()) {}

  uint32_t numberOf(uint32_t id) {
    std::optional<uint32_t> &number = byContext_[id];
    if (!number) {
      const Context &context = contexts_[id];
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
  uint32_t name(std::string_view text) { return texts_(clipped(shortName(text), kLongestName)); }

  const Contexts &contexts_;
  std::vector<std::optional<uint32_t>> byContext_;
  Numbering<std::string> texts_;
  Numbering<std::array<uint32_t, 5>> examples_;
};

Json bandJson(const HeatBand &band) {
  constexpr std::array<const char *, 5> kKinds = {"global", "thread_local", "stack", "heap", "mapping"};
  Json ranges = Json::array();
  for (const HeatRange &range : band.ranges)
    ranges.push_back({{"pid", range.pid}, {"addr", fmt::format("{:#x}", range.address)}, {"rows", range.rows}});
  return {{"kind", band.kind ? kKinds.at(static_cast<size_t>(*band.kind)) : "unnamed"},
          {"row_bytes", band.rowBytes},
          {"ranges", std::move(ranges)}};
}

Json mapJson(const HeatMapResult &map, const Contexts &contexts) {
  Json json = {{"accesses", map.accesses},
               {"left_out", map.leftOut},
               {"column_accesses", map.columnAccesses},
               {"bands", Json::array()},
               {"columns", Json::array()}};
  for (const HeatBand &band : map.bands)
    json["bands"].push_back(bandJson(band));
  Examples examples(contexts);
  for (const HeatColumn &column : map.columns) {
    std::string letters;
    uint32_t nextRow = 0;
    for (const HeatCell &cell : column.cells) {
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

class HeatMapSection final : public Section {
public:
  Analysis &analysis() override { return map_; }
  void conclude(const Groupings &groupings, Overview &) override { contexts_ = &groupings.byLine().contexts(); }

  /// Coarsens the map until it fits. Null if it never does.
  Json json(Room room) override {
    while (true) {
      Json json = mapJson(map_.result(), *contexts_);
      if (sizeInPage(json) <= room.bytes)
        return json;
      if (!map_.coarsen())
        return nullptr;
    }
  }

private:
  HeatMap map_;
  const Contexts *contexts_ = nullptr;
};

} // namespace

std::unique_ptr<Section> makeHeatMapSection(const SectionSetup &) { return std::make_unique<HeatMapSection>(); }

} // namespace memreel::analysis
