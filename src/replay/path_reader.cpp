#include "replay/path_reader.h"

#include "replay/control_flow.h"
#include "replay/evaluate.h"

#include <algorithm>

namespace memreel::replay {
namespace {

using format::Opcode;

uint32_t targetOfSwitch(const Op &op, uint64_t value) {
  const auto cases = std::span(op.function->cases).subspan(op.list.first, op.list.count);
  const auto found = std::ranges::lower_bound(cases, value, {}, &SwitchCase::value);
  return found != cases.end() && found->value == value ? found->target : indexOf(op) + 1;
}

} // namespace

PathReader::PathReader(const Trace::Contents &contents, uint32_t stream, uint64_t from)
    : contents_(contents), epochsLeft_(contents.epochsOf(stream)), from_(from) {
  while (!epochsLeft_.empty() && epochsLeft_.front()->epoch.endTick < from)
    epochsLeft_ = epochsLeft_.subspan(1);
}

bool PathReader::refill() {
  steps_.clear();
  taken_ = 0;
  while (steps_.empty()) {
    if (!machine_ && (epochsLeft_.empty() || failure_))
      return false;
    if (!machine_) {
      machine_ = contents_.startReplay(*epochsLeft_.front());
      machine_->watch(*this, from_);
      epochsLeft_ = epochsLeft_.subspan(1);
      depth_ = {};
    }
    const RecordBatch batch = machine_->run();
    depth_.endBatch(batch.records);
    while (!steps_.empty() && steps_.back().tick >= batch.uncertainFrom)
      steps_.pop_back();
    if (batch.endsEpoch)
      failure_ = contents_.noteOutcome(*std::exchange(machine_, nullptr));
  }
  return true;
}

void PathReader::after(const Op &op, const uint64_t *registers) {
  if (&op == lastOp_ && op.opcode == Opcode::Call && op.size != 0)
    untracedResult_ = registers[op.result];
}

void PathReader::before(const Op &op, const uint64_t *registers, uint64_t piece) {
  if (op.opcode < Opcode::Load || piece != 0)
    return;
  const auto operand = [&](unsigned index) { return *wordsAt(op.operands[index], *op.function, registers); };
  depth_.catchUp(machine_->batchSoFar());
  PathStep &step = steps_.emplace_back();
  step.op = lastOp_ = &op;
  step.untracedResult = std::exchange(untracedResult_, 0);
  step.tick = machine_->tick();
  step.depth = depth_.depth();
  if (op.opcode == Opcode::Load || op.opcode == Opcode::Store) {
    step.address = operand(0) + op.offset;
    step.extent = !op.operands[2] || operand(2) != 0 ? op.size : 0;
  } else if (format::isRange(op.opcode)) {
    step.address = operand(0);
    step.source = op.opcode == Opcode::Copy ? operand(1) : 0;
    step.extent = operand(2);
  } else if (op.opcode == Opcode::Branch) {
    step.extent = operand(0) != 0 ? op.target : indexOf(op) + 1;
  } else if (op.opcode == Opcode::Switch) {
    step.extent = targetOfSwitch(op, operand(0));
  }
}

} // namespace memreel::replay
