#include "replay/step_window.h"

#include "replay/evaluate.h"
#include "replay/recipe_check.h"
#include "replay/register_lookout.h"

#include <algorithm>

namespace memreel::replay {
namespace {

using format::Opcode;

constexpr size_t kMostSteps = 2U << 20;
constexpr size_t kMostWords = 8U << 20;

uint32_t inputWords(const Op &op, uint32_t input) {
  return input >= kFirstArgument ? 1 : op.operands[input] ? wordsRead(op, input) : 0;
}

/// How many words lie before those of an input.
uint32_t wordsBefore(const Op &op, uint32_t input) {
  uint32_t words = input > kFirstArgument ? input - kFirstArgument : 0;
  for (uint32_t i = 0; i < std::min(input, kFirstArgument); ++i)
    words += inputWords(op, i);
  return words;
}

} // namespace

uint32_t inputCount(const Step &step) {
  if (step.kind != StepKind::Run && step.kind != StepKind::Stop)
    return 0;
  return kFirstArgument + (step.op->opcode == Opcode::Call ? step.op->list.count : 0);
}

format::Operand inputOperand(const Op &op, uint32_t input) {
  if (input < kFirstArgument)
    return op.operands[input];
  return op.function->linked(format::Operand::decode(op.function->entries(op.list)[input - kFirstArgument]));
}

class StepWindow::Recorder : public Watcher {
public:
  Recorder(StepWindow &window, const Machine &machine) : window_(window), machine_(machine) {}

  void before(const Op &op, const uint64_t *registers, uint64_t piece) override {
    if (op.opcode != Opcode::Jump && add(op, StepKind::Run, piece))
      keepInputs(registers);
  }

  void after(const Op &op, const uint64_t *registers) override {
    if (op.opcode == Opcode::Call ? add(op, StepKind::Result) : machine_.tick() < window_.to_)
      keep(registers + op.result, wordsWritten(op));
  }

  void enters(const Function &function, const uint64_t *registers, const format::Point *resumed) override {
    if (!resumed) {
      if (add(function.ops.front(), StepKind::Entry))
        keep(registers + 1, function.parameterWords);
    } else if (add(function.ops.front(), StepKind::Resume, resumed - function.recipe->points.data())) {
      for (const uint32_t live : function.entries(resumed->live))
        keep(registers + (live & ~format::kLooseRegister), 1);
    }
  }

  void stopsAt(const Op &op, const uint64_t *registers) override {
    std::vector<Step> &steps = window_.steps_;
    if (!steps.empty() && steps.back().op == &op && steps.back().tick == machine_.tick() &&
        steps.back().kind == StepKind::Run)
      steps.back().kind = StepKind::Stop;
    else if (add(op, StepKind::Stop))
      keepInputs(registers);
  }

  /// `tick` is that of the batch's first record.
  void endBatch(std::span<const Record> batch, uint64_t tick) {
    depth_.endBatch(batch);
    if (machine_.tick() < window_.from_)
      return;
    for (const Record &record : batch) {
      if (record.site == &kNotices.stamp)
        window_.handovers_.push_back(tick);
      tick += !isNotice(record.site);
    }
  }

private:
  bool add(const Op &op, StepKind kind, uint64_t part = 0) {
    if (machine_.tick() >= window_.to_)
      return false;
    if (window_.steps_.size() >= kMostSteps || window_.words_.size() >= kMostWords)
      dropEarlierHalf();
    depth_.catchUp(machine_.batchSoFar());
    window_.steps_.push_back({&op, machine_.tick(), depth_.depth(), static_cast<uint32_t>(window_.words_.size()),
                              static_cast<uint32_t>(part), kind});
    return true;
  }

  void keep(const uint64_t *words, uint32_t count) {
    for (const uint64_t word : std::span(words, count))
      window_.words_.push_back(word);
  }

  void keepInputs(const uint64_t *registers) {
    const Step &step = window_.steps_.back();
    for (uint32_t i = 0; i < inputCount(step); ++i)
      keep(wordsAt(inputOperand(*step.op, i), step.function(), registers), inputWords(*step.op, i));
  }

  void dropEarlierHalf() {
    std::vector<Step> &steps = window_.steps_;
    const auto kept = std::ranges::upper_bound(steps, steps[steps.size() / 2].tick, {}, &Step::tick);
    if (kept == steps.end())
      throw Error("it has millions of operations in one tick");
    const uint32_t dropped = kept->words;
    window_.from_ = kept->tick;
    window_.words_.erase(window_.words_.begin(), window_.words_.begin() + dropped);
    steps.erase(steps.begin(), kept);
    for (Step &step : steps)
      step.words -= dropped;
  }

  StepWindow &window_;
  const Machine &machine_;
  CallDepth depth_;
};

StepWindow::StepWindow(const Trace::Contents &contents, const EpochEntry &epoch, uint64_t from, uint64_t to,
                       RegisterLookout *lookout)
    : epoch_(epoch), from_(from), to_(to) {
  const auto machine = contents.startReplay(epoch);
  program_ = machine->program();
  Recorder recorder(*this, *machine);
  machine->watch(recorder, from);
  if (lookout)
    lookout->beginEpoch(epoch.epoch.firstTick, from);
  RecordBatch batch;
  while (machine->tick() < to && !batch.endsEpoch) {
    batch = machine->run();
    recorder.endBatch(batch.records, batch.firstTick);
    if (lookout)
      lookout->take(batch.records);
  }
  failure_ = batch.endsEpoch ? contents.noteOutcome(*machine) : contents.outcomeOf(epoch).value_or(nullptr);
  uncertainFrom_ = std::min(machine->uncertainFrom(), failure_ ? failure_->doubtFrom : kNever);
}

std::span<const uint64_t> StepWindow::input(const Step &step, uint32_t index) const {
  return std::span(words_).subspan(step.words + wordsBefore(*step.op, index), inputWords(*step.op, index));
}

std::span<const uint64_t> StepWindow::result(const Step &step) const {
  const size_t first = step.words + wordsBefore(*step.op, inputCount(step));
  const size_t end = &step == &steps_.back() ? words_.size() : (&step)[1].words;
  return std::span(words_).subspan(first, end - first);
}

uint64_t StepWindow::aloneSince(uint64_t tick) const {
  const auto later = std::ranges::upper_bound(handovers_, tick);
  return later == handovers_.begin() ? from_ : std::max(from_, later[-1]);
}

} // namespace memreel::replay
