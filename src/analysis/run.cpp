#include "analysis/run.h"

#include "analysis/bulk_reader.h"
#include "analysis/pipeline.h"
#include "analysis/window.h"
#include "names/scene.h"
#include "query/selection.h"
#include "replay/cursor_source.h"

#include <cstring>

namespace memreel::analysis {
namespace {

Placement placementOf(const names::Target &target, uint64_t address) {
  const names::Object *object = target.object;
  if (!object)
    return {};
  Placement placement{object->address, nullptr, 0,
                      target.member ? static_cast<uint32_t>(address - target.recordAddress) : 0};
  const names::Type *type = object->type;
  while (type && type->kind == names::TypeKind::Array)
    type = type->element;
  if (!type || type->kind != names::TypeKind::Struct || type->size == 0)
    return placement;
  uint64_t offset = address - target.recordAddress;
  if (!target.member || target.member->record != type) {
    // What follows the last value belongs to its flexible array, if it has one.
    offset = address - object->address + object->offset;
    const uint64_t count = std::max<uint64_t>(object->count * object->type->size / type->size, 1);
    offset -= std::min(offset / type->size, count - 1) * type->size;
  }
  if (offset <= UINT32_MAX) {
    placement.outer = type;
    placement.outerOffset = offset;
  }
  return placement;
}

/// Reads the trace in order, and fills the pipeline's blocks.
class Feeder {
public:
  Feeder(Run &run, Contexts &contexts, const Needs &needs, Pipeline &pipeline,
         const std::function<void(uint64_t)> &advance)
      : needs_(needs), filters_(run.options().filters), filter_(filters_), contexts_(contexts),
        finder_(contexts, filter_, needs.stacks, run.options().innermost),
        window_(run.trace(), run.options(), needs.history), selection_(run.trace(), window_.range()),
        reader_(selection_.whole()), pipeline_(pipeline), block_(&pipeline.freeBlock()), advance_(advance) {
    if (!needs.objects)
      return;
    scene_.emplace(run.names());
    scene_->onHeapEvent([this](const HeapEvent &event, const names::Object *object) { addHeapChange(event, object); });
    scene_->follow(reader_.cursor());
  }

  RunSummary run() {
    const bool withExtras = needs_.values || needs_.ticks || !filters_.addresses.empty();
    if (needs_.objects)
      withExtras ? feed<true, true>() : feed<true, false>();
    else
      withExtras ? feed<false, true>() : feed<false, false>();
    closeBatch();
    pipeline_.publish();
    return std::move(summary_);
  }

private:
  /// Null at the end.
  const Access *nextInRange() {
    const Access *access = reader_.next();
    while (summary_.failures.size() < reader_.failures().size())
      addFailure(reader_.failures()[summary_.failures.size()]);
    return access;
  }

  /// The same, for a selection that ends only with the trace.
  [[gnu::always_inline]] const Access *nextOfAll(Cursor::Source &source) {
    while (true) {
      try {
        return source.next();
      } catch (const Error &error) {
        addFailure(error.what());
      }
    }
  }

  template <bool WithObjects, bool WithExtras>
  [[gnu::noinline]] void feed() {
    Cursor::Source &source = reader_.cursor().source();
    const bool hasEnd = window_.range().to.has_value();
    while (const Access *access = hasEnd ? nextInRange() : nextOfAll(source)) {
      const size_t size = access->value.size();
      if (size - 1 >= UINT16_MAX || access->address + (size - 1) < access->address) [[unlikely]]
        continue; // no program makes such an access
      if (filled_ >= batchLimit_ || access->position.stream != batch_.start.stream ||
          access->position.tick >= batchEndTick_ || access->uncertain != batch_.uncertain) [[unlikely]]
        openBatch(*access);

      const size_t at = filled_++;
      ContextFinder::Entry &entry = finder_.entryOf(access->site);
      ContextFinder::Key key{access->site,
                             entry.needsPath ? finder_.representativeOf(&source.running()->calls().path()) : nullptr};
      if constexpr (WithObjects) {
        const names::Target target = scene_->resolve(*access);
        key.declaration = target.object ? target.object->declaration : nullptr;
        key.member = target.member;
        block_->placements[at] = placementOf(target, access->address);
      }
      bool counted = batchIsCounted_ & entry.selected;
      if constexpr (WithExtras) {
        counted = counted && (filters_.addresses.empty() || filter_.matches(*access, &reader_.cursor()));
        addExtras(at, *access);
      }
      touches_[at] = {access->address, finder_.contextOf<WithObjects>(entry, key), static_cast<uint16_t>(size),
                      entry.write, counted};
      countedInBatch_ += counted;
      lastTick_ = access->position.tick;
      if (!WithObjects && !WithExtras && !hasEnd)
        feedInBulk(*source.running());
    }
  }

  /// As much as fits the open batch.
  void feedInBulk(replay::StreamReader &stream) {
    const uint64_t ticks = std::min<uint64_t>(batchLimit_ - filled_, batchEndTick_ - stream.position().tick);
    const BulkReader::Taken taken = bulk_.read(stream, touches_ + filled_, ticks);
    if (batchIsCounted_)
      countedInBatch_ += taken.selected;
    else
      for (Touch &touch : std::span(touches_ + filled_, taken.touches))
        touch.counted = false;
    filled_ += taken.touches;
    lastTick_ = stream.position().tick - 1;
  }

