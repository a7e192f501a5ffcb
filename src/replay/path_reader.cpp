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

StreamBatches::StreamBatches(const Trace::Contents &contents, uint32_t stream, uint64_t from, Watcher *watcher)
    : contents_(contents), epochsLeft_(contents.epochsOf(stream)), from_(from), watcher_(watcher) {
  while (!epochsLeft_.empty() && epochsLeft_.front()->epoch.endTick < from)
    epochsLeft_ = epochsLeft_.subspan(1);
}

std::optional<std::span<const Record>> StreamBatches::next() {
  if (epochEnded_) {
    if (epochsLeft_.empty())
      return std::nullopt;
    machine_.reset();
    machine_ = contents_.startReplay(*epochsLeft_.front());
    program_ = machine_->program();
    epochsLeft_ = epochsLeft_.subspan(1);
    if (watcher_)
      machine_->watch(*watcher_, from_);
  }
  firstTick_ = machine_->tick();
  const std::span<const Record> batch = machine_->nextBatch();
  epochEnded_ = batch.empty();
  return batch;
}

const Site *TickReader::next() {
  while (true) {
    while (left_.empty()) {
      const auto batch = batches_.next();
      if (!batch) {
        tick_ = nextTick_;
        return nullptr;
      }
      left_ = *batch;
      nextTick_ = batches_.firstTick();
      uncertainFrom_ = batches_.machine().uncertainFrom();
    }
    const Site *site = left_.front().site;
    left_ = left_.subspan(1);
    if (!isNotice(site) && nextTick_ < uncertainFrom_) {
      tick_ = nextTick_++;
      return site;
    }
  }
}

bool PathReader::refill() {
  steps_.clear();
  taken_ = 0;
  while (steps_.empty()) {
    const auto batch = batches_.next();
    if (!batch)
      return false;
    depth_.endBatch(*batch);
    if (batch->empty())
      depth_ = {};
    while (!steps_.empty() && steps_.back().tick >= batches_.machine().uncertainFrom())
      steps_.pop_back();
  }
  return true;
}

void PathReader::before(const Op &op, const uint64_t *registers, uint64_t piece) {
  if (op.opcode < Opcode::Load || piece != 0)
    return;
  const auto operand = [&](unsigned index) { return *wordsAt(op.operands[index], *op.function, registers); };
  depth_.catchUp(batches_.machine().batchSoFar());
  PathStep &step = steps_.emplace_back();
  step.op = &op;
  step.tick = batches_.machine().tick();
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
