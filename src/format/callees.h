// What a module's recipes say about untraced code: who is called, with which pointers, and how threads synchronise.
//
// The pass copies these facts from its table of library functions, so a trace means the same to any later reader.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace memreel::format {

/// What a callee may do through a pointer, beyond the accesses and notes that the recipe has for the call.
enum PointerUse : uint8_t {
  kMayRead = 1,
  kMayWrite = 2,
  kMayKeep = 4, // and use after it has returned
  kAnyUse = 7,
};

struct PointerArgument {
  uint32_t entry = 0;    // in the Call's list
  uint32_t position = 0; // among the arguments, from 0
  uint8_t uses = 0;      // PointerUse bits

  auto operator<=>(const PointerArgument &) const = default;
};
inline constexpr uint32_t kMaxPointerArguments = 16;

/// How a callee may order threads, beyond the notes that the recipe has for the call.
enum CalleeOrdering : uint8_t {
  kMayAcquire = 1,
  kMayRelease = 2,
  kAnyOrdering = 3,
};

/// Blocks must be released by the family that allocated them.
enum class AllocatorFamily : uint8_t { None, Malloc, New, NewArray, Mapping };

enum AllocatorRole : uint8_t {
  kAllocatesBlock = 1,
  kReleasesBlock = 2,
};

struct Callee {
  std::string name; // as in the source, without parameters; empty for a call through a pointer
  uint8_t ordering = 0;
  AllocatorFamily family = AllocatorFamily::None;
  uint8_t allocatorRoles = 0;
  std::vector<PointerArgument> pointers{};

  auto operator<=>(const Callee &) const = default;
};

/// Of an atomic access or a fence. Format 1 has only Unknown.
enum class MemoryOrder : uint8_t { Unknown, Relaxed, Acquire, Release, AcquireRelease, SequentiallyConsistent };

/// What a Tick reports, with an address and a value. The numbers are part of the file format.
enum class Note : uint8_t {
  None,
  Fence,    // the value is a MemoryOrder
  Grants,   // the allocator has said that the block at the address has room for `value` bytes
  Output,   // `value` bytes went to the descriptor that stands in the address
  Prefetch, // of the data at the address

  // The library may have changed `value` bytes at the address. For all but the first, they are the object used.
  MayWrite = 8,
  Acquire,
  Release,
  Lock,
  TryLock, // one that succeeded, and could not have deadlocked
  LockShared,
  TryLockShared,
  Unlock,
  Reset, // the object is initialised or destroyed
  Notify,
  Wait, // on a condition variable, between the Unlock and the Lock of its mutex
  BarrierArrive,
  BarrierDepart,
  OnceBegin,
  OnceEnd,

  // The address of the last two is the other thread's thread pointer, or zero if the call failed.
  Spawning = 32,
  Spawned,
  Joined,

  // OpenMP. The address and value of a TeamFork are those of each TeamBegin that it leads to.
  TeamFork = 40,
  TeamJoin,
  TeamBegin,
  TeamEnd,
  TeamArrive, // at a barrier of the thread's innermost team
  TeamDepart,
  TaskSpawn, // the address is the task's; the value is 1 if it is the pattern for the tasks of a loop
  TaskBegin, // the address and value are those of the task's memory
  TaskEnd,
  TaskWait,   // for the task's children or, if the value is 1, for what the TaskDepend notes before it name
  TaskCreate, // the runtime has allocated `value` bytes for a task
  TaskDepend, // of the next TaskSpawn or TaskWait, on the address; the value has the runtime's flags for it
  TaskGroupBegin,
  TaskGroupEnd,
};

constexpr bool changesBytes(Note note) { return note >= Note::MayWrite && note < Note::Spawning; }

} // namespace memreel::format