  void addExtras(size_t at, const Access &access) {
    if (needs_.ticks)
      block_->ticks[at] = access.position.tick;
    if (!needs_.values)
      return;
    const std::span<const uint8_t> bytes = access.value;
    uint64_t value = 0;
    if (bytes.size() > sizeof value) {
      std::memcpy(&block_->wideValues[wideBytes_], bytes.data(), bytes.size());
      value = std::exchange(wideBytes_, wideBytes_ + bytes.size());
      if (wideBytes_ >= Block::kWideBytes)
        batchLimit_ = 0;
    } else {
      value = replay::numberIn(access);
    }
    block_->values[at] = value;
  }

  void openBatch(const Access &access) {
    closeBatch();
    const Window::Stretch stretch = window_.enter(access.position);
    if (stretch.followsGap)
      block_->steps.emplace_back(Gap());
    if (filled_ == Block::kTouches || wideBytes_ >= Block::kWideBytes || block_->steps.size() >= Block::kSteps)
      nextBlock();
    touches_ = block_->touches.data();
    batchStart_ = filled_;
    batchLimit_ = filled_ + std::min(Block::kTouches - filled_, stretch.accesses);
    batchEndTick_ = stretch.endTick;
    batch_.process = access.process;
    batch_.pid = access.pid;
    batch_.thread = access.thread;
    batch_.start = access.position;
    batch_.inWindow = window_.isOpen();
    batch_.uncertain = access.uncertain;
    batchIsCounted_ = batch_.inWindow && filter_.matchesThread(access.pid, access.thread);
  }

  void closeBatch() {
    batchLimit_ = 0;
    const size_t count = filled_ - batchStart_;
    if (count == 0)
      return;
    batch_.touches = {touches_ + batchStart_, count};
    batch_.placements = needs_.objects ? &block_->placements[batchStart_] : nullptr;
    batch_.values = needs_.values ? &block_->values[batchStart_] : nullptr;
    batch_.ticks = needs_.ticks ? &block_->ticks[batchStart_] : nullptr;
    batch_.wideValues = block_->wideValues.data();
    batch_.contexts = &contexts_;
    batch_.contextCount = contexts_.size();
    batch_.index = summary_.seen;
    block_->steps.emplace_back(batch_);

    batchStart_ = filled_;
    window_.leave(count);
    ticksInBlock_ += lastTick_ + 1 - batch_.start.tick;
    summary_.seen += count;
    summary_.uncertain += batch_.uncertain ? countedInBatch_ : 0;
    summary_.counted += std::exchange(countedInBatch_, 0);
  }

  void nextBlock() {
    pipeline_.publish();
    if (advance_)
      advance_(std::exchange(ticksInBlock_, 0));
    block_ = &pipeline_.freeBlock();
    filled_ = batchStart_ = wideBytes_ = 0;
  }

  void addHeapChange(const HeapEvent &event, const names::Object *object) {
    closeBatch();
    if (!window_.pass(event))
      return;
    if (block_->steps.size() >= Block::kSteps)
      nextBlock();
    block_->steps.emplace_back(
        HeapChange{event, object ? std::optional(*object) : std::nullopt, summary_.seen, window_.isOpen()});
  }

  void addFailure(const std::string &sentence) {
    closeBatch();
    block_->steps.emplace_back(Gap());
    summary_.failures.push_back(sentence);
  }

  const Needs needs_;
  const query::FilterOptions &filters_;
  query::Filter filter_;
  Contexts &contexts_;
  ContextFinder finder_;
  BulkReader bulk_{finder_};
  Window window_;
  std::optional<names::Scene> scene_;
  query::Selection selection_;
  query::Selection::Reader reader_;
  Pipeline &pipeline_;
  Block *block_;
  const std::function<void(uint64_t)> &advance_;
  RunSummary summary_;

  Touch *touches_ = nullptr;
  size_t filled_ = 0;
  size_t wideBytes_ = 0;
  uint64_t ticksInBlock_ = 0;

  Batch batch_;
  size_t batchStart_ = 0;
  size_t batchLimit_ = 0; // zero if no batch is open
  uint64_t batchEndTick_ = 0;
  bool batchIsCounted_ = false;
  uint64_t countedInBatch_ = 0;
  uint64_t lastTick_ = 0;
};

} // namespace

Run::Run(const Trace &trace, RunOptions options) : trace_(trace), options_(std::move(options)) {}
Run::~Run() = default;

const names::Names &Run::names() {
  if (!names_)
    names_ = std::make_unique<names::Names>(trace_, options_.sources);
  return *names_;
}

RunSummary Run::feed(const std::vector<Analysis *> &analyses, const std::function<void(uint64_t)> &advance) {
  Needs needs = options_.needs;
  for (const Analysis *analysis : analyses)
    needs = needs | analysis->needs();
  Pipeline pipeline(analyses, needs, options_.jobs);
  RunSummary summary;
  try {
    summary = Feeder(*this, contexts_, needs, pipeline, advance).run();
  } catch (const Pipeline::Stopped &) {
    pipeline.drain();
  }
  pipeline.drain();
  return summary_ = summary;
}

} // namespace memreel::analysis
