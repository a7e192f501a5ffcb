// Hops through registers.
#include "query/origin/backtracker.h"

#include "format/limits.h"
#include "replay/whereabouts.h"

#include <algorithm>

namespace memreel::query {
namespace {

using format::Opcode;
using replay::Op;

constexpr size_t kMostGatheredSteps = 64;
constexpr size_t kMostMoves = 10'000;

std::string_view nameOf(Opcode opcode) {
  // Each holds up to the next.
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
Link originalLink(Rewinder &rewinder, Strand &strand) {
  Link link = linkOf(rewinder, strand);
  // A loop may hand a value from register to register for as long as it runs.
  for (size_t moves = 0; moves < kMostMoves && link.kind == LinkKind::Moved && link.inputs.size() == 1; ++moves) {
    strand = link.inputs.front();
    link = linkOf(rewinder, strand);
  }
  return link;
}

bool isSameStep(const Moment &one, const Moment &other) {
  return one->op == other->op && one->kind == other->kind && one.position() == other.position();
}

/// Takes the operations of one source line together, and finds what went into them.
class Gatherer {
public:
  Gatherer(Backtracker &backtracker, Stage &stage) : backtracker_(backtracker), stage_(stage) {}

  void gather(const Link &link, bool isBase) {
    visited_.push_back(link.step);
    const Op &op = *link.op;
    const bool offsets = isBase && op.lanes == 1 && op.bits == 64 &&
                         (op.opcode == Opcode::AddScaled || (op.opcode == Opcode::Add && op.operands[1].isConstant()));
    for (Strand input : link.inputs) {
      const bool givesBase = offsets && input.input == 0;
      const Link earlier = originalLink(backtracker_.rewinder(), input);
      if (!belongs(earlier))
        addLeaf(input, earlier, givesBase);
      else if (std::ranges::none_of(visited_, [&](const Moment &step) { return isSameStep(step, earlier.step); }) ||
               earlier.step->op->lanes != 1 || earlier.bits.count < earlier.op->bits)
        gather(earlier, givesBase);
    }
    const std::string_view name = link.kind == LinkKind::Moved ? "combine" : nameOf(op.opcode);
    if (std::ranges::find(stage_.hop.operations, name) == stage_.hop.operations.end())
      stage_.hop.operations.push_back(name);
  }

  /// Constants count only where nothing else went in.
  void finish() {
    if (std::ranges::any_of(leaves_, [](const Leaf &leaf) { return !leaf.isFixed; }))
      std::erase_if(leaves_, [](const Leaf &leaf) { return leaf.isFixed; });
    for (const Leaf &leaf : leaves_) {
      if (leaf.isBase)
        stage_.base = stage_.inputs.size();
      stage_.inputs.emplace_back(leaf.strand);
    }
  }

private:
  struct Leaf {
    Strand strand;
    Moment step;
    Bits bits;
    bool isFixed;
    bool isBase;
  };

  bool belongs(const Link &link) const {
    if ((link.kind != LinkKind::Computed && link.kind != LinkKind::Moved) || visited_.size() >= kMostGatheredSteps)
      return false;
    const auto isLaterRound = [&](const Moment &step) { return step->op == link.op && !isSameStep(step, link.step); };
    const SourceLocation &there = backtracker_.locate(*link.op);
    const SourceLocation &here = *stage_.hop.location;
    return (there.line == 0 || (there.line == here.line && there.file == here.file)) &&
           std::ranges::none_of(visited_, isLaterRound);
  }

  void addLeaf(const Strand &strand, const Link &link, bool isBase) {
    const bool isFixed = link.kind == LinkKind::Constant || link.kind == LinkKind::Address;
    const auto isSame = [&](const Leaf &leaf) {
      return isSameStep(leaf.step, link.step) && leaf.bits.first == link.bits.first &&
             leaf.bits.count == link.bits.count;
    };
    if (std::ranges::none_of(leaves_, isSame))
      leaves_.push_back({strand, link.step, link.bits, isFixed, isBase});
  }

  Backtracker &backtracker_;
  Stage &stage_;
  std::vector<Moment> visited_;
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

Extent extentOf(const Moment &step) {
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
  const bool reads = op.opcode == Opcode::Copy && step->part < pieces;
  const uint64_t start = step->part % pieces * format::kRangePieceBytes;
  return {step.word(reads ? 1 : 0) + start, std::min<uint64_t>(step.word(2) - start, format::kRangePieceBytes), !reads};
}

const SourceLocation &Backtracker::locate(const Op &op) const { return replay::locate(trace().contents(), op); }

Stage Backtracker::explain(const Source &source) {
  const auto *strand = std::get_if<Strand>(&source);
  return strand ? explainStrand(*strand) : explainCell(std::get<Cell>(source));
}

Stage Backtracker::stageAt(HopKind kind, const Moment &step, const Op &op) {
  Stage stage{{kind, step.position(), &locate(op)}, step};
  stage.hop.uncertain = op.site && step->tick >= step.window->uncertainFrom();
  return stage;
}

Cell Backtracker::cellOf(const Link &load) {
  const Bits whole{8 * load.bits.firstByte(), 8 * load.bits.byteCount()};
  return {rewinder_.processOf(load.step),
          extentOf(load.step).address + load.bits.firstByte(),
          {load.bits.first % 8, load.bits.count},
          load.step.position(),
          load.step,
          extractBits(load.step.result(), whole)};
}

Stage Backtracker::explainStrand(Strand strand) {
  const Link link = originalLink(rewinder_, strand);
  Stage stage = stageAt(hopKindOf(link.kind), link.step, *link.op);
  stage.hop.value = strand.value();
  stage.hop.bitCount = strand.bits.count;
  if (link.kind == LinkKind::Moved && link.inputs.size() == 1) {
    stage.hop.kind = HopKind::Move;
    stage.inputs.emplace_back(link.inputs.front());
  } else if (link.kind == LinkKind::Computed || link.kind == LinkKind::Moved) {
    Gatherer gatherer(*this, stage);
    gatherer.gather(link, true);
    gatherer.finish();
  } else if (link.kind == LinkKind::Loaded) {
    const Cell cell = cellOf(link);
    stage.hop.value = extractBits(cell.seen, cell.bits);
    stage.hop.bitCount = cell.bits.count;
    stage.hop.place = placeOf(cell);
    stage.inputs.emplace_back(cell);
  } else {
    stage.inputs.assign(link.inputs.begin(), link.inputs.end());
  }
  if (link.step->kind == replay::StepKind::Entry)
    stage.hop.location = &replay::locate(trace().contents(), link.step->function());
  if (link.kind == LinkKind::Unexplained) {
    constexpr std::string_view kPrefix = "no rule for ";
    const std::string_view why = link.op->site->logsFor;
    stage.hop.operations.push_back(why.substr(why.starts_with(kPrefix) ? kPrefix.size() : 0));
  }
  return stage;
}

names::Place placeOf(const Cell &cell) {
  names::Place place;
  place.process = cell.process;
  place.address = cell.address;
  place.size = cell.bits.byteCount();
  if (cell.bits.first != 0 || cell.bits.count % 8 != 0) {
    place.bitOffset = cell.bits.first;
    place.bitSize = cell.bits.count;
  }
  return place;
}

} // namespace memreel::query
