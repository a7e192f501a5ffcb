#include "debugger/searches/call_ends.h"

#include <cstring>

namespace memreel::debugger {
namespace {

class EndFinder : public Visitor {
public:
  EndFinder(Moment from, uint32_t depth) : from_(from), depth_(depth) {}

  std::optional<CallEnd> end;

private:
  void leaves(Follower &follower, uint32_t depth, const CallResult &result) override {
    const uint64_t tick = follower.instant().tick;
    if (depth != depth_ || tick <= from_.tick)
      return;
    if (returnTick_ == tick - 1) {
      end = {{from_.stream, tick - 1}, true, result};
      follower.finish();
    }
    hasLeft_ = true;
  }

  void operates(Follower &follower, const replay::Op &op, const uint64_t * /*registers*/) override {
    const uint64_t tick = follower.instant().tick;
    if (hasLeft_ || follower.calls().size() <= depth_) {
      end = CallEnd{{from_.stream, tick}};
      follower.finish();
    } else if (op.opcode == format::Opcode::Return || (op.site && op.site->isTailCall)) {
      returnTick_ = tick;
    }
  }

  Moment from_;
  uint32_t depth_;
  uint64_t returnTick_ = replay::kNever;
  bool hasLeft_ = false;
};

} // namespace

std::optional<CallEnd> findCallEnd(Debuggee &debuggee, Moment from, uint32_t depth) {
  Walk walk(debuggee.execution, nullptr, Effort::ThisEpoch);
  EndFinder finder(from, depth);
  for (const replay::EpochEntry *epoch : debuggee.trace.contents().epochsOf(from.stream))
    if (epoch->epoch.endTick > from.tick && !finder.end)
      debuggee.doubt(walk.visit(*epoch, {.firstTick = from.tick, .depth = depth}, finder));
  return finder.end;
}

std::optional<Value> resultOf(const FunctionInfo &function, const CallResult &result) {
  const names::Type *type =
      function.debug.scopes.empty() ? nullptr : function.symbols.type(function.debug.scopes[0].resultType);
  if (!type)
    return std::nullopt;
  if (result.knowledge != Knowledge::Known)
    return Value::unknown(*type, Knowledge::Unseen);
  // A large struct is returned in memory, and the optimiser drops a result that no caller uses.
  const bool isScalar = type->kind < names::TypeKind::Array;
  if (type->size > 2 * sizeof(uint64_t) || format::wordsFor(type->size) != result.words.size())
    return Value::unknown(*type, isScalar ? Knowledge::OptimisedOut : Knowledge::Unseen);
  Value value{.type = type, .bytes = {type->size, Knowledge::Known}};
  std::memcpy(value.bytes.values.data(), result.words.data(), type->size);
  return value;
}

} // namespace memreel::debugger
