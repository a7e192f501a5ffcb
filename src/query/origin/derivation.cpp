#include "query/origin/derivation.h"

#include <set>

namespace memreel::query {
namespace {

using format::Opcode;
using replay::Op;

constexpr Bits kWord{0, 64};
constexpr uint64_t kEffortOfHop = 500;

class Deriver {
public:
  explicit Deriver(Backtracker &backtracker) : backtracker_(backtracker) {}

  Derivation run(const Moment &use, uint32_t input, uint64_t effortLimit) {
    const Op &op = *use->op;
    const bool isAccess = op.opcode == Opcode::Load || op.opcode == Opcode::Store;
    offset_ = isAccess ? op.offset : 0;
    if (isAccess && op.operands[1]) {
      takeRoot(use, use.word(0) + use.word(1));
      return found_;
    }
    Rewinder &rewinder = backtracker_.rewinder();
    for (std::optional<Source> source = Strand{use, input, kWord}; source; rewinder.addEffort(kEffortOfHop)) {
      found_.gaveUp = rewinder.effort() >= effortLimit;
      if (found_.gaveUp)
        break;
      const auto *strand = std::get_if<Strand>(&*source);
      source = strand ? follow(*strand) : follow(std::get<Cell>(*source));
    }
    return found_;
  }

private:
  std::nullopt_t takeRoot(const Moment &step, uint64_t address) {
    found_.root = address;
    found_.rootStep = step;
    return std::nullopt;
  }

  std::optional<Source> follow(const Cell &cell) {
    Stage stage = backtracker_.explainPlainly(cell);
    if (stage.hop.kind != HopKind::Write && stage.hop.kind != HopKind::Copy)
      return std::nullopt;
    return std::move(stage.inputs.front());
  }

  std::optional<Source> follow(const Strand &strand) {
    if (strand.bits.count != kWord.count)
      return std::nullopt;
    const Link link = linkOf(backtracker_.rewinder(), strand);
    const Op &op = *link.op;
    const bool isOwnStep = link.step.position() != strand.use.position() || link.op != strand.use->op;
    const bool adds = isOwnStep && link.step->kind == replay::StepKind::Run && op.lanes == 1 && op.bits == 64 &&
                      (op.opcode == Opcode::AddScaled || (op.opcode == Opcode::Add && op.operands[1].isConstant()));
    if (adds && op.operands[0] != format::Operand(format::Operand::Register, 0)) {
      noteOffset(link.step);
      return Strand{link.step, 0, kWord};
    }
    switch (link.kind) {
    case LinkKind::Address:
    case LinkKind::UntracedResult: {
      uint64_t address = 0;
      std::memcpy(&address, strand.value().data(), sizeof address);
      return takeRoot(link.step, address);
    }
    case LinkKind::Loaded:
      return backtracker_.cellOf(link);
    case LinkKind::Moved:
    case LinkKind::Passed:
    case LinkKind::Returned:
      return link.inputs.size() == 1 ? std::optional<Source>(link.inputs.front()) : std::nullopt;
    default:
      return std::nullopt;
    }
  }

  void noteOffset(const Moment &step) {
    const Op &op = *step->op;
    if (found_.stride != 0)
      return;
    if (op.opcode == Opcode::AddScaled && !found_.start) {
      found_.start = step.word(0) + offset_;
      found_.stride = std::abs(int64_t{op.immediate});
    } else if (op.opcode == Opcode::Add && !added_.insert(&op).second) {
      found_.start = step.word(0) + offset_;
    }
  }

  Backtracker &backtracker_;
  Derivation found_;
  int64_t offset_ = 0;
  std::set<const Op *> added_;
};

} // namespace

Derivation derive(Backtracker &backtracker, const Moment &use, uint32_t input, uint64_t effortLimit) {
  return Deriver(backtracker).run(use, input, effortLimit);
}

} // namespace memreel::query
