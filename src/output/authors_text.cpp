#include "output/authors.h"
#include "output/places.h"
#include "output/text.h"

#include <fmt/core.h>

namespace memreel::output {
namespace {

using query::Authorship;
using query::Span;
using query::Touch;
using query::Witness;

constexpr std::string_view kIndent = "    ";
constexpr size_t kMaxUnwritten = 4;

class Writer {
public:
  Writer(const names::Names &names, const query::Location &location, const query::Authors &authors)
      : names_(names), place_(location.place), authors_(authors) {}

  std::string text() {
    addHeading();
    // What untraced code did since is the answer, so it comes first.
    for (const query::UntracedChange &change : authors_.changes)
      addChange(change);
    addMore(authors_.moreChanges, "more change");
    for (const Authorship &part : authors_.writes)
      addWrite(part);
    addMore(authors_.moreWrites, "earlier write");
    addUnwritten();
    if (authors_.writesToOtherBits != 0)
      text_ += fmt::format("\n{} to these bytes since then left these bits as they were.\n",
                           counted(authors_.writesToOtherBits, "write"));
    return text_;
  }

private:
  bool isWhole(const Span &part) const {
    return part.size == place_.size || partName(place_, part) == placeName(place_);
  }

  std::string valueIn(const Touch &touch, const Span &part) const {
    const Span shared = part.within(touch.address, touch.bytes.size());
    return partValue(place_, shared, {touch.address, touch.value()});
  }

  std::string who(const Touch &touch) const {
    const bool isInherited = touch.stream->process != place_.process;
    return fmt::format("{} thread {}{}", touch.position().toString(), touch.stream->thread,
                       isInherited ? fmt::format(" of pid {}, before the fork,", touch.stream->pid) : "");
  }

  void addWitness(const Witness &witness, const Span &part, std::string_view indent) {
    const Touch &touch = *witness.touch;
    text_ += fmt::format("{}{} {} {}\n", indent, who(touch), touch.isWrite() ? "wrote" : "read", valueIn(touch, part));
    text_ += stackLines(names_, touch.access(), witness.stack, std::string(indent) += kIndent);
  }

  void addHeading() {
    const query::Recollection &contents = authors_.contents;
    const SeenBytes memory{authors_.span.address, contents.bytes, &contents.seen};
    const bool isOpen =
        std::ranges::any_of(authors_.writes, [](const Authorship &part) { return !part.rivals.empty(); });
    text_ = placeHeading(place_);
    if (authors_.span.size == place_.size && memory.countSeen(authors_.span) != 0 && !isOpen)
      text_ += " = " + valueText(place_, memory);
    if (authors_.narrowedTo && authors_.writesToOtherBits == 0)
      text_ += " at " + authors_.narrowedTo->toString();
    text_ += '\n' + releaseLine(place_);
  }

  void addChange(const query::UntracedChange &change) {
    text_ += fmt::format("\nUntraced code changed {} between {} and {}:\n",
                         isWhole(change.span) ? "it" : partName(place_, change.span),
                         change.after.touch->position().toString(), change.seenBy.touch->position().toString());
    addWitness(change.after, change.span, kIndent);
    addWitness(change.seenBy, change.span, kIndent);
    if (!change.rivals.empty())
      text_ += "Or else, if the threads did not synchronise, a racing write came last:\n";
    for (const Witness &rival : change.rivals)
      addWitness(rival, change.span, kIndent);
  }

  void addWrite(const Authorship &part) {
    const Touch &write = *part.write.touch;
    text_ += '\n';
    if (!part.rivals.empty()) {
      text_ += fmt::format("Writes to {} raced, and any of these {} may have come last:\n",
                           isWhole(part.span) ? "it" : partName(place_, part.span), part.rivals.size() + 1);
      addWitness(part.write, part.span, kIndent);
      for (const Witness &rival : part.rivals)
        addWitness(rival, part.span, kIndent);
      return;
    }
    if (!authors_.changes.empty() && &part == &authors_.writes.front())
      text_ += "The last traced write:\n";
    const SeenBytes before{part.span.address, part.before, &part.sawBefore};
    text_ += fmt::format("{} wrote {}", who(write), valueIn(write, part.span));
    text_ += isWhole(part.span) ? "" : " to " + partName(place_, part.span);
    text_ += before.countSeen(part.span) == 0 ? "" : " over " + partValue(place_, part.span, before);
    text_ += '\n' + stackLines(names_, write.access(), part.write.stack, kIndent);
    addRemarks(part);
  }

  void addRemarks(const Authorship &part) {
    const Touch &write = *part.write.touch;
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
    if (part.loser.touch) {
      text_ += fmt::format("  It raced with another write, but the read at {} saw this one's value. The other:\n",
                           part.decidedBy.touch->position().toString());
      addWitness(part.loser, part.span, kIndent);
    }
  }

  void addMore(size_t count, std::string_view what) {
    if (count != 0)
      text_ += fmt::format("\n... and {}; --top N or --top all shows them\n", counted(count, what));
  }

  void addUnwritten() {
    const std::vector<Span> &unwritten = authors_.unwritten;
    if (authors_.writes.empty() && authors_.moreWrites == 0) {
      const bool wasRead = std::ranges::find(authors_.contents.seen, true) != authors_.contents.seen.end();
      text_ += authors_.contents.pieces.empty() ? "\nNo such write to it is in the trace.\n"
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
  const query::Authors &authors_;
  std::string text_;
};

} // namespace

std::string authorsText(const names::Names &names, const query::Location &location, const query::Authors &authors) {
  return Writer(names, location, authors).text();
}

} // namespace memreel::output
