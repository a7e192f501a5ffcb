#include "output/other_process.h"
#include "output/places.h"
#include "output/text.h"
#include "output/untraced_calls.h"
#include "output/who.h"

#include <fmt/core.h>

namespace memreel::output {
namespace {

using query::AccessWithStack;
using query::LastWrite;
using query::SavedAccess;
using query::Span;

constexpr std::string_view kIndent = "    ";
constexpr size_t kMaxUnwritten = 4;

class Writer {
public:
  Writer(const names::Names &names, const query::Location &location, const query::LastWriters &writers)
      : names_(names), place_(location.place), writers_(writers) {}

  std::string text() {
    addHeading();
    // What untraced code did since is the answer, so it comes first.
    for (const query::UntracedChange &change : writers_.changes)
      addChange(change);
    addMore(writers_.moreChanges, "more change");
    for (const LastWrite &part : writers_.writes)
      addWrite(part);
    addMore(writers_.moreWrites, "earlier write");
    addUnwritten();
    addCalls();
    if (writers_.writesToOtherBits != 0)
      text_ += fmt::format("\n{} to these bytes since then left these bits as they were.\n",
                           counted(writers_.writesToOtherBits, "write"));
    return text_;
  }

private:
  bool isWhole(const Span &part) const {
    return part.size == place_.size || partName(place_, part) == placeName(place_);
  }

  std::string valueIn(const SavedAccess &access, const Span &part) const {
    const Span shared = part.within(access.address, access.bytes.size());
    return partValue(place_, shared, {access.address, access.value()});
  }

  std::string who(const SavedAccess &access) const {
    const bool isOwn = access.stream->process == place_.process;
    return fmt::format("{} thread {}{}", access.position().toString(), access.stream->thread,
                       isOwn ? ""
                             : fmt::format(" of pid {}, {},", access.stream->pid,
                                           writers_.isShared ? "which shares the memory" : "before the fork"));
  }

  void addAccess(const AccessWithStack &shown, const Span &part, std::string_view indent) {
    const SavedAccess &access = *shown.access;
    text_ +=
        fmt::format("{}{} {} {}\n", indent, who(access), access.isWrite() ? "wrote" : "read", valueIn(access, part));
    text_ += stackLines(names_, access.asAccess(), shown.stack, std::string(indent) += kIndent);
  }

  void addHeading() {
    const query::MemoryState &contents = writers_.contents;
    const SeenBytes memory{writers_.span.address, contents.bytes, &contents.seen};
    const bool isOpen =
        std::ranges::any_of(writers_.writes, [](const LastWrite &part) { return !part.racingWrites.empty(); });
    text_ = placeHeading(place_);
    if (writers_.span.size == place_.size && memory.countSeen(writers_.span) != 0 && !isOpen)
      text_ += " = " + valueText(place_, memory);
    if (writers_.narrowedTo && writers_.writesToOtherBits == 0)
      text_ += " at " + writers_.narrowedTo->toString();
    text_ += '\n' + releaseLine(place_);
  }

  void addChange(const query::UntracedChange &change) {
    text_ += fmt::format("\nUntraced code changed {} between {} and {}:\n",
                         isWhole(change.span) ? "it" : partName(place_, change.span),
                         change.after.access->position().toString(), change.seenBy.access->position().toString());
    addAccess(change.after, change.span, kIndent);
    addAccess(change.seenBy, change.span, kIndent);
    for (const query::UntracedCall &call : change.calls)
      text_ += fmt::format("In between, {} was given a pointer to it.\n", printable(call.describe()));
    if (!change.racingWrites.empty())
      text_ += "Or else, if the threads did not synchronise, a racing write came last:\n";
    for (const AccessWithStack &racing : change.racingWrites)
      addAccess(racing, change.span, kIndent);
  }

