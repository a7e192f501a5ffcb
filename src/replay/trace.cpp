#include "replay/cores.h"
#include "replay/cursor_source.h"

#include <algorithm>
#include <charconv>
#include <thread>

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

Cursor Trace::read() const { return Cursor(std::make_unique<Cursor::Source>(contents_, std::nullopt)); }
Cursor Trace::read(Position start) const { return Cursor(std::make_unique<Cursor::Source>(contents_, start)); }

Cursor Trace::read(const Epoch &epoch) const {
  return Cursor(std::make_unique<Cursor::Source>(contents_, contents_->onlyEpoch(epoch)));
}

void Trace::forEachHeapEvent(const std::function<void(const HeapEvent &)> &visit) const {
  for (replay::HeapMerger events(*contents_); events.peek(); events.advance())
    visit(*events.peek());
}

EpochSummary Trace::verify(const Epoch &epoch) const {
  return contents_->startReplay(*contents_->onlyEpoch(epoch).front(), replay::Yield::Counts)->summarize();
}

void Trace::forEachEpoch(const std::function<void(size_t)> &work, unsigned jobs) const {
  const size_t count = epochs().size();
  std::atomic<size_t> next = 0;
  std::exception_ptr failure;
  std::once_flag failed;
  const auto drain = [&] {
    try {
      for (size_t index = next++; index < count; index = next++)
        work(index);
    } catch (...) {
      next = count;
      std::call_once(failed, [&] { failure = std::current_exception(); });
    }
  };
  {
    std::vector<std::jthread> helpers;
    const size_t threads = std::min<size_t>(replay::threadsFor(jobs), count);
    for (size_t i = 1; i < threads; ++i)
      helpers.emplace_back(drain);
    drain();
  }
  if (failure)
    std::rethrow_exception(failure);
}

} // namespace memreel
