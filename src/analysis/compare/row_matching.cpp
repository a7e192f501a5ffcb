#include "analysis/compare/row_matching.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

using Rows = std::span<const ProfileRow *const>;

/// Above this many pairs of rows in one function, they are paired in order without aligning them.
constexpr size_t kMostCells = 16U << 20;

const SourceLocation *placeOf(const Group &group) {
  return group.declaration ? group.declaration->location : group.location;
}
uint32_t lineOf(const ProfileRow *row) { return placeOf(row->group) ? placeOf(row->group)->line : 0; }

/// What rows must share to be paired. It has no line numbers.
std::string familyOf(const Group &group) {
  if (group.member)
    return "field " + group.member->name;
  if (const names::Declaration *object = group.declaration) {
    if (object->kind < names::ObjectKind::Heap || !object->location)
      return "object " + object->name;
    return fmt::format("block {}\n{}", object->holder, object->location->function);
  }
  std::string family(group.location ? group.location->function : "");
  for (const SourceLocation *frame : group.frames)
    family.append("\n").append(frame->function);
  return family;
}

int likenessOf(const ProfileRow *before, const ProfileRow *after) {
  const bool shareAColumn =
      std::ranges::any_of(before->columns, [&](uint32_t column) { return after->columns.contains(column); });
  return before->columns == after->columns ? 4 + (lineOf(before) == lineOf(after)) : shareAColumn;
}

/// Rows between two that are alike have been edited. They are paired if there are as many of each.
void pairEdited(Rows before, Rows after, std::vector<RowPair> &pairs) {
  const bool areAsMany = before.size() == after.size();
  for (size_t i = 0; i < before.size(); ++i)
    pairs.push_back({before[i], areAsMany ? after[i] : nullptr});
  for (const ProfileRow *row : areAsMany ? Rows() : after)
    pairs.push_back({nullptr, row});
}

void align(Rows before, Rows after, std::vector<RowPair> &pairs) {
  const size_t width = after.size() + 1;
  if (before.size() * after.size() > kMostCells)
    return pairEdited(before, after, pairs);
  std::vector<int> best((before.size() + 1) * width); // the most likeness that the rows from each two on can have
  for (size_t i = before.size(); i-- > 0;)
    for (size_t j = after.size(); j-- > 0;)
      best[i * width + j] = std::max({best[(i + 1) * width + j], best[i * width + j + 1],
                                      best[(i + 1) * width + j + 1] + likenessOf(before[i], after[j])});
  size_t doneBefore = 0;
  size_t doneAfter = 0;
  for (size_t i = 0, j = 0; i < before.size() && j < after.size();) {
    if (const int likeness = likenessOf(before[i], after[j]);
        likeness != 0 && best[i * width + j] == best[(i + 1) * width + j + 1] + likeness) {
      pairEdited(before.subspan(doneBefore, i - doneBefore), after.subspan(doneAfter, j - doneAfter), pairs);
      pairs.push_back({before[i], after[j]});
      doneBefore = ++i;
      doneAfter = ++j;
    } else {
      ++(best[i * width + j] == best[(i + 1) * width + j] ? i : j);
    }
  }
  pairEdited(before.subspan(doneBefore), after.subspan(doneAfter), pairs);
}

} // namespace

std::vector<RowPair> matchRows(const Profile &before, const Profile &after) {
  std::map<std::string, std::array<std::vector<const ProfileRow *>, 2>> families;
  for (const Profile *profile : {&before, &after})
    for (const ProfileRow &row : profile->rows)
      families[familyOf(row.group)][profile == &after].push_back(&row);
  std::vector<RowPair> pairs;
  for (auto &[family, sides] : families) {
    for (std::vector<const ProfileRow *> &rows : sides)
      std::ranges::sort(rows, {}, [](const ProfileRow *row) { return std::pair(lineOf(row), row); });
    align(sides[0], sides[1], pairs);
  }
  return pairs;
}

} // namespace memreel::analysis
