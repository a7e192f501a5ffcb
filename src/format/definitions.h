// Facts that hold for a whole trace. The runtime sends them to the recorder, which writes them to the file before
// any log that depends on them. Each is a DefinitionHeader, the struct of its kind, then that kind's trailing bytes.
//
// Processes, streams, threads, modules and functions have ids that count from 1 and are unique in a trace.
#pragma once

#include <cstdint>

namespace memreel::format {

enum class DefinitionKind : uint32_t {
  Process = 1,
  Stream,
  Module,
  Function,
  Interruption,
  Mark,
  StreamEnd,
  Globals,
  Gap,
  SharedMapping,
  Token,
};

struct DefinitionHeader {
  DefinitionKind kind;
  uint32_t bytes; // after this header
};

enum class Architecture : uint32_t { X86_64 = 1, AArch64 };

/// One program image: exec starts a new one. Trailing: its arguments, each ended by a zero byte.
struct ProcessDefinition {
  uint32_t id;
  uint32_t forkedFrom; // the process whose modules, functions and heap it inherits, or zero
  uint32_t pid;
  Architecture architecture;
  uint64_t stamp;
};
static_assert(sizeof(ProcessDefinition) == 24);

/// A log with its own mirror. A thread has one, and further ones for its signal handlers.
struct StreamDefinition {
  uint32_t id;
  uint32_t process;
  uint32_t thread;
  uint32_t systemThreadId;
  uint64_t threadPointer = 0; // what the places of thread-local variables are relative to
};
static_assert(sizeof(StreamDefinition) == 24);

/// Trailing: the module's encoded recipes. A Globals definition has these fields too, and then a word for each
/// variable of Symbols::globals and of Symbols::threadLocals.
struct ModuleDefinition {
  uint32_t id;
  uint32_t process;
};

/// Sent when a function first runs. Trailing: its link-time constants, as 64-bit words.
struct FunctionDefinition {
  uint32_t id;
  uint32_t process;
  uint32_t module;
  uint32_t index; // among the module's recipes
  uint64_t token; // what a caller announces to reach it, or zero if it is never reached that way
};
static_assert(sizeof(FunctionDefinition) == 24);

/// A further token that leads to a function: that of a PLT stub which is bound to it.
struct TokenDefinition {
  uint32_t function;
  uint32_t process;
  uint64_t token;
};
static_assert(sizeof(TokenDefinition) == 16);

/// A signal handler ran while `stream` stood at `tick`, which therefore goes on no earlier than `stamp`.
struct InterruptionDefinition {
  uint32_t stream;
  uint32_t signal;
  uint64_t tick;
  uint64_t stamp;
};
static_assert(sizeof(InterruptionDefinition) == 24);

/// Trailing: the name that the program gave this moment.
struct MarkDefinition {
  uint32_t stream;
  uint32_t reserved;
  uint64_t tick;
};
static_assert(sizeof(MarkDefinition) == 16);

enum class StopKind : uint32_t {
  Unknown,  // killed or still running: the last segment may not have finished
  Settled,  // between segments, so every tick happened
  Fault,    // an access to `faultAddress` failed
  Derailed, // traced code was entered in a way that the runtime cannot follow; the rest is not recorded
};

enum class FaultAccess : uint32_t { Unknown, Read, Write, NoAddress };

struct Stop {
  StopKind kind;
  uint32_t signal; // or zero
  FaultAccess access;
  uint32_t reserved;
  uint64_t faultAddress;
  uint64_t instruction;
  uint64_t stackPointer; // when the signal came, or zero if not known
};
static_assert(sizeof(Stop) == 40);

/// Written by the recorder once a stream has ended and all of its log is in the file.
struct StreamEndDefinition {
  uint32_t stream;
  uint32_t reserved;
  uint64_t tick;
  Stop stop;
  uint64_t stamp = UINT64_MAX; // the stream took none later than this
};
static_assert(sizeof(StreamEndDefinition) == 64);

enum class GapKind : uint32_t {
  UnrecordedThread,  // for a reason that the trace does not give
  NoSlot,            // a thread started while the most that can be recorded were running
  NoMemory,          // a thread could not map what it needs to be recorded
  Sandboxed,         // a seccomp filter forbids a system call without which a thread cannot be recorded
  ForeignNamespace,  // a process in another PID namespace could not tell the recorder its pid
  UnreachableExec,   // a program was started where it could not reach the recorder
  HiddenProgram,     // an instrumented program ran and never reached the recorder
  NestedRecording,   // another recorder took over a part of the command
  UnrecordedHandler, // a signal handler ran without being recorded
  DroppedHeapNote,   // an allocation or release is missing
  UnorderedAtomic,   // an atomic operation's lock was taken from it, so its place in the order is not known
  Dropped,           // --last left out earlier epochs
};
inline constexpr uint32_t kGapKinds = static_cast<uint32_t>(GapKind::Dropped) + 1;

/// Something that the trace lacks, `count` times. The other fields describe the first time, and are zero if they are
/// not known. Trailing: the path of the program concerned, if it is not in the trace.
///
/// A Dropped gap stands for all that one process lost, or for all the processes that were dropped whole if `process`
/// is zero. Its `stamp` is no earlier than that of any dropped access.
struct GapDefinition {
  GapKind kind = GapKind::UnrecordedThread;
  uint32_t count = 1;
  uint32_t process = 0;
  uint32_t pid = 0;
  uint64_t stamp = 0;
};
static_assert(sizeof(GapDefinition) == 24);

/// Memory that other mappings may show too. It lasts until it is unmapped, and a forked child inherits it.
struct SharedMappingDefinition {
  uint32_t process;
  uint32_t stream; // with `tick`, as in the mapping's heap note
  uint64_t tick;
  uint64_t stamp;
  uint64_t address;
  uint64_t size;
  uint64_t object; // equal for mappings of the same file or segment, and different otherwise
  uint64_t offset; // of `address` within the object
};
static_assert(sizeof(SharedMappingDefinition) == 56);

} // namespace memreel::format
