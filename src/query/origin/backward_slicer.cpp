// The backward slicer's hops through registers.
#include "query/origin/backward_slicer.h"

#include "format/limits.h"
#include "replay/source_locations.h"

#include <algorithm>

namespace memreel::query {
namespace {

using format::Opcode;
using replay::Op;

constexpr size_t kMostGatheredSteps = 64;
constexpr size_t kMostMoves = 10'000;

std::string_view nameOf(Opcode opcode) {
  // Each name covers the opcodes from its own up to the next entry's.
  static constexpr std::pair<Opcode, std::string_view> kNames[] = {
      {Opcode::Resize, "convert"},
      {Opcode::Abs, "absolute value"},
      {Opcode::ByteSwap, "reverse"},
      {Opcode::PopCount, "count bits"},
      {Opcode::FloatResize, "convert"},
      {Opcode::FloatSqrt, "square root"},
      {Opcode::FloatRound, "round"},
      {Opcode::SignedToFloat, "convert"},
      {Opcode::Add, "add"},
      {Opcode::Subtract, "subtract"},
      {Opcode::Multiply, "multiply"},
      {Opcode::And, "and"},
      {Opcode::Or, "or"},
      {Opcode::Xor, "xor"},
      {Opcode::ShiftLeft, "shift"},
      {Opcode::Divide, "divide"},
      {Opcode::Remainder, "remainder"},
      {Opcode::Min, "minimum"},
      {Opcode::Max, "maximum"},
      {Opcode::AddSaturated, "add"},
      {Opcode::SubtractSaturated, "subtract"},
      {Opcode::AddOverflows, "overflow test"},
      {Opcode::Equal, "compare"},
      {Opcode::AddScaled, "index"},
      {Opcode::FloatAdd, "add"},
      {Opcode::FloatSubtract, "subtract"},
      {Opcode::FloatMultiply, "multiply"},
      {Opcode::FloatDivide, "divide"},
      {Opcode::FloatCompare, "compare"},
      {Opcode::FunnelLeft, "rotate"},
      {Opcode::FloatMultiplyAdd, "multiply-add"},
      {Opcode::Select, "combine"},
      {Opcode::Reduce, "reduce"},
      {Opcode::PackBits, "combine"},
  };
  return std::ranges::upper_bound(kNames, opcode, {}, &std::pair<Opcode, std::string_view>::first)[-1].second;
}

/// Goes past the steps that only move the bits.
Link originalLink(ReverseStepper &stepper, OperandBits &operandBits) {
  Link link = linkOf(stepper, operandBits);
  // A loop may hand a value from register to register for as long as it runs.
  for (size_t moves = 0; moves < kMostMoves && link.kind == LinkKind::Moved && link.inputs.size() == 1; ++moves) {
    operandBits = link.inputs.front();
    link = linkOf(stepper, operandBits);
  }
  return link;
}

bool isSameStep(const StepRef &one, const StepRef &other) {
  return one->op == other->op && one->kind == other->kind && one.position() == other.position();
}

/// Takes the operations of one source line together, and finds what went into them.
class LineGatherer {
public:
  LineGatherer(BackwardSlicer &slicer, SliceNode &node) : slicer_(slicer), node_(node) {}

  void gather(const Link &link, bool isBase) {
    visited_.push_back(link.step);
    const Op &op = *link.op;
    const bool offsets = isBase && op.lanes == 1 && op.bits == 64 &&
                         (op.opcode == Opcode::AddScaled || (op.opcode == Opcode::Add && op.operands[1].isConstant()));
    for (OperandBits input : link.inputs) {
      const bool givesBase = offsets && input.input == 0;
      const Link earlier = originalLink(slicer_.stepper(), input);
      if (!belongs(earlier))
        addLeaf(input, earlier, givesBase);
      else if (std::ranges::none_of(visited_, [&](const StepRef &step) { return isSameStep(step, earlier.step); }) ||
               earlier.step->op->lanes != 1 || earlier.bits.count < earlier.op->bits)
        gather(earlier, givesBase);
    }
    const std::string_view name = link.kind == LinkKind::Moved ? "combine" : nameOf(op.opcode);
    if (std::ranges::find(node_.hop.operations, name) == node_.hop.operations.end())
      node_.hop.operations.push_back(name);
  }

  /// Constants count only where nothing else went in.
  void finish() {
    if (std::ranges::any_of(leaves_, [](const Leaf &leaf) { return !leaf.isFixed; }))
      std::erase_if(leaves_, [](const Leaf &leaf) { return leaf.isFixed; });
    for (const Leaf &leaf : leaves_) {
      if (leaf.isBase)
        node_.base = node_.inputs.size();
      node_.inputs.emplace_back(leaf.operandBits);
    }
  }

private:
  struct Leaf {
    OperandBits operandBits;
    StepRef step;
    Bits bits;
    bool isFixed;
    bool isBase;
  };

  bool belongs(const Link &link) const {
    if ((link.kind != LinkKind::Computed && link.kind != LinkKind::Moved) || visited_.size() >= kMostGatheredSteps)
      return false;
    const auto isLaterRound = [&](const StepRef &step) { return step->op == link.op && !isSameStep(step, link.step); };
    const SourceLocation &there = slicer_.locate(*link.op);
    const SourceLocation &here = *node_.hop.location;
    return (there.line == 0 || (there.line == here.line && there.file == here.file)) &&
           std::ranges::none_of(visited_, isLaterRound);
  }

