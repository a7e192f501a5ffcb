#include "query/crash/crash.h"

#include "replay/control_flow.h"
#include "replay/whereabouts.h"

#include <algorithm>
#include <csignal>

namespace memreel::query {
namespace {

using format::Opcode;
using replay::Op;
using replay::StepKind;

constexpr Bits kWord{0, 64};
constexpr uint64_t kVectorBytes = 128;        // the C library rounds addresses down to this, and reads ahead as far
constexpr uint64_t kNearArgumentBytes = 4096; // a field of what an argument points at
constexpr uint64_t kNearFrameBytes = 256U << 10;
constexpr size_t kDeepStack = 1000;

bool isCanonical(uint64_t address) {
  return (static_cast<int64_t>(address << 16) >> 16) == static_cast<int64_t>(address);
}

class CrashExaminer {
public:
  CrashExaminer(BackwardSlicer &slicer, const names::Names &names, const Stream &stream, TrailOptions options)
      : slicer_(slicer), names_(names), stream_(stream), options_(std::move(options)), misuses_(slicer, names),
        crash_{&stream, {stream.id, 0}}, isMemoryFault_(stream.signal == SIGSEGV || stream.signal == SIGBUS) {}

  Crash run() {
    const std::optional<StepRef> last = slicer_.stepper().lastOf(stream_.id);
    if (!last)
      return crash_;
    if (!examineDivision(*last) && !examineAccess(*last) && !examineCall(*last))
      examineRest(*last);
    if (!crash_.trail && !options_.choices.empty())
      throw Error("this crash has no trail to follow; leave out --follow");
    if (misuses_.found().empty() &&
        (crash_.kind == FaultKind::Return || crash_.kind == FaultKind::Untraced || crash_.kind == FaultKind::Unknown))
      misuses_.inspectLastRanges(*last);
    crash_.misuses = misuses_.found();
    return std::move(crash_);
  }

private:
  void settle(FaultKind kind, const StepRef &step) {
    crash_.kind = kind;
    crash_.position = step.position();
    crash_.location = &slicer_.locate(*step->op);
    const replay::Calls calls = replay::callsBefore(names_.trace().contents(), crash_.position, crash_.location);
    crash_.stack = calls.stack;
    frame_ = calls.frame;
  }

  void follow(SliceNode first) { crash_.trail = followTrail(slicer_, misuses_, names_, std::move(first), options_); }
  void followPointer(const StepRef &step, uint32_t input) {
    options_.isBadPointer = true;
    follow(slicer_.explain(OperandBits{step, input, kWord}));
  }

  /// The kernel gives no address for one that the processor cannot even form.
  bool faultsIn(uint64_t address, uint64_t size, uint64_t slack = 0) const {
    return stream_.faultAddress ? *stream_.faultAddress - address + slack < size + 2 * slack : !isCanonical(address);
  }

  /// The fault lies just below the innermost frame, or the stack is deep and nothing else explains it.
  bool overflowsStack() const {
    return stream_.signal == SIGSEGV && stream_.faultAddress && frame_ != 0 &&
           frame_ + kNearArgumentBytes - *stream_.faultAddress < kNearFrameBytes &&
           (crash_.stack.frames.size() > kDeepStack || *stream_.faultAddress < frame_);
  }

  /// The replay goes on past it with a result of zero, to the end of the straight-line code.
  bool examineDivision(const StepRef &last) {
    if (stream_.signal != SIGFPE)
      return false;
    for (StepRef step{last.window, 0}; step.index <= last.index; ++step.index) {
      const Op &op = *step->op;
      if (step->kind != StepKind::Run || op.opcode < Opcode::Divide || op.opcode > Opcode::RemainderSigned ||
          op.lanes != 1 || op.bits > 64)
        continue;
      const uint64_t sign = uint64_t{1} << (op.bits - 1);
      const bool isSigned = op.opcode == Opcode::DivideSigned || op.opcode == Opcode::RemainderSigned;
      if (step.word(1) != 0 && !(isSigned && step.word(0) == sign && step.word(1) == 2 * sign - 1))
        continue;
      settle(FaultKind::Division, step);
      follow(slicer_.explain(OperandBits{step, 1, {0, op.bits}}));
      return true;
    }
    return false;
  }

  bool examineAccess(const StepRef &last) {
    const Op &op = *last->op;
    if (!isMemoryFault_ || last->kind != StepKind::Stop)
      return false;
    uint32_t input = 0;
    StepAccess accessed = accessOf(last);
    if (format::isRange(op.opcode)) {
      input = op.opcode == Opcode::Copy && !faultsIn(last.word(0), last.word(2)) ? 1 : 0;
      accessed = {last.word(input), last.word(2), input == 0};
    }
    if (accessed.size == 0 || !faultsIn(accessed.address, accessed.size))
      return false;
    settle(accessed.isWrite ? FaultKind::Write : FaultKind::Read, last);
    crash_.place = names_.describe(stream_.process, accessed.address, accessed.size, crash_.position);
    if (op.operands[0] == format::Operand(format::Operand::Register, 0) || overflowsStack()) {
      crash_.kind = FaultKind::StackOverflow;
      return true;
    }
    misuses_.inspect(last, input,
                     format::isRange(op.opcode) && stream_.faultAddress
                         ? names_.describe(stream_.process, *stream_.faultAddress, 1, crash_.position)
                         : *crash_.place);
    followPointer(last, input);
    return true;
  }