  void addWrite(const LastWrite &part) {
    const SavedAccess &write = *part.write.access;
    text_ += '\n';
    if (!part.racingWrites.empty()) {
      text_ += fmt::format("Writes to {} raced, and any of these {} may have come last:\n",
                           isWhole(part.span) ? "it" : partName(place_, part.span), part.racingWrites.size() + 1);
      addAccess(part.write, part.span, kIndent);
      for (const AccessWithStack &racing : part.racingWrites)
        addAccess(racing, part.span, kIndent);
      return;
    }
    if (!writers_.changes.empty() && &part == &writers_.writes.front())
      text_ += "The last traced write:\n";
    const SeenBytes before{part.span.address, part.before, &part.sawBefore};
    text_ += fmt::format("{} wrote {}", who(write), valueIn(write, part.span));
    text_ += isWhole(part.span) ? "" : " to " + partName(place_, part.span);
    text_ += before.countSeen(part.span) == 0 ? "" : " over " + partValue(place_, part.span, before);
    text_ += '\n' + stackLines(names_, write.asAccess(), part.write.stack, kIndent);
    addRemarks(part);
  }

  void addRemarks(const LastWrite &part) {
    const SavedAccess &write = *part.write.access;
    if (part.target.size != 0)
      text_ += fmt::format("  That write covers {} from {}: {}\n", counted(write.bytes.size(), "byte"),
                           part.target.name.empty() ? fmt::format("{:#x}", write.address) : placeName(part.target),
                           valueText(part.target, write.value()));
    if (write.uncertain)
      text_ += "  Its thread was stopped near there, so it may not have happened.\n";
    if (part.precedesObject)
      text_ +=
          fmt::format("  That was before this {} at {}: nothing traced has written {} since.\n",
                      place_.object->declaration->kind == names::ObjectKind::Stack ? "variable's function was called"
                                                                                   : "block was allocated",
                      place_.object->born->toString(), isWhole(part.span) ? "it" : "these bytes");
    if (part.followsRelease)
      text_ += "  That was after the block's release.\n";
    if (part.racedEarlier.access) {
      text_ += "  It raced with an earlier write: the two threads did not synchronise in between.\n";
      addAccess(part.racedEarlier, part.span, kIndent);
    }
    if (part.loser.access) {
      text_ += fmt::format("  It raced with another write, but the read at {} saw this one's value. The other:\n",
                           part.decidedBy.access->position().toString());
      addAccess(part.loser, part.span, kIndent);
    }
  }

  void addCalls() {
    std::vector<std::string> doubts;
    for (const query::UntracedCall &call : writers_.calls)
      if (!call.bytes.empty())
        doubts.push_back(doubtText(place_, call));
    text_ += doubtLines(doubts);
    if (doubts.empty() && !writers_.calls.empty())
      text_ +=
          fmt::format("\nThe last untraced call to be given a pointer to it was {}. A later access shows the value.\n",
                      printable(writers_.calls.front().describe()));
  }

  void addMore(size_t count, std::string_view what) {
    if (count != 0)
      text_ += fmt::format("\n... and {}; --top N or --top all shows them\n", counted(count, what));
  }

  void addUnwritten() {
    const std::vector<Span> &unwritten = writers_.unwritten;
    if (writers_.writes.empty() && writers_.moreWrites == 0) {
      const bool wasRead = std::ranges::find(writers_.contents.seen, true) != writers_.contents.seen.end();
      text_ += writers_.contents.runs.empty() ? "\nNo such write to it is in the trace.\n"
               : wasRead
                   ? "\nNo write to it is in the trace: it started with its value, or got it from untraced code.\n"
                   : "\nNo access to it is in the trace.\n";
      return;
    }
    for (size_t i = 0; i < std::min(unwritten.size(), kMaxUnwritten); ++i)
      text_ += (i == 0 ? "\nNo traced write to " : ", ") + partName(place_, unwritten[i]);
    if (unwritten.size() > kMaxUnwritten)
      text_ += " or " + counted(unwritten.size() - kMaxUnwritten, "other part");
    text_ += unwritten.empty() ? "" : ".\n";
  }

  const names::Names &names_;
  const names::Place &place_;
  const query::LastWriters &writers_;
  std::string text_;
};

} // namespace

std::string whoText(const names::Names &names, const query::Question &question, const query::LastWriters &writers) {
  return Writer(names, question.location, writers).text() + otherProcessText(names.trace(), question);
}

} // namespace memreel::output
