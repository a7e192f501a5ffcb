#include "query/origin/provenance.h"

namespace memreel::query {
namespace {

using format::Opcode;
using replay::Op;

constexpr Bits kWord{0, 64};
constexpr uint64_t kEffortOfHop = 500;

class ProvenanceSearch {
public:
  explicit ProvenanceSearch(BackwardSlicer &slicer) : slicer_(slicer) {}

  Provenance run(const StepRef &use, uint32_t input, uint64_t effortLimit) {
    const Op &op = *use->op;
    const bool isAccess = op.opcode == Opcode::Load || op.opcode == Opcode::Store;
    if (isAccess && op.operands[1]) {
      takeRoot(use, use.word(0) + use.word(1));
      return found_;
    }
    ReverseStepper &stepper = slicer_.stepper();
    for (std::optional<SliceInput> source = OperandBits{use, input, kWord}; source; stepper.addEffort(kEffortOfHop)) {
      if (stepper.effort() >= effortLimit)
        break;
      const auto *operandBits = std::get_if<OperandBits>(&*source);
      source = operandBits ? follow(*operandBits) : follow(std::get<MemoryBits>(*source));
    }
    return found_;
  }

private:
  std::nullopt_t takeRoot(const StepRef &step, uint64_t address) {
    found_.root = address;
    found_.rootStep = step;
    return std::nullopt;
  }

  std::optional<SliceInput> follow(const MemoryBits &stored) {
    SliceNode node = slicer_.explainPlainly(stored);
    if (node.hop.kind != HopKind::Write && node.hop.kind != HopKind::Copy)
      return std::nullopt;
    return std::move(node.inputs.front());
  }

  std::optional<SliceInput> follow(const OperandBits &operandBits) {
    if (operandBits.bits.count != kWord.count)
      return std::nullopt;
    const Link link = linkOf(slicer_.stepper(), operandBits);
    const Op &op = *link.op;
    const bool isOwnStep = link.step.position() != operandBits.use.position() || link.op != operandBits.use->op;
    const bool adds = isOwnStep && link.step->kind == replay::StepKind::Run && op.lanes == 1 && op.bits == 64 &&
                      (op.opcode == Opcode::AddScaled || (op.opcode == Opcode::Add && op.operands[1].isConstant()));
    if (adds && op.operands[0] != format::Operand(format::Operand::Register, 0))
      return OperandBits{link.step, 0, kWord};
    switch (link.kind) {
    case LinkKind::Address:
    case LinkKind::UntracedResult: {
      uint64_t address = 0;
      std::memcpy(&address, operandBits.value().data(), sizeof address);
      return takeRoot(link.step, address);
    }
    case LinkKind::Loaded:
      return slicer_.memoryBitsOf(link);
    case LinkKind::Moved:
    case LinkKind::Passed:
    case LinkKind::Returned:
      return link.inputs.size() == 1 ? std::optional<SliceInput>(link.inputs.front()) : std::nullopt;
    default:
      return std::nullopt;
    }
  }

  BackwardSlicer &slicer_;
  Provenance found_;
};

} // namespace

Provenance findProvenance(BackwardSlicer &slicer, const StepRef &use, uint32_t input, uint64_t effortLimit) {
  return ProvenanceSearch(slicer).run(use, input, effortLimit);
}

} // namespace memreel::query
