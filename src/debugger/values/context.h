// A frame at a moment: what names mean there, and what its variables and all memory hold.
#pragma once

#include "debugger/debuggee.h"
#include "debugger/values/shadow_memory.h"
#include "debugger/values/value.h"

namespace memreel::debugger {

struct NamedValue {
  std::string name;
  Value value;
};

struct Number {
  Integer integer = 0;
  long double real = 0; // if its type is a floating-point one
  Knowledge knowledge = Knowledge::Known;
};

/// It is cheap to copy. One that is made from a follower is valid until that goes on.
class Context {
public:
  static constexpr uint64_t kMaxValueBytes = 256U << 10;

  /// In the innermost frame.
  Context(Debuggee &debuggee, std::shared_ptr<const Stack> stack);
  /// `shadow` is the one that the follower was given.
  Context(Debuggee &debuggee, const Follower &follower, Moment moment, std::shared_ptr<ShadowMemory> shadow,
          const Frame &frame);
  Context in(const Frame &frame) const;

  Debuggee &debuggee() const { return *debuggee_; }
  DebugSymbols &symbols() const { return debuggee_->symbols; }
  const Stream &stream() const { return *stream_; }
  Moment moment() const { return moment_; }
  scan::Instant instant() const { return instant_; }
  const Frame &frame() const { return frame_; }
  /// All of the stream's, innermost first.
  std::vector<Frame> frames() const;

  std::vector<NamedValue> arguments() const;
  /// Those that are in scope, from the innermost block outwards.
  std::vector<NamedValue> locals() const;
  /// A variable of the frame, or a member of its `this`.
  std::optional<Value> findLocal(std::string_view name) const;
  /// `function::variable`, in the innermost frame of that function.
  std::optional<Value> findInCaller(std::string_view name) const;
  std::optional<Value> findGlobal(std::string_view name) const;
  /// Anything that `show` takes by name: a thread-local, a heap block, or a variable whose function has returned.
  /// Throws Error, with what to try instead.
  Value locate(const std::string &name) const;

  /// Throws Error for more than kMaxValueBytes.
  Bytes read(uint64_t address, uint64_t size) const;
  Bytes bytesOf(const Value &value) const;
  /// Throws Error unless it is a number or a pointer.
  Number numberOf(const Value &value) const;
  /// What a pointer points at, as `type`.
  Value follow(const Value &pointer, const names::Type &type) const;

private:
  /// Bytes that are worth fetching together, and when they became what they are.
  struct Extent {
    uint64_t first;
    uint64_t end;
    scan::Instant since = scan::kStart;
  };

  std::vector<NamedValue> variables(bool wantsArguments) const;
  Value variable(uint32_t index) const;
  Value assemble(const Activation &call, uint32_t index) const;
  Extent extentAround(uint64_t address) const;
  void fetch(uint64_t address, uint64_t size) const;

  Debuggee *debuggee_;
  const Stream *stream_;
  Moment moment_;
  scan::Instant instant_;
  std::shared_ptr<const Stack> stack_; // null for a follower's
  std::span<const Activation> calls_;
  std::shared_ptr<ShadowMemory> shadow_;
  Frame frame_;
};

} // namespace memreel::debugger
