#include "output/caller_lines.h"

#include "output/text.h"

#include <algorithm>
#include <fmt/core.h>
#include <unordered_map>

namespace memreel::output {
namespace {

using Frames = std::span<const SourceLocation *const>;

constexpr size_t kMostUnfolded = 24;
constexpr size_t kMostEntries = 48;
constexpr size_t kLeastRepeats = 3;
constexpr size_t kMostCallsInRecursion = 8;

struct Occurrences {
  size_t count = 0;
  size_t last = 0;
};

/// One frame, or all the frames of a recursion.
struct Entry {
  std::string lines;
  size_t frames = 1;
};

/// Lists each call of the recursion once, the innermost first.
std::string recursionLines(Frames frames, std::string_view indent) {
  std::unordered_map<const SourceLocation *, size_t> counts;
  std::vector<const SourceLocation *> calls;
  for (const SourceLocation *frame : frames)
    if (++counts[frame] == 1)
      calls.push_back(frame);
  if (calls.size() == 1)
    return fmt::format("{}from {} x {}\n", indent, describe(*calls.front()), grouped(frames.size()));
  std::string text = fmt::format("{}from a recursion, {} deep:\n", indent, counted(frames.size(), "call"));
  for (const SourceLocation *call : std::span(calls).first(std::min(calls.size(), kMostCallsInRecursion)))
    text += fmt::format("{}  {} x {}\n", indent, describe(*call), grouped(counts[call]));
  if (calls.size() > kMostCallsInRecursion)
    text += fmt::format("{}  ... and {}\n", indent, counted(calls.size() - kMostCallsInRecursion, "other line"));
  return text;
}

/// A recursion reaches from the first occurrence of a repeated call to the last occurrence of any repeated call in it.
/// A few helpers may well recur in an ordinary stack, so a short recursion stays as it is.
std::vector<Entry> foldRecursion(Frames frames, std::string_view indent) {
  std::unordered_map<const SourceLocation *, Occurrences> seen;
  for (size_t i = 0; i < frames.size(); ++i)
    seen[frames[i]] = {seen[frames[i]].count + 1, i};
  std::vector<Entry> entries;
  for (size_t first = 0, end = 1; first < frames.size(); first = end++) {
    for (size_t i = first; i < end; ++i)
      if (const Occurrences &call = seen[frames[i]]; call.count >= kLeastRepeats)
        end = std::max(end, call.last + 1);
    if (frames.size() > kMostUnfolded && end - first > kMostCallsInRecursion) {
      entries.push_back({recursionLines(frames.subspan(first, end - first), indent), end - first});
      continue;
    }
    for (const SourceLocation *frame : frames.subspan(first, end - first))
      entries.push_back({fmt::format("{}from {}\n", indent, describe(*frame))});
  }
  return entries;
}

} // namespace

std::string callerLines(const CallStack &stack, std::string_view indent) {
  std::vector<Entry> entries = foldRecursion(Frames(stack.frames).subspan(stack.frames.empty() ? 0 : 1), indent);
  if (entries.size() > kMostEntries + 1) {
    const auto first = entries.begin() + kMostEntries * 2 / 3;
    const auto end = entries.end() - kMostEntries / 3;
    size_t hidden = 0;
    for (auto entry = first; entry != end; ++entry)
      hidden += entry->frames;
    first->lines = fmt::format("{}... {} more calls, which --json lists\n", indent, grouped(hidden));
    entries.erase(first + 1, end);
  }
  std::string text;
  for (const Entry &entry : entries)
    text += entry.lines;
  return stack.cut ? fmt::format("{}{}from calls that are not known here\n", text, indent) : text;
}

} // namespace memreel::output
