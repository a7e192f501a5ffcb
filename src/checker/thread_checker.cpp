#include "checker/thread_checker.h"

#include "checker/shortcuts.h"

#include <ranges>

namespace memreel::checker {
namespace {

using format::HintKind;
using format::Opcode;
using format::Operand;
using replay::Op;

/// A frame this far from the last may be on another stack.
constexpr uint64_t kNearFrameBytes = 16U << 10;
constexpr uint64_t kLargestAllocation = 1ULL << 40;

} // namespace

ThreadChecker::ThreadChecker(CheckedRun &run, CheckedProcess &process, const Stream &stream)
    : run_(run), process_(process), stream_(stream),
      threadPointer_(process.names().trace().contents().index().streams.at(stream.id).definition.threadPointer),
      stack_(process), noteLoss_([this](Tag tag) { process_.noteLoss(tag, position()); }) {}

Position ThreadChecker::position() const { return {stream_.id, machine_->tick()}; }

Culprit ThreadChecker::culpritAt(Position at, const SourceLocation *location) {
  Culprit found{at, location, &stack_.path()};
  if (machine_ && at.tick >= machine_->uncertainFrom() && stream_.ending != Ending::Fault)
    found.doubt = "The thread was stopped near here, so this may not have happened.";
  return found;
}

Culprit ThreadChecker::culprit(const Op &op) {
  Culprit found = culpritAt(position(), op.site ? op.site->location : &stack_.top().code->locationOf(op));
  found.callee = op.site ? replay::calleeName(*op.site) : "";
  if (&op == call_.op)
    found.position.tick = call_.tick;
  return found;
}

void ThreadChecker::beginsEpoch(const replay::Machine &machine) {
  machine_ = &machine;
  stamp_ = std::max(stamp_, machine.epoch().stamp);
  run_.catchUp({stamp_, stream_.id, machine.tick()});
  run_.beginEpoch(machine);
}

void ThreadChecker::endsEpoch() {
  for (CheckedFrame &frame : std::views::reverse(stack_.frames()))
    if (std::exchange(frame.spansEpochs, true))
      break;
  const replay::Machine &machine = *machine_;
  if (process_.names().trace().contents().epochsOf(stream_.id).back() == &machine.epoch()) {
    checkArgumentsAtCrash();
    resolveAsUntraced();
  }
  run_.catchUp({stamp_, stream_.id, machine.tick()});
  machine_ = nullptr;
  run_.endEpoch(machine); // which may end this checker
}

void ThreadChecker::reportUninitialized(const Op &op, std::string_view use, Tag origin) {
  Culprit found = culprit(op);
  found.doubt = found.doubt.empty() ? run_.doubtOfInitialisation() : found.doubt;
  run_.reporter().uninitialized(process_, found, use, origin);
}

void ThreadChecker::applyHints(const Op &op, const Operands &operands) {
  const CheckedFunction &code = *stack_.top().code;
  bool hasRooms = false;
  for (const format::Hint &hint : code.hintsOf(op)) {
    const Operand operand = Operand::decode(hint.a);
    switch (hint.kind) {
    case HintKind::ScopeBegins:
      stack_.beginScope(hint.a);
      break;
    case HintKind::ScopeEnds:
      stack_.endScope(hint.a, position());
      break;
    case HintKind::Allocates:
      allocatedBytes_ = *operands.values(operand) * hint.b;
      break;
    case HintKind::RestoresStack:
      stack_.restoreStack();
      break;
    case HintKind::Escapes:
      if (const Shadow pointer = *operands.shadowsOf(operand); pointer.undefined == 0)
        process_.expose(isPointer(pointer.tag) ? pointer.tag : process_.adopt(*operands.values(operand)),
                        kFullyExposed);
      break;
    case HintKind::Passes:
      if (!operands.shadowsOf(operand)->isPlain())
        passedScalars_.push_back(*operands.shadowsOf(operand));
      break;
    case HintKind::PassesField:
      if (!std::exchange(hasRooms, true))
        fieldRooms_.clear();
      fieldRooms_.push_back({*operands.values(operand), hint.b});
      fieldRoomsAt_ = &op;
      break;
    default:
      checkField(op, operands, hint);
    }
  }
}

/// For a Branch or Switch whose operand has uninitialised bits.
void ThreadChecker::decide(const Op &op, const Operands &operands) {
  Shadow &shadow = operands.shadows[op.operands[0].index()];
  const uint64_t value = *operands.values(op.operands[0]);
  const auto mayMatch = [&](const replay::SwitchCase &each) { return ((each.value ^ value) & ~shadow.undefined) == 0; };
  if (op.opcode == Opcode::Branch ||
      std::ranges::any_of(std::span(op.function->cases).subspan(op.list.first, op.list.count), mayMatch))
    reportUninitialized(op, "branches on {}", std::exchange(shadow, {}).tag);
}

void ThreadChecker::predicted(const Op &op, const uint64_t *registers) {
  if (op.flags & format::kReloads)
    return;
  Shadow *result = operandsOf(registers).shadows + op.result;
  std::fill_n(result, format::wordsFor(op.size), Shadow{});
  const uint64_t value = registers[op.result];
  if (op.site->givesFrame) {
    // A fiber's stack may be a block, in which calls put things that no recipe shows.
    if (value - std::exchange(lastFrameAddress_, value) + kNearFrameBytes > 2 * kNearFrameBytes)
      process_.expose(process_.adopt(value), kFullyExposed);
    stack_.placeNewFrame(value);
  } else if (op.site->logs == replay::LogCause::ThreadLocalAddress) {
    result->tag = process_.tagOfThreadLocal(value, threadPointer_);
  } else if (const auto bytes = std::exchange(allocatedBytes_, std::nullopt);
             bytes && *bytes < kLargestAllocation && op.site->logs == replay::LogCause::StackAddress) {
    const StackVariable *&site = allocationSites_[&op];
    if (!site)
      site = &process_.addVariable({.location = op.site->location});
    result->tag = stack_.allocate(*site, value, *bytes);
  }
}

void ThreadChecker::prepareShortcuts(replay::Core &core) {
  if (stack_.empty())
    return;
  const auto set = [&core](ShortcutWord word, const void *address) {
    core.watcherWords[word] = reinterpret_cast<uintptr_t>(address);
  };
  set(kShadowsWord, stack_.shadowsOf(stack_.top()));
  core.watcherWords[kFrameWord] = stack_.top().shadowBias;
  set(kSlotsWord, stack_.variableSlots());
  set(kObjectsWord, process_.objects.all().data());
  set(kTablesWord, process_.memory.tables());
  core.watcherWords[kPositionWord] =
      PackedPosition(position()).bits() - reinterpret_cast<uintptr_t>(core.out) / sizeof(replay::Record);
}

void ThreadChecker::before(const Op &op, const uint64_t *registers, uint64_t piece) {
  if (piece != 0)
    return;
  const Operands operands = operandsOf(registers);
  const CheckedFunction &code = *stack_.top().code;
  if (!code.hintsOf(op).empty())
    applyHints(op, operands);
  switch (op.opcode) {
  case Opcode::Load:
  case Opcode::Store:
    return beforeAccess(op, operands);
  case Opcode::Call:
    return call(op, operands);
  case Opcode::Return:
    return leave(op, operands);
  case Opcode::Tick:
    return takeNote(op, operands);
  case Opcode::Branch:
  case Opcode::Switch:
    if (operands.shadowsOf(op.operands[0])->undefined != 0)
      decide(op, operands);
    return;
  default:
    if (const uint32_t variable = code.variableOf(op); variable != CheckedFunction::kNone)
      operands.shadows[op.result] = {0, stack_.tagOf(variable)};
    else if (op.opcode < Opcode::Load)
      propagate(op, operands, process_.objects);
    else if (format::isRange(op.opcode))
      takeRange(op, operands);
  }
}

void ThreadChecker::after(const Op &op, const uint64_t *registers) {
  if (op.opcode == Opcode::Load)
    loadShadows(op, loadAddress_, registers + op.result, operandsOf(registers).shadows + op.result, loadVerdict_);
  else if (op.opcode == Opcode::Predict)
    predicted(op, registers);
  else if (op.opcode == Opcode::Call)
    comeBack(op, registers);
}

/// A copy is recorded once it is done, so one that faults is only seen here.
void ThreadChecker::stopsAt(const Op &op, const uint64_t *registers) {
  const bool isLast = process_.names().trace().contents().epochsOf(stream_.id).back() == &machine_->epoch();
  if (isLast && stream_.faultAddress && format::isRange(op.opcode) && !(op.flags & format::kLibrary)) {
    const Operands operands = operandsOf(registers);
    judgeRange(op, operands, 0, true);
    if (op.opcode == Opcode::Copy)
      judgeRange(op, operands, 1, false);
  }
}

} // namespace memreel::checker
