#include "scan/cursor.h"

namespace memreel {
namespace {

/// That of the stream's first access at or after the position, or else of the stream's end.
scan::Instant firstAccessFrom(const Trace &trace, Position start) {
  const scan::Walker::Epochs epochs = scan::fromEpochAt(trace, start);
  if (epochs.empty())
    return {0, start.stream, start.tick};
  if (trace.streams().size() == 1)
    return {epochs.front()->stamp, start.stream, start.tick};
  scan::Replayer replayer(trace);
  replayer.markDoubtsLate();
  scan::Walker walker(replayer, epochs);
  walker.skipTo(start.tick);
  for (scan::Event event; (event = walker.advance()) != scan::Event::End;)
    if (event == scan::Event::Tick && walker.takeTick().kind <= SiteKind::Write)
      break;
  return {walker.stamp(), start.stream, start.tick};
}

} // namespace

scan::Reader &Cursor::Source::begin() {
  scan::ScanOptions options{.range = scan::Range(), .countsInstructions = countsInstructions};
  if (start_)
    options.range->from = firstAccessFrom(trace_, *start_);
  if (epoch_)
    options.range->from = scan::startOf(trace_.contents().index().epochs[*epoch_]);
  const scan::Scan &scan = scan_.emplace(trace_, std::move(options));
  // NOLINTNEXTLINE(modernize-make-unique): a Reader cannot be moved, so it has to be made in place
  reader_.reset(new scan::Reader(epoch_ ? scan.read({scan.range(), {*epoch_}, true}) : scan.read()));
  reader_->stopsAtFailures_ = true;
  reader_->onCall_ = onCall;
  if (onBegin)
    onBegin(*reader_);
  return *reader_;
}

void Cursor::Source::throwNewFailure() {
  if (failuresThrown_ < reader_->failures().size())
    throw Error(reader_->failures()[failuresThrown_++]->sentence);
}

Cursor::Cursor(std::unique_ptr<Source> source) : source_(std::move(source)) {}
Cursor::Cursor(Cursor &&) noexcept = default;
Cursor &Cursor::operator=(Cursor &&) noexcept = default;
Cursor::~Cursor() = default;

const Access *Cursor::next() { return source_->next(); }
CallStack Cursor::callStack() const { return source_->walker() ? source_->walker()->callStack() : CallStack(); }

const CallPath &Cursor::callPath() const {
  return source_->walker() ? source_->walker()->calls().path() : replay::CallPaths::root();
}

void Cursor::countInstructions() { source_->countsInstructions = true; }
void Cursor::onCall(CallVisitor visit) { source_->onCall = std::move(visit); }

} // namespace memreel
