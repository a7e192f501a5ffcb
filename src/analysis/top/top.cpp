#include "analysis/top/top.h"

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

void Top::see(const Batch &batch) {
  byContext_.resize(batch.contextCount);
  walkers_.extend(*batch.contexts, batch.contextCount);
  std::vector<Walk> &walks = walkers_.statesOf(walks_, batch.thread);
  for (const Touch &touch : batch.touches) {
    const Walkers::Pair walker = walkers_.of(touch.context);
    Walk &expression = walks[walker.expression];
    Walk &instruction = walks[walker.instruction];
    const Step ofExpression = expression.moveTo(touch.address, batch.thread);
    const Step ofInstruction = instruction.moveTo(touch.address, batch.thread);
    if (!touch.counted)
      continue;
    TopCounts &counts = byContext_[touch.context];
    ++(touch.write ? counts.writes : counts.reads);
    (touch.write ? counts.writtenBytes : counts.readBytes) += touch.size;
    // The expression has the stride of the source. The instruction helps where a macro gives several one position.
    if (ofExpression == Step::Strided || ofInstruction == Step::Strided) {
      ++counts.strided;
      counts.strides.add((ofExpression == Step::Strided ? expression : instruction).stride());
    } else if (ofExpression == Step::Constant || ofInstruction == Step::Constant) {
      ++counts.constant;
    } else {
      counts.irregular += ofExpression == Step::Irregular;
    }
  }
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
