// Gathers contexts into the rows of a table.
#pragma once

#include "analysis/analysis.h"

#include <algorithm>

namespace memreel::analysis {

enum class GroupBy : uint8_t { Line, Function, Stack, Object, Field };

/// "line", "function", "stack", "object" or "field".
std::string_view nameOf(GroupBy by);
std::optional<GroupBy> parseGroupBy(std::string_view name);
/// What the replay must work out for contexts to be grouped so.
Needs needsOf(GroupBy by);

/// What the accesses of a row have in common. Whatever `by` does not concern, or is not known, is null.
struct Group {
  GroupBy by = GroupBy::Line;
  const SourceLocation *location = nullptr;        // by line, function (where its line means nothing) or stack
  std::vector<const SourceLocation *> frames;      // by stack: innermost first, starting with `location`
  const names::Declaration *declaration = nullptr; // by object; by field, for what lies in no struct
  const names::Member *member = nullptr;           // by field
  // What its label needs to differ from those of the other groups.
  int templateDepth = 0;
  bool namesFunction = false;
};

Group groupOf(const Context &context, GroupBy by);
/// Equal for equal groups, and orders them in the same way on every run.
std::string keyOf(const Group &group);

template <class Counts>
struct Row {
  Group group;
  Counts counts;
};

/// Groups are numbered from zero in the order of their keys. Make one after the replay.
class Grouping {
public:
  Grouping(const Contexts &contexts, GroupBy by);

  GroupBy by() const { return by_; }
  const Contexts &contexts() const { return contexts_; }
  size_t size() const { return groups_.size(); }
  uint32_t idOf(uint32_t context) const { return ids_[context]; }
  const Group &operator[](uint32_t id) const { return groups_[id]; }

  /// Adds up counts by context with `+=`. Gives the rows with the greatest `weight(counts)` first, and leaves out
  /// those whose weight equals a default one. A weight may be a number or a tuple.
  template <class Counts, class Weight>
  std::vector<Row<Counts>> rank(const std::vector<Counts> &byContext, const Weight &weight) const {
    std::vector<Counts> sums(size());
    for (uint32_t context = 0; context < byContext.size(); ++context)
      sums[idOf(context)] += byContext[context];
    std::vector<uint32_t> order;
    for (uint32_t id = 0; id < sums.size(); ++id)
      if (weight(sums[id]) != decltype(weight(sums[id])){})
        order.push_back(id);
    std::ranges::sort(order, [&](uint32_t left, uint32_t right) {
      return std::pair(weight(sums[right]), left) < std::pair(weight(sums[left]), right);
    });
    std::vector<Row<Counts>> rows;
    rows.reserve(order.size());
    for (uint32_t id : order)
      rows.push_back({groups_[id], std::move(sums[id])});
    return rows;
  }

private:
  void tellLabelsApart();

  const Contexts &contexts_;
  GroupBy by_;
  std::vector<uint32_t> ids_; // by context
  std::vector<Group> groups_;
};

} // namespace memreel::analysis
