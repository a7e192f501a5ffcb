// Names and variables. Memory is in context_memory.cpp.
#include "debugger/values/context.h"

#include "names/paths.h"

#include <algorithm>

namespace memreel::debugger {
namespace {

using format::ActionKind;

void copyInto(Bytes &whole, uint64_t offset, const Bytes &part) {
  for (uint64_t i = 0; i < part.values.size() && offset + i < whole.values.size(); ++i) {
    whole.values[offset + i] = part.values[i];
    whole.knowledge[offset + i] = part.knowledge[i];
  }
}

Bytes inRegisters(const Activation &call, const format::DebugPiece &piece, uint32_t bytes) {
  Bytes part(piece.size, Knowledge::OptimisedOut);
  for (uint32_t i = 0; i < std::min(bytes, piece.size); ++i) {
    part.values[i] = static_cast<uint8_t>(call.registers[piece.storage + i / 8] >> (i % 8 * 8));
    part.knowledge[i] = call.knowledge[piece.storage + i / 8];
  }
  return part;
}

bool isSkipped(const Value &value) { return std::max(value.lost, value.bytes.least()) == Knowledge::Skipped; }

/// Calls `visit` for the variables of the frame's scopes, from the innermost, until it returns true.
template <class Visit>
void forEachVariable(const Frame &frame, const Visit &visit) {
  for (std::optional<uint32_t> scope = frame.scope; scope;) {
    for (const uint32_t index : frame.function->variablesByScope[*scope])
      if (visit(index, frame.function->symbols.strings[frame.function->debug.variables[index].name]))
        return;
    const format::DebugScope &left = frame.function->debug.scopes[*scope];
    scope = left.isFunction ? std::nullopt : std::optional(left.parent);
  }
}

} // namespace

Context::Context(Debuggee &debuggee, std::shared_ptr<const Stack> stack)
    : debuggee_(&debuggee), stream_(&debuggee.trace.contents().stream(stack->moment.stream)), moment_(stack->moment),
      instant_(stack->instant), stack_(std::move(stack)), calls_(stack_->calls),
      shadow_(std::make_shared<ShadowMemory>(debuggee.symbols)) {
  std::vector<Frame> innermost;
  appendFrames(innermost, calls_.back(), calls_.size() - 1);
  frame_ = innermost.front();
}

Context::Context(Debuggee &debuggee, const Follower &follower, Moment moment, std::shared_ptr<ShadowMemory> shadow,
                 const Frame &frame)
    : debuggee_(&debuggee), stream_(&debuggee.trace.contents().stream(moment.stream)), moment_(moment),
      instant_(follower.instant()), calls_(follower.calls()), shadow_(std::move(shadow)), frame_(frame) {}

Context Context::in(const Frame &frame) const {
  Context other = *this;
  other.frame_ = frame;
  return other;
}

std::vector<Frame> Context::frames() const {
  return (stack_ ? stack_ : debuggee_->execution.stackAt(moment_))->frames();
}

Value Context::assemble(const Activation &call, uint32_t index) const {
  const FunctionInfo &function = *call.function;
  const names::Type *type = function.symbols.type(function.debug.variables[index].type);
  if (!type)
    return Value::unknown(BasicTypes::get().signedInt, Knowledge::OptimisedOut);

  const format::DebugPiece *wholeHome = nullptr;
  std::vector<const format::DebugPiece *> homes;
  std::vector<uint32_t> bound;
  for (const uint32_t number : function.piecesByVariable[index]) {
    const format::DebugPiece &piece = function.debug.pieces[number];
    if (piece.home != 0 && piece.size >= type->size)
      wholeHome = &piece;
    if (piece.home != 0)
      homes.push_back(&piece);
    else if (number < call.bindings.size() && call.bindings[number].sequence != 0)
      bound.push_back(number);
  }
  std::ranges::sort(bound, {}, [&](uint32_t number) { return call.bindings[number].sequence; });
  const auto coversAll = [&](uint32_t number) { return function.debug.pieces[number].size >= type->size; };
  if (const auto last = std::find_if(bound.rbegin(), bound.rend(), coversAll); last != bound.rend())
    bound.erase(bound.begin(), last.base() - 1);
  const auto addressOf = [&](const format::DebugPiece &home) {
    return call.frameAddress + function.linked[home.home - 1];
  };
  const auto isHome = [&](uint32_t number) { return call.bindings[number].kind == ActionKind::BindHome; };

  if (wholeHome && std::ranges::all_of(bound, isHome))
    return call.frameAddress != 0 ? Value::at(*type, addressOf(*wholeHome)) : Value::unknown(*type, Knowledge::Unseen);
  if (bound.size() == 1 && coversAll(bound[0])) {
    const uint32_t storage = function.debug.pieces[bound[0]].storage;
    if (call.bindings[bound[0]].isSkipped)
      return Value::unknown(*type, Knowledge::Skipped);
    if (call.bindings[bound[0]].kind == ActionKind::BindAddress)
      return call.knowledge[storage] == Knowledge::Known ? Value::at(*type, call.registers[storage])
                                                         : Value::unknown(*type, call.knowledge[storage]);
  }
  if ((bound.empty() && homes.empty()) || type->size > kMaxValueBytes)
    return Value::unknown(*type, Knowledge::OptimisedOut);

  Bytes atHome(type->size, Knowledge::OptimisedOut);
  for (const format::DebugPiece *home : homes)
    if (call.frameAddress != 0 && home->size <= type->size)
      copyInto(atHome, home->offset, read(addressOf(*home), home->size));
  Value value{.type = type, .bytes = atHome};
  for (const uint32_t number : bound) {
    format::DebugPiece piece = function.debug.pieces[number];
    piece.size = std::min<uint64_t>(piece.size, type->size);
    const Activation::Binding &binding = call.bindings[number];
    Bytes part(piece.size, binding.isSkipped                        ? Knowledge::Skipped
                           : binding.kind == ActionKind::BindUnseen ? Knowledge::Unseen
                                                                    : Knowledge::OptimisedOut);
    if (binding.kind == ActionKind::BindValue)
      part = inRegisters(call, piece, binding.bytes);
    else if (binding.kind == ActionKind::BindHome)
      part = atHome.slice(piece.offset, piece.size);
    else if (binding.kind == ActionKind::BindAddress)
      part = call.knowledge[piece.storage] == Knowledge::Known ? read(call.registers[piece.storage], piece.size)
                                                               : Bytes(piece.size, call.knowledge[piece.storage]);
    copyInto(value.bytes, piece.offset, part);
    if (binding.kind == ActionKind::BindValue && binding.assignment.location &&
        (!value.assignment || value.assignment->tick <= binding.assignment.tick))
      value.assignment = binding.assignment;
  }
  return value;
}

Value Context::variable(uint32_t index) const {
  const auto from = [&](std::span<const Activation> calls) {
    const Activation *call = frame_.depth < calls.size() ? &calls[frame_.depth] : nullptr;
    const bool isFollowed = call && call->function == frame_.function && !call->hasGap;
    return isFollowed ? assemble(*call, index) : Value::unknown(BasicTypes::get().signedInt, Knowledge::Skipped);
  };
  Value value = from(calls_);
  for (const Effort effort : {Effort::ThisEpoch, Effort::AllEpochs, Effort::EveryTick})
    if (isSkipped(value))
      value = from(debuggee_->execution.stackAt(moment_, effort)->calls);
  // What is still missing was set before the trace begins.
  value.lost = value.lost == Knowledge::Skipped ? Knowledge::Unseen : value.lost;
  std::ranges::replace(value.bytes.knowledge, Knowledge::Skipped, Knowledge::Unseen);
  const bool isReference = frame_.function->debug.variables[index].isReference && value.type->element &&
                           value.type->kind == names::TypeKind::Pointer;
  return isReference ? follow(value, *value.type->element) : value;
}

std::vector<NamedValue> Context::variables(bool wantsArguments) const {
  std::vector<NamedValue> all;
  forEachVariable(frame_, [&](uint32_t index, const std::string &name) {
    if ((frame_.function->debug.variables[index].argument != 0) == wantsArguments && !name.empty())
      all.push_back({name, variable(index)});
    return false;
  });
  return all;
}

std::vector<NamedValue> Context::arguments() const { return variables(true); }
std::vector<NamedValue> Context::locals() const { return variables(false); }

std::optional<Value> Context::findLocal(std::string_view name) const {
  std::optional<uint32_t> found;
  forEachVariable(frame_, [&](uint32_t index, const std::string &candidate) {
    return (found = candidate == name ? std::optional(index) : std::nullopt).has_value();
  });
  if (found)
    return variable(*found);
  const std::optional<Value> self = name == "this" ? std::nullopt : findLocal("this");
  const names::Type *record = self ? self->type->element : nullptr;
  const std::optional<names::Field> field = record ? names::findField(*record, name) : std::nullopt;
  return field ? std::optional(follow(*self, *record).part(*field)) : std::nullopt;
}

std::optional<Value> Context::findInCaller(std::string_view name) const {
  const size_t split = name.rfind("::");
  if (split == std::string_view::npos)
    return std::nullopt;
  const std::string_view function = name.substr(0, split);
  for (const Frame &frame : frames())
    if (frame.location->function == function || frame.location->function.ends_with("::" + std::string(function)))
      if (std::optional<Value> found = in(frame).findLocal(name.substr(split + 2)))
        return found;
  return std::nullopt;
}

} // namespace memreel::debugger
