#include "query/crash/crash.h"

#include "query/crash/deciding_branch.h"
#include "replay/control_flow.h"
#include "scan/stacks.h"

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
constexpr uint64_t kBelowStackPointer = 4096; // a push, the red zone or a probe
constexpr uint64_t kLowestStack = 1U << 24;
constexpr size_t kMostStrayWritesShown = 5;

/// What a call says about the crash, if it is one that ends the program on purpose.
CrashCause causeOfCall(const Op &call) {
  static constexpr std::pair<std::string_view, CrashCause> kPartsOfNames[] = {
      {"assert", CrashCause::Assertion}, {"throw", CrashCause::Exception}, {"_Unwind_", CrashCause::Exception}};
  const std::string_view name = replay::calleeName(*call.site);
  if (!replay::neverReturns(call))
    return name == "raise" ? CrashCause::Abort : CrashCause::Unknown;
  for (const auto &[part, cause] : kPartsOfNames)
    if (name.find(part) != std::string_view::npos)
      return cause;
  return CrashCause::Abort;
}

uint8_t allocatorRolesOf(const Op &call) { return call.site->callee ? call.site->callee->allocatorRoles : 0; }

bool isCanonical(uint64_t address) {
  return (static_cast<int64_t>(address << 16) >> 16) == static_cast<int64_t>(address);
}

bool startsBlock(const names::Place &place) {
  return place.object && place.object->declaration->kind >= names::ObjectKind::Heap &&
         place.object->address == place.address;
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
    if (!hasChecked_ && crash_.kind != FaultKind::StackOverflow)
      check();
    crash_.unchecked = misuses_.unchecked();
    crash_.doubts = slicer_.failures();
    return std::move(crash_);
  }

