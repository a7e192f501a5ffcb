#include "output/text.h"

#include "errors/answer/answer.h"
#include "errors/moments.h"
#include "output/places.h"

#include <algorithm>
#include <fmt/format.h>

namespace memreel::errors {
namespace {

using output::counted;
using output::grouped;
using output::printable;

/// "queue.c:41: ", as compilers start a line, so that editors can jump there.
std::string linePrefix(const SourceLocation *location) {
  if (!location || location->file.empty())
    return {};
  return printable(location->file) + (location->line == 0 ? "" : fmt::format(":{}", location->line)) + ": ";
}

std::string heading(const Finding &finding) {
  const SourceLocation *lead = leadingFrame(finding.at);
  std::string text =
      fmt::format("{}{}{}", linePrefix(lead), finding.isCertain() ? "" : "possible ", titleOf(finding.kind));
  if (lead && !lead->function.empty())
    text += " in " + printable(lead->function);
  if (finding.bytes)
    text += fmt::format(" ({} in {})", counted(*finding.bytes, "byte"), counted(finding.count, "block"));
  else if (finding.count > 1)
    text += fmt::format(" ({} times)", grouped(finding.count));
  return text;
}

class TextWriter {
public:
  TextWriter(const Answer &answer, const TextOptions &options)
      : answer_(answer), verdict_(answer.verdict), trace_(answer.names.trace()), options_(options) {}

  std::string write() {
    writeFindings(verdict_.errors, options_.limit, "error", "more errors", "--limit");
    writeFindings(verdict_.possible, options_.showsPossible ? options_.limit : 0, "possible error",
                  "more possible errors", options_.showsPossible ? "--limit" : "--possible");
    if (!verdict_.gaps.empty()) {
      text_ += "Not everything could be judged:\n";
      for (const std::string &gap : verdict_.gaps)
        text_ += fmt::format("  {}\n", printable(gap));
      text_ += '\n';
    }
    writeSummary();
    return std::move(text_);
  }

private:
  void writeFindings(std::span<const Finding> findings, uint64_t limit, std::string_view noun, std::string_view others,
                     std::string_view option) {
    const size_t shown = std::min<uint64_t>(limit, findings.size());
    for (const Finding &finding : findings.first(shown))
      writeFinding(finding);
    const size_t left = findings.size() - shown;
    if (left == 0)
      return;
    text_ +=
        fmt::format("{}, which {} shows in full:\n",
                    shown == 0 ? counted(left, noun) : counted(left, fmt::format("more {}", noun), others), option);
    for (const Finding &finding : findings.subspan(shown))
      text_ += fmt::format("  {}\n", heading(finding));
    text_ += '\n';
  }

  void writeFinding(const Finding &finding) {
    text_ += heading(finding) + '\n';
    writeMoment(finding.at, finding.description, true);
    for (const Related &related : finding.related)
      writeMoment(related.moment, phraseOf(related),
                  related.role != Role::HeldLock && related.role != Role::EarlierHeldLock &&
                      related.role != Role::Spawn);
    if (!finding.isCertain())
      text_ += fmt::format("  not certain: {}\n", printable(finding.doubt));
    if (const std::string command = nextCommand(answer_, finding); !command.empty())
      text_ += fmt::format("  next: {}\n", command);
    text_ += '\n';
  }

  /// "2:1400 thread 2: ", without the thread where there is only one.
  std::string when(const Moment &moment) const {
    const Stream *stream = streamOf(trace_, moment);
    if (!stream)
      return {};
    const bool hasThreads = trace_.streams().front().thread != trace_.streams().back().thread;
    return fmt::format("{}{}{}: ", moment.position->toString(),
                       hasThreads ? fmt::format(" thread {}", stream->thread) : "",
                       trace_.processes().size() > 1 ? fmt::format(" of process {}", stream->pid) : "");
  }

  /// The stack starts at the user's own line. The frames of a standard library under it get one line between them.
  void writeMoment(const Moment &moment, const std::string &phrase, bool showsStack) {
    const SourceLocation *lead = leadingFrame(moment);
    text_ += fmt::format("  {}{}", when(moment), printable(phrase));
    if (lead && (!showsStack || lead->function.empty())) {
      text_ += lead->function.empty() ? fmt::format(" at {}:{}\n", printable(lead->file), lead->line)
                                      : fmt::format(", in {}\n", output::describe(*lead));
      return;
    }
    text_ += '\n';
    if (!lead)
      return;
    const auto &frames = moment.stack.frames;
    const auto own = std::ranges::find(frames, lead);
    auto end = frames.end(); // a library's frames that only started the thread say nothing
    while (end - own > 1 && ownFrame(moment) && !ownFrame({.stack = {{end[-1]}}}))
      --end;
    const Site site{.location = lead};
    Access access;
    access.site = &site;
    if (own != frames.begin())
      text_ += fmt::format("      through {}\n", output::describe(*own[-1]));
    text_ += output::stackLines(answer_.names, access, {{own, end}, moment.stack.cut}, "      ");
  }

  void writeSummary() {
    std::vector<std::string> kinds;
    for (size_t index = 0; index < kKindCount; ++index) {
      const auto kind = static_cast<Kind>(index);
      if (const auto count = std::ranges::count(verdict_.errors, kind, &Finding::kind))
        kinds.push_back(fmt::format("{} {}", grouped(count), nameOf(kind)));
    }
    text_ += kinds.empty() ? std::string(verdict_.gaps.empty() ? "No errors" : "No errors in what could be judged")
                           : fmt::format("{}: {}", counted(verdict_.errors.size(), "error"), fmt::join(kinds, ", "));
    if (!verdict_.possible.empty())
      text_ += fmt::format("; {} possible", grouped(verdict_.possible.size()));
    if (verdict_.suppressed != 0)
      text_ += fmt::format("; {} suppressed", grouped(verdict_.suppressed));
    text_ += ".\n";
  }

  const Answer &answer_;
  const Verdict &verdict_;
  const Trace &trace_;
  const TextOptions &options_;
  std::string text_;
};

} // namespace

std::string textOf(const Answer &answer, const TextOptions &options) { return TextWriter(answer, options).write(); }

} // namespace memreel::errors