  bool examineCall(const StepRef &call) {
    if (!call->runs(Opcode::Call))
      return false;
    const Op &op = *call->op;
    settle(FaultKind::Untraced, call);
    if (isMemoryFault_ && op.operands[0] && (stream_.faultInstruction == call.word(0) || !isCanonical(call.word(0)))) {
      crash_.kind = FaultKind::Call;
      misuses_.inspect(call, 0, names_.describe(stream_.process, call.word(0), 1, crash_.position));
      followPointer(call, 0);
    } else if (overflowsStack()) {
      crash_.kind = FaultKind::StackOverflow;
    } else if ((op.flags & format::kDirect) || stream_.ending == Ending::Fault) {
      crash_.kind =
          crash_.stack.frames.size() > kDeepStack && isMemoryFault_ ? FaultKind::StackOverflow : FaultKind::Unknown;
    } else if (isMemoryFault_ || stream_.signal == SIGABRT) {
      examineArguments(call);
    }
    return true;
  }

  /// What untraced code did with them is not known, so only one that stands out is followed without being asked.
  void examineArguments(const StepRef &call) {
    const Op &op = *call->op;
    const bool listsOnlyPointers = replay::callsLibrary(op);
    std::vector<uint32_t> pointers;
    std::vector<uint32_t> suspects;
    for (uint32_t input = replay::kFirstArgument; input < replay::inputCount(*call); ++input) {
      const uint64_t value = call.word(input);
      const names::Place place = names_.describe(stream_.process, value, 1, crash_.position);
      const size_t known = misuses_.found().size();
      if (place.object)
        misuses_.inspect(call, input, place);
      if (misuses_.found().size() > known || (isMemoryFault_ && faultsIn(value, kNearArgumentBytes, kVectorBytes)))
        suspects.push_back(input);
      if (!replay::inputOperand(op, input).isConstant() && (listsOnlyPointers || place.object))
        pointers.push_back(input);
    }
    if (suspects.size() == 1) {
      crash_.argument = listsOnlyPointers ? argumentNumber(op, suspects.front()) : std::optional<uint32_t>();
      return followPointer(call, suspects.front());
    }
    SliceNode choice{{HopKind::Call, crash_.position, crash_.location}};
    for (const uint32_t input : suspects.empty() ? pointers : suspects)
      choice.inputs.emplace_back(OperandBits{call, input, kWord});
    if (!choice.inputs.empty())
      follow(std::move(choice));
  }

  static uint32_t argumentNumber(const Op &call, uint32_t input) {
    auto positions = static_cast<uint32_t>(call.immediate);
    for (uint32_t earlier = replay::kFirstArgument; earlier < input; ++earlier)
      positions &= positions - 1;
    return std::countr_zero(positions) + 1;
  }

  void examineRest(const StepRef &last) {
    // The replay takes a return that the program never completed, and runs on up to the caller's next tick.
    StepRef step = last;
    while (step.index > 0 && step->tick == last.window->epoch().epoch.endTick)
      --step.index;
    const bool wentAstray = !stream_.faultAddress || *stream_.faultAddress == stream_.faultInstruction;
    if (isMemoryFault_ && wentAstray && step->runs(Opcode::Return))
      return settle(FaultKind::Return, step);
    if (last->runs(Opcode::Return)) {
      // A callback has returned to untraced code.
      crash_.position = {stream_.id, last->tick + 1};
      crash_.stack = replay::callsBefore(names_.trace().contents(), crash_.position, nullptr).stack;
      crash_.location = crash_.stack.frames.empty() ? nullptr : crash_.stack.frames.front();
      crash_.kind = FaultKind::Untraced;
      return;
    }
    settle(FaultKind::Unknown, last);
    if (overflowsStack() || (isMemoryFault_ && crash_.stack.frames.size() > kDeepStack))
      crash_.kind = FaultKind::StackOverflow;
  }

  BackwardSlicer &slicer_;
  const names::Names &names_;
  const Stream &stream_;
  TrailOptions options_;
  MisuseFinder misuses_;
  Crash crash_;
  bool isMemoryFault_;
  uint64_t frame_ = 0;
};

} // namespace

/// A handler of a fault often aborts, and then the fault matters more than the abort.
std::vector<const Stream *> crashedStreams(const Trace &trace) {
  std::vector<const Stream *> streams;
  for (const Stream &stream : trace.streams())
    if (stream.signal != 0)
      streams.push_back(&stream);
  std::ranges::sort(streams, std::greater<>(),
                    [](const Stream *stream) { return std::pair(stream->signal != SIGABRT, stream->id); });
  return streams;
}

Crash explainCrash(BackwardSlicer &slicer, const names::Names &names, const Stream &stream, TrailOptions options) {
  return CrashExaminer(slicer, names, stream, std::move(options)).run();
}

} // namespace memreel::query
