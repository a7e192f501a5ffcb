#include "analysis/parallel_regions.h"

#include "format/symbols.h"

#include <ranges>

namespace memreel::analysis {
namespace {

/// How many of the frames, from the innermost, go up to and include the outermost that is in a region.
size_t framesInRegion(const std::vector<const SourceLocation *> &frames) {
  const auto reversed = std::views::reverse(frames);
  return reversed.end() - std::ranges::find_if(reversed, [](const SourceLocation *frame) {
           return frame->function.ends_with(format::kParallelRegion);
         });
}

} // namespace

ParallelRegions::ParallelRegions(const Contexts &contexts, GroupBy by) {
  for (uint32_t id = 0; by == GroupBy::Stack && id < contexts.size(); ++id) {
    Group group = groupOf(contexts[id], by);
    const size_t inside = framesInRegion(group.frames);
    if (inside == 0 || inside == group.frames.size())
      continue;
    const SourceLocation &region = *group.frames[inside - 1];
    group.frames.erase(group.frames.begin(), group.frames.begin() + inside);
    group.location = group.frames.front();
    callers_[{region.function, region.line}].emplace(keyOf(group), group.frames);
  }
}

Group ParallelRegions::joinStack(Group group) const {
  Frames &frames = group.frames;
  const size_t inside = framesInRegion(frames);
  if (inside == 0)
    return group;
  const auto callers = callers_.find({frames[inside - 1]->function, frames[inside - 1]->line});
  // With debug information, clang puts a region's code in a second function, which the first only calls.
  frames.resize(inside > 1 && frames[inside - 2]->function == frames[inside - 1]->function ? inside - 1 : inside);
  if (callers != callers_.end() && callers->second.size() == 1)
    frames.insert(frames.end(), callers->second.begin()->second.begin(), callers->second.begin()->second.end());
  return group;
}

} // namespace memreel::analysis
