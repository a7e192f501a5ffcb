#include "scan/cursor.h"
#include "scan/heap_notes.h"

#include <algorithm>
#include <charconv>

namespace memreel {

std::string Position::toString() const { return std::to_string(stream) + ":" + std::to_string(tick); }

std::optional<Position> Position::parse(std::string_view text) {
  Position position;
  const char *end = std::to_address(text.end());
  const auto [colon, streamError] = std::from_chars(std::to_address(text.begin()), end, position.stream);
  if (streamError != std::errc() || colon == end || *colon != ':')
    return std::nullopt;
  const auto [rest, tickError] = std::from_chars(colon + 1, end, position.tick);
  return tickError == std::errc() && rest == end ? std::optional(position) : std::nullopt;
}

Trace::Trace(const std::string &path) : contents_(std::make_shared<Contents>(path)) {}

const Recording &Trace::recording() const { return contents_->index().recording; }
const std::vector<std::string> &Trace::gaps() const { return contents_->index().gaps; }
const std::vector<Process> &Trace::processes() const { return contents_->index().processes; }
const std::vector<Stream> &Trace::streams() const { return contents_->streams(); }
const std::vector<Epoch> &Trace::epochs() const { return contents_->epochs(); }
const std::vector<Mark> &Trace::marks() const { return contents_->index().marks; }
std::vector<UntracedCode> Trace::untracedCode() const { return contents_->catalog().untracedCode(); }

Cursor Trace::read() const { return Cursor(std::make_unique<Cursor::Source>(*this, std::nullopt, std::nullopt)); }

Cursor Trace::read(Position start) const {
  contents_->stream(start.stream); // throws if there is none
  return Cursor(std::make_unique<Cursor::Source>(*this, start, std::nullopt));
}

Cursor Trace::read(const Epoch &epoch) const {
  const size_t index = contents_->indexOf(*contents_->onlyEpoch(epoch).front());
  return Cursor(std::make_unique<Cursor::Source>(*this, std::nullopt, index));
}

void Trace::forEachHeapEvent(const std::function<void(const HeapEvent &)> &visit) const {
  const scan::HeapNoteFile file(*contents_);
  for (scan::HeapNoteMerger notes(file); notes.note() && !file.hasFailed(); notes.advance())
    visit(notes.change().event);
  if (file.hasFailed())
    throw Error(file.failures().front());
}

EpochSummary Trace::verify(const Epoch &epoch) const {
  const scan::Verdict verdict = scan::verify(*this, contents_->indexOf(*contents_->onlyEpoch(epoch).front()));
  if (verdict.failure)
    throw Error(verdict.failure->sentence);
  return verdict.summary;
}

void Trace::forEachEpoch(const std::function<void(size_t)> &work, unsigned jobs) const {
  support::parallelFor(epochs().size(), jobs, work);
}

} // namespace memreel