  void addLeaf(const OperandBits &operandBits, const Link &link, bool isBase) {
    const bool isFixed = link.kind == LinkKind::Constant || link.kind == LinkKind::Address;
    const auto isSame = [&](const Leaf &leaf) {
      return isSameStep(leaf.step, link.step) && leaf.bits.first == link.bits.first &&
             leaf.bits.count == link.bits.count;
    };
    if (std::ranges::none_of(leaves_, isSame))
      leaves_.push_back({operandBits, link.step, link.bits, isFixed, isBase});
  }

  BackwardSlicer &slicer_;
  SliceNode &node_;
  std::vector<StepRef> visited_;
  std::vector<Leaf> leaves_;
};

HopKind hopKindOf(LinkKind kind) {
  switch (kind) {
  case LinkKind::Constant:
    return HopKind::Constant;
  case LinkKind::Address:
    return HopKind::Address;
  case LinkKind::Moved:
  case LinkKind::Computed:
    return HopKind::Computation;
  case LinkKind::Loaded:
    return HopKind::Read;
  case LinkKind::Passed:
    return HopKind::Argument;
  case LinkKind::Returned:
    return HopKind::Return;
  case LinkKind::UntracedArgument:
    return HopKind::UntracedArgument;
  case LinkKind::UntracedResult:
    return HopKind::UntracedResult;
  case LinkKind::Thrown:
    return HopKind::Exception;
  case LinkKind::Unexplained:
    return HopKind::Unexplained;
  default:
    return HopKind::Lost;
  }
}

} // namespace

StepAccess accessOf(const StepRef &step) {
  const Op &op = *step->op;
  if (step->kind != replay::StepKind::Run && step->kind != replay::StepKind::Stop)
    return {};
  if (op.opcode == Opcode::Load || op.opcode == Opcode::Store) {
    const bool isActive = !op.operands[2] || step.word(2) != 0;
    return {step.word(0) + op.offset, isActive ? op.size : 0, op.opcode == Opcode::Store};
  }
  if (!format::isRange(op.opcode) || step.word(2) == 0)
    return {};
  const uint64_t pieces = (step.word(2) - 1) / format::kRangePieceBytes + 1;
  const bool reads = (op.opcode == Opcode::Copy && step->part < pieces) || op.opcode == Opcode::Read;
  const uint64_t start = step->part % pieces * format::kRangePieceBytes;
  return {step.word(reads && op.opcode == Opcode::Copy ? 1 : 0) + start,
          std::min<uint64_t>(step.word(2) - start, format::kRangePieceBytes), !reads};
}

const SourceLocation &BackwardSlicer::locate(const Op &op) const { return replay::locate(trace().contents(), op); }

SliceNode BackwardSlicer::explain(const SliceInput &source) {
  const auto *operandBits = std::get_if<OperandBits>(&source);
  return operandBits ? explainOperand(*operandBits) : explainMemory(std::get<MemoryBits>(source));
}

SliceNode BackwardSlicer::nodeAt(HopKind kind, const StepRef &step, const Op &op) {
  SliceNode node{{kind, step.position(), &locate(op)}, step};
  if (op.site && op.site->callee) {
    node.hop.callee = op.site->callee->name;
    node.hop.isAllocated = op.site->callee->allocatorRoles & format::kAllocatesBlock;
  }
  node.hop.uncertain = op.site && step->tick >= step.window->uncertainFrom();
  return node;
}

MemoryBits BackwardSlicer::memoryBitsOf(const Link &load) {
  const Bits whole{8 * load.bits.firstByte(), 8 * load.bits.byteCount()};
  return {stepper_.processOf(load.step),
          accessOf(load.step).address + load.bits.firstByte(),
          {load.bits.first % 8, load.bits.count},
          load.step.position(),
          load.step,
          extractBits(load.step.result(), whole)};
}

SliceNode BackwardSlicer::explainOperand(OperandBits operandBits) {
  const Link link = originalLink(stepper_, operandBits);
  SliceNode node = nodeAt(hopKindOf(link.kind), link.step, *link.op);
  node.hop.value = operandBits.value();
  node.hop.bitCount = operandBits.bits.count;
  if (link.kind == LinkKind::Moved && link.inputs.size() == 1) {
    node.hop.kind = HopKind::Move;
    node.inputs.emplace_back(link.inputs.front());
  } else if (link.kind == LinkKind::Computed || link.kind == LinkKind::Moved) {
    LineGatherer gatherer(*this, node);
    gatherer.gather(link, true);
    gatherer.finish();
  } else if (link.kind == LinkKind::Loaded) {
    const MemoryBits stored = memoryBitsOf(link);
    node.hop.value = extractBits(stored.seen, stored.bits);
    node.hop.bitCount = stored.bits.count;
    node.hop.place = placeOf(stored);
    node.inputs.emplace_back(stored);
  } else {
    node.inputs.assign(link.inputs.begin(), link.inputs.end());
  }
  if (link.step->kind == replay::StepKind::Entry)
    node.hop.location = &replay::locate(trace().contents(), link.step->function());
  if (link.kind == LinkKind::Unexplained)
    node.hop.operations.push_back(link.op->site->operationWithoutRule());
  return node;
}

names::Place placeOf(const MemoryBits &stored) {
  names::Place place;
  place.process = stored.process;
  place.address = stored.address;
  place.size = stored.bits.byteCount();
  if (stored.bits.first != 0 || stored.bits.count % 8 != 0) {
    place.bitOffset = stored.bits.first;
    place.bitSize = stored.bits.count;
  }
  return place;
}

} // namespace memreel::query
