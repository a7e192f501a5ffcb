#include "errors/find_errors.h"

#include "checker/memory_checker.h"
#include "errors/memory_findings.h"
#include "errors/moments.h"
#include "errors/threads/race_checker.h"

#include <algorithm>
#include <map>
#include <set>

namespace memreel::errors {
namespace {

using Line = std::tuple<std::string_view, std::string_view, uint32_t>; // a function, or else a folder and a file

Line lineOf(const SourceLocation *location) {
  if (!location)
    return {};
  return location->file.empty() ? Line(location->function, {}, 0)
                                : Line(location->directory, location->file, location->line);
}

/// What a user would take for one error: the same kind, at the same lines of their own code, about the same variable
/// or allocation site. The lines are a set, since a race is the same whichever access came first.
using Identity = std::tuple<Kind, uint32_t, std::multiset<Line>>;

Identity identityOf(const Finding &finding) {
  std::multiset<Line> lines{lineOf(leadingFrame(finding.at))};
  for (const Related &related : finding.related)
    if (related.role == Role::EarlierAccess || related.role == Role::Acquisition || related.role == Role::Release ||
        related.role == Role::Allocation || related.role == Role::Origin)
      lines.insert(lineOf(leadingFrame(related.moment)));
  // One line allocates for all the callers of a wrapper such as xmalloc.
  if (finding.kind == Kind::Leak)
    for (const SourceLocation *frame : finding.at.stack.frames)
      lines.insert(lineOf(frame));
  const bool hasObject = finding.place && finding.place->object && finding.kind != Kind::LockOrder;
  return {finding.kind, hasObject ? finding.place->object->declaration->id : 0, std::move(lines)};
}

/// A stable sort. That of libstdc++ 12 uses a function which it has deprecated.
template <class Rank>
void sortBy(std::vector<Finding> &findings, const Rank &rankOf) {
  std::multimap<std::invoke_result_t<Rank, const Finding &>, Finding> ranked;
  for (Finding &finding : findings) {
    const auto rank = rankOf(finding);
    ranked.emplace(rank, std::move(finding));
  }
  findings.clear();
  for (auto &[rank, finding] : ranked)
    findings.push_back(std::move(finding));
}

struct Group {
  Finding finding;
  std::optional<size_t> rule; // the first that suppresses it
};

/// Suppressed findings are joined only with each other, so that a rule for one caller hides nothing of another.
std::vector<Group> joinEqual(std::vector<Finding> findings, std::span<const Suppression> suppressions) {
  sortBy(findings, [](const Finding &finding) { return !finding.isCertain(); });
  std::vector<Group> groups;
  std::map<std::pair<Identity, std::optional<size_t>>, size_t> indices;
  for (Finding &finding : findings) {
    const auto match = std::ranges::find_if(suppressions, [&](const auto &rule) { return rule.matches(finding); });
    const auto rule = match == suppressions.end() ? std::nullopt : std::optional<size_t>(match - suppressions.begin());
    const auto [entry, isNew] = indices.try_emplace({identityOf(finding), rule}, groups.size());
    if (isNew) {
      groups.push_back({std::move(finding), rule});
    } else if (Finding &first = groups[entry->second].finding; first.isCertain() == finding.isCertain()) {
      first.count += finding.count;
      if (finding.bytes)
        first.bytes = first.bytes.value_or(0) + *finding.bytes;
    }
  }
  return groups;
}

/// Otherwise they stay in the order of the run, since the first error often causes the others.
void sortForReading(std::vector<Finding> &findings) {
  sortBy(findings, [](const Finding &finding) {
    const bool isLeak = finding.kind == Kind::Leak;
    return std::tuple(isLeak, ownFrame(finding.at) == nullptr, isLeak ? ~finding.bytes.value_or(0) : 0);
  });
}

} // namespace

Verdict findErrors(const names::Names &names, const CheckOptions &options, std::span<const Suppression> suppressions) {
  const Trace &trace = names.trace();
  if (trace.recording().formatVersion < 2)
    throw Error("this trace is of format 1, which lacks the library calls and synchronisation that finding errors "
                "takes; rebuild the program and record it again");
  Collector collector;
  for (const std::string &gap : trace.gaps())
    collector.addGap(gap);
  if (MemoryFindings findings(names, collector); options.kinds.hasMemoryKind())
    checker::checkMemory(names, {.findsLeaks = options.kinds.has(Kind::Leak), .advance = options.advance}, findings);
  if (options.kinds.hasThreadKind())
    checkThreads(names, options, collector);

  std::vector<Finding> &findings = collector.findings();
  std::erase_if(findings, [&](const Finding &finding) { return !options.kinds.has(finding.kind); });
  completeMoments(trace, findings, options.jobs);

  Verdict verdict;
  verdict.gaps = collector.gaps();
  verdict.suppressedByRule.resize(suppressions.size());
  for (Group &group : joinEqual(std::move(findings), suppressions)) {
    if (group.rule) {
      ++verdict.suppressed;
      ++verdict.suppressedByRule[*group.rule];
    } else {
      (group.finding.isCertain() ? verdict.errors : verdict.possible).push_back(std::move(group.finding));
    }
  }
  sortForReading(verdict.errors);
  sortForReading(verdict.possible);
  return verdict;
}

} // namespace memreel::errors