private:
  scan::Calls stackAt(Position position, const SourceLocation *innermost) const {
    return scan::callsBefore(names_.trace(), position, innermost);
  }

  void settle(FaultKind kind, const StepRef &step) {
    crash_.kind = kind;
    crash_.position = step.position();
    crash_.location = &slicer_.locate(*step->op);
    const scan::Calls calls = stackAt(crash_.position, crash_.location);
    crash_.stack = calls.stack;
    frame_ = calls.frame;
    frames_ = calls.frames;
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

  /// The fault lies by the stack pointer. If the trace lacks that, then just below the innermost frame, or in no object
  /// while the stack is deep.
  bool overflowsStack() const {
    if (stream_.signal != SIGSEGV || stream_.faultAddress.value_or(0) < kLowestStack)
      return false;
    const uint64_t fault = stream_.faultAddress.value_or(0);
    // A large frame may take the stack pointer far past the end of the stack before anything in it is touched.
    if (const uint64_t pointer = names_.trace().contents().index().streams.at(stream_.id).end->stop.stackPointer)
      return pointer - fault <= kBelowStackPointer ||
             (fault - pointer < kNearFrameBytes && (fault - pointer < kNearArgumentBytes || fault <= frame_));
    const bool isDeep = crash_.stack.frames.size() > kDeepStack;
    if (frame_ != 0 && frame_ + kNearArgumentBytes - fault < kNearFrameBytes && (isDeep || fault < frame_))
      return true;
    return isDeep && !crash_.place && !names_.describe(stream_.process, fault, 1, crash_.position).object;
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
      accessed = {last.word(input), last.word(2), input == 0 && op.opcode != Opcode::Read};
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
    crash_.callee = replay::calleeName(*op.site);
    if (isMemoryFault_ && op.operands[0] && (stream_.faultInstruction == call.word(0) || !isCanonical(call.word(0)))) {
      crash_.kind = FaultKind::Call;
      followPointer(call, 0);
    } else if (overflowsStack()) {
      crash_.kind = FaultKind::StackOverflow;
    } else if ((stream_.signal == SIGILL || stream_.signal == SIGTRAP) &&
               (replay::neverReturns(op) || crash_.callee.ends_with("trap"))) {
      crash_.kind = FaultKind::Trap;
      followDecision(call);
    } else if ((op.flags & format::kDirect) || stream_.ending == Ending::Fault) {
      crash_.kind =
          crash_.stack.frames.size() > kDeepStack && isMemoryFault_ ? FaultKind::StackOverflow : FaultKind::Unknown;
    } else if (stream_.signal == SIGABRT && causeOfCall(op) != CrashCause::Unknown) {
      crash_.cause = causeOfCall(op);
      followDecision(call);
    } else if (isMemoryFault_ || stream_.signal == SIGABRT) {
      examineArguments(call);
    }
    return true;
  }

  void followDecision(const StepRef &call) {
    const Decision decision = findDecision(slicer_, call, crash_.cause == CrashCause::Assertion);
    if (decision.thrower) {
      const SourceLocation *location = &slicer_.locate(*(*decision.thrower)->op);
      crash_.thrown = {decision.thrower->position(), location, stackAt(decision.thrower->position(), location).stack};
      crash_.cause = CrashCause::Exception;
    }
    if (!decision.branches.empty())
      follow(sliceOfDecision(slicer_, decision));
  }

  /// Nothing on the way to the crash explains it, or the allocator handed out the bad pointer.
  bool mayComeFromCorruption() const {
    const Hop *origin = crash_.trail ? &crash_.trail->entries.back().hop : nullptr;
    if (origin && origin->kind != HopKind::Call)
      return origin->kind == HopKind::UntracedResult && origin->isAllocated && !origin->pointee &&
             std::ranges::any_of(origin->value, std::identity());
    return crash_.kind == FaultKind::Return || crash_.kind == FaultKind::Unknown ||
           (crash_.kind == FaultKind::Untraced && crash_.cause == CrashCause::Unknown);
  }

  /// An overflow of a variable only counts while the variable's frame is there to be broken.
  bool mayHaveCaused(const Misuse &misuse) const {
    const names::Place &object = misuse.own;
    if (!misuse.isOnStack)
      return crash_.kind != FaultKind::Return;
    if (misuse.kind != MisuseKind::Overrun || misuse.position.stream != stream_.id)
      return false;
    const std::vector<replay::Frame> then = stackAt(misuse.position, nullptr).frames;
    const auto own = std::ranges::min_element(then, {}, [&](const replay::Frame &frame) {
      return std::min(frame.address - object.address, object.address - frame.address);
    });
    return own != then.end() && std::ranges::any_of(frames_, [&](const replay::Frame &frame) {
             return frame.address == own->address && frame.function == own->function &&
                    (frame.isListed || frame.enteredTick <= misuse.position.tick);
           });
  }

  void check() {
    hasChecked_ = true;
    crash_.misuses = misuses_.check(crash_.position);
    if (!crash_.misuses.empty() || !mayComeFromCorruption())
      return;
    crash_.misuses =
        misuses_.badWrites([this](const Misuse &misuse) { return mayHaveCaused(misuse); }, kMostStrayWritesShown);
    if (crash_.misuses.empty())
      return;
    crash_.cause = crash_.misuses.front().isOnStack ? CrashCause::SmashedStack : CrashCause::BrokenHeap;
    if (crash_.trail && crash_.trail->entries.front().hop.kind == HopKind::Call && options_.choices.empty())
      crash_.trail.reset();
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
      misuses_.inspect(call, input, place);
      if (input == replay::kFirstArgument && (allocatorRolesOf(op) & format::kReleasesBlock) && value != 0 &&
          !startsBlock(place)) {
        crash_.cause = CrashCause::InvalidFree;
        crash_.place = place;
        crash_.argument = 1;
        return followPointer(call, input);
      }
      if ((place.object && place.object->released) ||
          (isMemoryFault_ && faultsIn(value, kNearArgumentBytes, kVectorBytes)))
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
    // The stack protector's check comes after the tick of the return has been counted.
    if (stream_.signal == SIGABRT && step->runs(Opcode::Return)) {
      settle(FaultKind::Untraced, step);
      check();
      if (crash_.cause == CrashCause::SmashedStack)
        return;
    }
    if (last->runs(Opcode::Return)) {
      // A callback has returned to untraced code.
      crash_.position = {stream_.id, last->tick + 1};
      crash_.stack = stackAt(crash_.position, nullptr).stack;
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
  bool hasChecked_ = false;
  std::vector<replay::Frame> frames_; // of the stack at the crash
  uint64_t frame_ = 0;                // the address of the innermost
};

} // namespace

/// A handler of a fault often aborts, and then the fault matters more than the abort.
CrashedStreams crashedStreams(const Trace &trace, CrashChoice choice) {
  std::vector<const Stream *> streams;
  for (const Stream &stream : trace.streams())
    if (stream.signal != 0)
      streams.push_back(&stream);
  std::ranges::sort(streams, std::greater<>(),
                    [](const Stream *stream) { return std::pair(stream->signal != SIGABRT, stream->id); });
  const auto chosen = std::ranges::find_if(streams, [&](const Stream *stream) {
    const auto allows = [](uint32_t wanted, uint32_t value) { return wanted == 0 || wanted == value; };
    return allows(choice.thread, stream->thread) && allows(choice.pid, stream->pid) &&
           allows(choice.stream, stream->id);
  });
  const Stream *found = chosen == streams.end() ? nullptr : *chosen;
  std::erase(streams, found);
  return {found, std::move(streams)};
}

Crash explainCrash(BackwardSlicer &slicer, const names::Names &names, const Stream &stream, TrailOptions options) {
  return CrashExaminer(slicer, names, stream, std::move(options)).run();
}

} // namespace memreel::query
