#include "debugger/execution/follower.h"

#include "debugger/values/shadow_memory.h"
#include "replay/evaluate.h"

#include <algorithm>

namespace memreel::debugger {
namespace {

using format::ActionKind;
using format::DebugAction;
using replay::kNotices;
using replay::Record;

/// Set in Moment::order from the top of a loop to its first tick, since those statements come after a backward jump.
constexpr uint32_t kAfterLoopTop = 1U << 31;
constexpr unsigned kBatchesPerPoll = 256;

/// Whether `location` or one of the calls that it was inlined for passes a test.
template <class Test>
bool anyLevel(const SourceLocation *location, const Test &test) {
  for (; location; location = location->inlinedAt)
    if (test(*location))
      return true;
  return false;
}

uint16_t countNewLines(const SourceLocation *location, const SourceLocation *previous) {
  uint16_t count = 0;
  for (; location; location = location->inlinedAt, ++count)
    if (anyLevel(previous, [&](const SourceLocation &old) {
          return old.line == location->line && old.inlinedAt == location->inlinedAt && old.file == location->file;
        }))
      break;
  return count;
}

uint16_t countNewCalls(const Activation &call, const SourceLocation *location, uint32_t scope) {
  const FunctionInfo &function = *call.function;
  uint16_t count = 0;
  for (const SourceLocation *level = location; level; level = level->inlinedAt, ++count) {
    scope = function.functionScopeOf(scope);
    const bool wasInside =
        anyLevel(call.location, [&](const SourceLocation &old) { return old.inlinedAt == level->inlinedAt; });
    const bool begins = call.entered && !call.hasStopped;
    if (!begins && (!level->inlinedAt || wasInside || function.firstStatements[scope] != location))
      break;
    scope = function.debug.scopes[scope].parent;
  }
  return count;
}

} // namespace

Follower::Follower(DebugSymbols &symbols, const replay::EpochEntry &epoch, std::vector<Activation> calls,
                   Visitor &visitor, ShadowMemory *shadow)
    : symbols_(symbols), epoch_(epoch), visitor_(visitor), shadow_(shadow),
      machine_(symbols.trace().contents().startReplay(epoch)), tick_(epoch.epoch.firstTick), stamp_(epoch.stamp),
      calls_(std::move(calls)), openCalls_(calls_.size()) {}

void Follower::run(std::span<const TickRange> plan, bool stopsAfterPlan, const std::function<void()> &poll) {
  planLeft_ = plan;
  if (shadow_)
    shadow_->beginRun(instant());
  isPlanned();
  for (unsigned count = 1; !isFinished_; ++count) {
    const replay::RecordBatch batch = machine_->run();
    if (thrown_)
      std::rethrow_exception(thrown_);
    if (!isFinished_)
      catchUp(batch.records);
    recordsTaken_ = 0;
    if (batch.endsEpoch || (stopsAfterPlan && planLeft_.empty()))
      break;
    if (count % kBatchesPerPoll == 0)
      poll();
  }
}

std::vector<const SourceLocation *> Follower::locations() const {
  std::vector<const SourceLocation *> all;
  for (size_t depth = openCalls_; depth-- > 0;)
    for (const SourceLocation *level = calls_[depth].location; level; level = level->inlinedAt)
      all.push_back(level);
  return all;
}

template <class Work>
void Follower::guarded(const Work &work) {
  if (isFinished_)
    return;
  try {
    catchUp(machine_->batchSoFar());
    work();
  } catch (...) {
    thrown_ = std::current_exception();
    isFinished_ = true;
  }
}

/// Has the machine interpret from one tick before each range, since that may be the return whose result the range
/// takes.
bool Follower::isPlanned() {
  const uint64_t offset = tick_ - epoch_.epoch.firstTick;
  while (!planLeft_.empty() && planLeft_.front().end <= offset)
    planLeft_ = planLeft_.subspan(1);
  if (!planLeft_.empty() && planLeft_.front().first <= offset && offset != 0)
    return true;
  machine_->watch(*this, planLeft_.empty() ? replay::kNever
                                           : epoch_.epoch.firstTick + std::max(planLeft_.front().first, 1U) - 1);
  return !planLeft_.empty() && planLeft_.front().first <= offset;
}

void Follower::catchUp(std::span<const Record> batch) {
  const Record *const end = batch.data() + batch.size();
  for (const Record *record = batch.data() + recordsTaken_; record < end;) {
    const Record *const first = record++;
    if (replay::isNotice(first->site)) {
      takeNotice(*first);
    } else if (first->site->kind > SiteKind::Write || tick_ == followedTick_ || (shadow_ && shadow_->isInUse())) {
      takeTick(*first);
    } else {
      while (record < end && record->site->kind <= SiteKind::Write)
        ++record;
      takeAccesses({first, record});
    }
  }
  recordsTaken_ = batch.size();
}

/// Of accesses that were not followed, only the last with a line tells anything.
void Follower::takeAccesses(std::span<const Record> records) {
  size_t last = records.size() - 1;
  while (last > 0 && records[last].site->location->line == 0)
    --last;
  tick_ += last;
  takeTick(records[last]);
  tick_ += records.size() - 1 - last;
}

void Follower::takeTick(const Record &record) {
  const replay::ReplaySite &site = *record.site;
  const uint32_t depth = depth_.depth();
  if (tick_++ != followedTick_) {
    Activation &call = depth < openCalls_ ? calls_[depth] : callAt(depth);
    call.hasGap = true;
    if (site.location->line != 0) {
      call.location = site.location;
      call.hasStopped = true;
    }
  }
  repeatsLines_ = false;
  if (shadow_)
    shadow_->take(record, instant());
  if (site.kind <= SiteKind::Write) [[likely]]
    return;
  if (site.givesFrame) {
    callAt(depth).frameAddress = record.value;
  } else if (site.kind == SiteKind::Call) {
    result_.knowledge = Knowledge::Unseen;
    hasSwitchedStacks_ = site.callee && site.callee->name.ends_with("context");
    callAt(depth).location = site.location->line != 0 ? site.location : calls_[depth].location;
  } else if (site.kind == SiteKind::Return || site.isTailCall) {
    if (resultTick_ != tick_ - 1)
      result_.knowledge = site.isTailCall ? Knowledge::Unseen : Knowledge::Skipped;
    closeCallsFrom(depth, true);
  } else if (site.callsUntraced) {
    result_.knowledge = Knowledge::Unseen;
  }
  depth_.take(record);
}

void Follower::takeNotice(const Record &record) {
  if (record.site == &kNotices.stamp) {
    stamp_ = record.value;
    if (shadow_)
      shadow_->beginRun(instant());
    return;
  }
  depth_.take(record);
  if (record.site == &kNotices.newStack) {
    takeListing(reinterpret_cast<const replay::StackNode *>(record.value));
  } else if (record.site == &kNotices.enter && record.address != 0) {
    takeResumption(record.address, record.value);
  } else {
    mayResume_ = false;
    result_.knowledge = Knowledge::Unseen;
    if (record.site == &kNotices.enter)
      closeCallsFrom(depth_.depth());
  }
  if (shadow_)
    shadow_->followHeap(instant());
}

/// A call that was being followed stays if the listing has it in the same place.
void Follower::takeListing(const replay::StackNode *innermost) {
  const FunctionInfo *running = openCalls_ > 0 ? calls_[openCalls_ - 1].function : nullptr;
  hasSwitchedStacks_ |= running && (running->debug.flags & format::kSwitchesStacks);
  std::vector<const replay::StackNode *> nodes;
  for (const replay::StackNode *node = innermost; node; node = node->caller)
    nodes.push_back(node);
  std::ranges::reverse(nodes);
  isCut_ = false;
  for (uint32_t depth = 0; depth < nodes.size(); ++depth) {
    const replay::StackNode &node = *nodes[depth];
    isCut_ |= !node.location;
    Activation *known = depth < openCalls_ ? &calls_[depth] : nullptr;
    if (known && !known->function && node.location) {
      known->function = symbols_.function(node.function);
      known->hasStopped = true;
    }
    const bool isSame = known && (known->function ? known->function->id == node.function : !node.location) &&
                        (known->frameAddress != 0 ? known->frameAddress == node.address : !hasSwitchedStacks_);
    if (!isSame) {
      closeCallsFrom(depth);
      Activation &call = callAt(depth);
      call.reset(node.location ? symbols_.function(node.function) : nullptr);
      call.hasGap = call.hasStopped = true;
    }
    calls_[depth].frameAddress = node.address;
    if (calls_[depth].hasGap)
      calls_[depth].location = node.location;
  }
  mayResume_ = true;
  closeCallsFrom(nodes.size() + 1);
}

void Follower::takeResumption(uint32_t function, uint64_t frameAddress) {
  const uint32_t depth = depth_.depth();
  const Activation *known = depth < openCalls_ && mayResume_ ? &calls_[depth] : nullptr;
  if (!known || !known->function || known->function->id != function ||
      (known->frameAddress != 0 ? known->frameAddress != frameAddress : hasSwitchedStacks_)) {
    closeCallsFrom(depth);
    Activation &call = callAt(depth);
    call.reset(symbols_.function(function));
    call.hasGap = call.hasStopped = true;
  }
  calls_[depth].frameAddress = frameAddress;
  mayResume_ = hasSwitchedStacks_ = false;
}

Activation &Follower::callAt(uint32_t depth) {
  if (calls_.size() <= depth)
    calls_.resize(depth + 1);
  for (; openCalls_ <= depth; ++openCalls_) {
    calls_[openCalls_].reset(nullptr);
    calls_[openCalls_].hasGap = true;
  }
  return calls_[depth];
}

void Follower::closeCallsFrom(uint32_t depth, bool haveReturned) {
  static const CallResult kUnwound{Knowledge::Unseen, {}};
  for (; openCalls_ > depth; --openCalls_)
    if (calls_[openCalls_ - 1].function && !isFinished_)
      visitor_.leaves(*this, openCalls_ - 1, haveReturned && openCalls_ - 1 == depth ? result_ : kUnwound);
}

void Follower::enters(const replay::Function &function, const uint64_t * /*registers*/, const format::Point *resumed) {
  guarded([&] {
    if (!isPlanned())
      return;
    if (!resumed) {
      closeCallsFrom(depth_.depth());
      Activation &call = callAt(depth_.depth());
      call.reset(symbols_.function(function.id));
      call.entered = instant();
      return;
    }
    Activation &call = callAt(depth_.depth());
    if (call.function->opensLoop[resumed->instruction])
      repeatsLines_ = tick_ == epoch_.epoch.firstTick;
    else if (call.function->module.location(resumed->location).line != 0 && resumed->instruction > 0 &&
             function.ops[resumed->instruction - 1].opcode == format::Opcode::Call)
      call.location = &call.function->module.location(resumed->location);
  });
}

Activation &Follower::runningCall(const replay::Op &op, uint32_t instruction) {
  Activation &call = callAt(depth_.depth());
  if (!call.function) {
    call.function = symbols_.function(op.function->id);
    call.hasStopped = true;
  }
  if (call.hasGap) {
    call.closeGap(instruction);
    const DebugAction *statement = call.function->statementAt(instruction);
    call.scope = statement ? statement->source : 0;
  }
  call.instruction = instruction;
  return call;
}

void Follower::runActions(const replay::Op &op, const uint64_t *registers) {
  const auto instruction = static_cast<uint32_t>(&op - op.function->ops.data());
  Activation &call = runningCall(op, instruction);
  for (const DebugAction &action : call.function->actionsBefore(instruction)) {
    if (action.kind() == ActionKind::Statement) {
      reachStatement(call, action);
    } else if (action.kind() == ActionKind::Argument) {
      const bool isKnown = action.source < call.knowledge.size() && call.knowledge[action.source] == Knowledge::Known;
      arguments_.push_back({isKnown ? call.registers[action.source] : 0, isKnown, action.size != 0});
    } else if (action.kind() == ActionKind::Print) {
      if (!repeatsLines_)
        visitor_.prints(*this, action, arguments_);
      arguments_.clear();
    } else {
      call.run(action, registers, result_, tick_);
    }
    if (isFinished_)
      return;
  }
}

void Follower::reachStatement(Activation &call, const DebugAction &statement) {
  const FunctionInfo &function = *call.function;
  const SourceLocation *location = &function.module.location(statement.target);
  const uint32_t order = function.indexOf(statement) | (function.opensLoop[statement.instruction] ? kAfterLoopTop : 0);
  const Stop stop{{epoch_.epoch.stream, tick_, order},
                  depth_.depth(),
                  &function,
                  &statement,
                  location,
                  countNewLines(location, call.location),
                  countNewCalls(call, location, statement.source)};
  call.location = location;
  call.scope = statement.source;
  call.hasStopped = true;
  visitor_.passes(*this, stop.moment);
  if (isFinished_ || stop.newLines == 0 || repeatsLines_ || stop.moment <= lastStop_)
    return;
  lastStop_ = stop.moment;
  visitor_.stops(*this, stop);
}

void Follower::before(const replay::Op &op, const uint64_t *registers, uint64_t piece) {
  guarded([&] {
    if (op.opcode == format::Opcode::Return) {
      const uint64_t *words = op.size > 0 ? replay::wordsAt(op.operands[0], *op.function, registers) : nullptr;
      result_.knowledge = Knowledge::Known;
      result_.words.assign(words, words + op.size);
      resultTick_ = tick_;
    }
    if (!isPlanned())
      return;
    if (const Activation *call = depth_.depth() < openCalls_ ? &calls_[depth_.depth()] : nullptr;
        call && call->function && !visitor_.wantsMoreOf(*call, &op - op.function->ops.data())) {
      planLeft_ = planLeft_.subspan(1);
      isPlanned();
      return;
    }
    if (piece == 0)
      runActions(op, registers);
    const bool isEmptyRange =
        format::isRange(op.opcode) && *replay::wordsAt(op.operands[2], *op.function, registers) == 0;
    if (!op.site || isEmptyRange || isFinished_)
      return;
    followedTick_ = tick_;
    visitor_.operates(*this, op, registers);
  });
}

void Follower::stopsAt(const replay::Op &op, const uint64_t *registers) {
  guarded([&] {
    if (followedTick_ == tick_ || !isPlanned())
      return;
    runActions(op, registers);
    const bool endsStream = symbols_.trace().contents().epochsOf(epoch_.epoch.stream).back() == &epoch_;
    if (endsStream && !isFinished_)
      visitor_.operates(*this, op, registers);
  });
}

} // namespace memreel::debugger
