#include "analysis/grouping.h"

#include "analysis/parallel_regions.h"
#include "analysis/wording.h"

#include <fmt/core.h>
#include <map>

namespace memreel::analysis {
namespace {

constexpr int kMostLabelRounds = 12;
constexpr std::array<std::string_view, 5> kNames = {"line", "function", "stack", "object", "field"};

std::string lineKey(const SourceLocation &at) {
  const std::string_view directory = at.file.starts_with('/') ? "" : at.directory;
  return fmt::format("{}\n{:010}\n{}\n{}\n", at.file, at.line, at.function, directory);
}

/// What decides a context's group, so that most contexts need no key made.
std::array<const void *, 3> causesOf(const Context &context, GroupBy by) {
  if (by == GroupBy::Stack)
    return {context.line, context.site->location, context.path};
  if (by == GroupBy::Line || by == GroupBy::Function)
    return {context.line};
  return {context.declaration, by == GroupBy::Field ? context.member : nullptr};
}

} // namespace

std::string_view nameOf(GroupBy by) { return kNames[static_cast<size_t>(by)]; }

std::optional<GroupBy> parseGroupBy(std::string_view name) {
  const auto *found = std::ranges::find(kNames, name);
  return found == kNames.end() ? std::nullopt : std::optional(static_cast<GroupBy>(found - kNames.begin()));
}

Needs needsOf(GroupBy by) {
  return {.objects = by == GroupBy::Object || by == GroupBy::Field, .stacks = by == GroupBy::Stack};
}

Group groupOf(const Context &context, GroupBy by) {
  Group group;
  group.by = by;
  if (by == GroupBy::Field && context.member)
    group.member = context.member;
  else if (by == GroupBy::Field || by == GroupBy::Object)
    group.declaration = context.declaration;
  else
    group.location = context.line;
  if (by == GroupBy::Stack) {
    group.frames = framesOf(context.site->location, context.path);
    if (auto first = std::ranges::find(group.frames, context.line); first != group.frames.end())
      group.frames.erase(group.frames.begin(), first);
  }
  return group;
}

std::string keyOf(const Group &group) {
  if (group.member)
    return fmt::format("{}\n{:020}\n{}", group.member->name, group.member->offset, group.member->record->size);
  if (const names::Declaration *declaration = group.declaration)
    return fmt::format("{}\n{}\n{}\n{}", declaration->name, declaration->holder, static_cast<int>(declaration->kind),
                       declaration->location ? lineKey(*declaration->location) : "");
  if (!group.location)
    return {};
  if (group.by == GroupBy::Function)
    return fmt::format("{}\n{}", group.location->function, group.location->file);
  std::string key = lineKey(*group.location);
  for (const SourceLocation *frame : group.frames)
    key += lineKey(*frame);
  return key;
}

Grouping::Grouping(const Contexts &contexts, GroupBy by) : contexts_(contexts), by_(by), ids_(contexts.size()) {
  // Equal places in different modules and processes are different objects, so it takes their text to merge them.
  std::map<std::string, std::vector<uint32_t>> byKey;
  std::map<std::array<const void *, 3>, std::vector<uint32_t> *> byCauses;
  const ParallelRegions regions(contexts, by);
  const auto groupAt = [&](uint32_t id) { return regions.joinStack(groupOf(contexts[id], by)); };
  for (uint32_t id = 0; id < contexts.size(); ++id) {
    std::vector<uint32_t> *&members = byCauses[causesOf(contexts[id], by)];
    if (!members)
      members = &byKey[keyOf(groupAt(id))];
    members->push_back(id);
  }
  for (const auto &[key, members] : byKey) {
    for (uint32_t id : members)
      ids_[id] = groups_.size();
    groups_.push_back(groupAt(members.front()));
  }
  if (by != GroupBy::Stack)
    tellLabelsApart();
}

void Grouping::tellLabelsApart() {
  std::vector<Group *> alike;
  alike.reserve(groups_.size());
  for (Group &group : groups_)
    alike.push_back(&group);
  for (int round = 0; round < kMostLabelRounds && !alike.empty(); ++round) {
    std::map<std::string, std::vector<Group *>> byLabel;
    for (Group *group : std::exchange(alike, {}))
      byLabel[groupLabel(*group)].push_back(group);
    for (const auto &[label, groups] : byLabel) {
      for (Group *group : groups.size() > 1 ? groups : std::vector<Group *>()) {
        const bool isBlock = group->declaration && group->declaration->kind >= names::ObjectKind::Heap;
        group->templateDepth += !isBlock || std::exchange(group->namesFunction, true);
        alike.push_back(group);
      }
    }
  }
}

} // namespace memreel::analysis
