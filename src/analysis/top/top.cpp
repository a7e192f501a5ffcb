#include "analysis/top/top.h"

#include "format/limits.h"

namespace memreel::analysis {

Step TopCounts::pattern() const {
  const uint64_t most = std::max({constant, strided, irregular});
  return most == 0           ? Step::Unknown
         : most == irregular ? Step::Irregular
         : most == strided   ? Step::Strided
                             : Step::Constant;
}

TopCounts &TopCounts::operator+=(const TopCounts &other) {
  reads += other.reads;
  writes += other.writes;
  readBytes += other.readBytes;
  writtenBytes += other.writtenBytes;
  constant += other.constant;
  strided += other.strided;
  irregular += other.irregular;
  strides += other.strides;
  return *this;
}

/// Counts the epochs that one worker is given. Every walk starts afresh with each epoch, so epochs need no order, and
/// the workers' counts are simply added up.
class Top::Counter final : public Observer {
public:
  void see(const Batch &batch) override {
    if (!batch.inWindow || batch.touches.empty())
      return;
    extend(batch);
    walks_.switchTo(batch.stream);
    if (std::exchange(epochOfStream_[batch.stream], batch.epoch) != batch.epoch)
      walks_.forgetRunning();
    Tally *const tallies = tallies_.data();
    for (const Touch &touch : batch.touches)
      count(tallies[touch.context], touch);
  }

  void finish() override { walks_.forgetRunning(); }

  void addTo(std::vector<TopCounts> &byContext) const {
    byContext.resize(std::max(byContext.size(), tallies_.size()));
    for (uint32_t context = 0; context < tallies_.size(); ++context) {
      const Tally &tally = tallies_[context];
      TopCounts counts{.constant = tally.constant,
                       .strided = tally.strides.total(),
                       .irregular = tally.irregular,
                       .strides = tally.strides};
      const bool writes = (*contexts_)[context].site->kind == SiteKind::Write;
      (writes ? counts.writes : counts.reads) = counts.constant + counts.strided + counts.irregular + tally.unknown;
      (writes ? counts.writtenBytes : counts.readBytes) = tally.bytes;
      byContext[context] += counts;
    }
  }

private:
  /// Of one context. Each access adds to just one of the four patterns.
  struct alignas(64) Tally {
    Walk *expression = nullptr;
    Walk *instruction = nullptr;
    uint64_t bytes = 0;
    uint64_t constant = 0;
    uint64_t irregular = 0;
    uint64_t unknown = 0;
    Strides strides;
  };

  void extend(const Batch &batch) {
    if (tallies_.size() == batch.contextCount)
      return;
    contexts_ = batch.contexts;
    walkers_.extend(*contexts_, batch.contextCount);
    walks_.resize(walkers_.size());
    while (tallies_.size() < batch.contextCount) {
      const Walkers::Pair walker = walkers_.of(tallies_.size());
      tallies_.push_back(
          {.expression = &walks_[walker.expression], .instruction = &walks_[walker.instruction], .strides = {}});
    }
  }

  [[gnu::always_inline]] void count(Tally &tally, const Touch touch) {
    Walk &expression = *tally.expression;
    Walk &instruction = *tally.instruction;
    if (instruction.isNew()) [[unlikely]]
      resume(touch.context);
    const Step ofInstruction = instruction.moveTo(touch.address);
    const Step ofExpression = expression.moveTo(touch.address);
    if (!touch.counted) [[unlikely]]
      return;
    tally.bytes += touch.size;
    // The expression has the stride of the source. The instruction helps where a macro gives several one position.
    if (touch.size == format::kRangePieceBytes) [[unlikely]] // a piece of a long copy or fill, which goes byte by byte
      tally.strides.add(1);
    else if (ofExpression == Step::Strided)
      tally.strides.add(expression.stride());
    else if (ofInstruction == Step::Strided)
      tally.strides.add(instruction.stride());
    else if (ofExpression == Step::Constant || ofInstruction == Step::Constant)
      ++tally.constant;
    else
      ++(ofExpression == Step::Irregular ? tally.irregular : tally.unknown);
  }

  [[gnu::noinline]] void resume(uint32_t context) {
    const Walkers::Pair walker = walkers_.of(context);
    walks_.resume(walker.instruction);
    if (walks_[walker.expression].isNew())
      walks_.resume(walker.expression);
  }

  const Contexts *contexts_ = nullptr;
  Walkers walkers_;
  WalkerStates<Walk> walks_;
  std::map<uint32_t, uint32_t> epochOfStream_;
  std::vector<Tally> tallies_;
};

Top::Top() { counters_.push_back(std::make_unique<Counter>()); }
Top::~Top() = default;

void Top::see(const Batch &batch) { counters_.front()->see(batch); }

Observer *Top::addWorker(Merges &) { return counters_.emplace_back(std::make_unique<Counter>()).get(); }

void Top::finish() {
  for (const std::unique_ptr<Counter> &counter : std::exchange(counters_, {}))
    counter->addTo(byContext_);
}

TopResult Top::result(const Grouping &grouping, TopOrder order) const {
  TopResult result{.by = grouping.by(), .total = {}, .rows = grouping.rank(byContext_, [&](const TopCounts &counts) {
                     const std::array weights = {counts.accesses(), counts.reads, counts.writes, counts.bytes()};
                     return std::pair(weights[static_cast<size_t>(order)], counts.accesses());
                   })};
  for (const Row<TopCounts> &row : result.rows)
    result.total += row.counts;
  return result;
}

} // namespace memreel::analysis
