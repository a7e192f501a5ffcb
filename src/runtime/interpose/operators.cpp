// operator new and operator delete.
//
// An operator new may call malloc, which then does the noting and is only told the family. If it does not, as with
// tcmalloc, the block is noted here. So is every release, unless the first operator new that succeeds turns out to be
// the program's own layer above malloc, with headers or pools: then malloc's blocks are the ones to follow.
//
// Only programs that have a global operator new get a runtime that exports these (MEMREEL_EXPORT_OPERATORS). In a C
// program they would displace the operators of the C++ plugins that it loads.
#include "format/allocator_functions.h"
#include "runtime/interpose/allocator_entry.h"
#include "runtime/interpose/next.h"

#include <array>
#include <dlfcn.h>
#include <unwind.h>
#include <utility>

namespace memreel::runtime {

/// Every operator takes up to three words: a size or a block, and then a size, an alignment or a reference.
using Operator = void *(uintptr_t, uintptr_t, uintptr_t);

/// The personality routine of callNew. It sees an exception pass, with no need for the unwinder's library.
extern "C" [[gnu::used]] _Unwind_Reason_Code __memreel_leave_operator(int, _Unwind_Action actions, uint64_t,
                                                                      _Unwind_Exception *, _Unwind_Context *) {
  if (actions & _UA_CLEANUP_PHASE)
    operatorCall = {};
  return _URC_CONTINUE_UNWIND;
}

namespace {

using format::HeapAction;
using format::HeapFamily;

enum class Blocks : uint8_t { Unknown, OfOperators, OfMalloc };

/// For the plain operators and for the aligned ones, which an older allocator leaves to the C++ library.
constinit std::array<std::atomic<Blocks>, 2> followed{};
/// The executable defines some operators, and calls them unseen. Then all blocks count as malloc's, so that they match.
constinit bool someAreUnseen = false;

[[gnu::noinline]] void *callNew(Operator *next, uintptr_t size, uintptr_t second, uintptr_t third) {
  asm(".cfi_personality 0x1b, __memreel_leave_operator"); // a 4-byte offset from here
  void *block = next(size, second, third);
  asm volatile("" ::: "memory"); // keeps this frame on the stack during the call
  return block;
}

/// Null if the call is not to be noted, as when one operator is built on another.
Thread *notingThread() {
  Thread *thread = someAreUnseen ? nullptr : recordedThread();
  return thread && !thread->insideAllocator && !operatorCall.isInControl(*thread) ? thread : nullptr;
}

OperatorCall begin(Thread &thread, HeapFamily family, bool releases, uint64_t size) {
  return std::exchange(operatorCall, {true, releases, true, family, size, thread.slot().progress});
}

[[gnu::noinline]] void *noteNew(uintptr_t size, uintptr_t second, uintptr_t third, Operator *next, HeapFamily family,
                                bool aligned) {
  Thread *thread = notingThread();
  if (!thread)
    return next(size, second, third);
  OperatorCall outer = begin(*thread, family, false, size);
  void *block = callNew(next, size, second, third);
  const auto address = reinterpret_cast<uint64_t>(block);
  const OperatorCall &call = operatorCall;
  const bool isNoted = address >= call.lowest && address <= call.highest;
  std::atomic<Blocks> &blocks = followed[aligned];
  if (block && blocks.load(std::memory_order_relaxed) == Blocks::Unknown) {
    const bool isWholeBlock = address == call.lowest && call.highest - address <= size + (aligned ? second : 1);
    blocks = !isNoted || (isWholeBlock && call.isInControl(*thread)) ? Blocks::OfOperators : Blocks::OfMalloc;
  }
  if (block && !isNoted && blocks.load(std::memory_order_relaxed) == Blocks::OfOperators)
    AllocatorCall().allocated({HeapAction::Allocate, family}, block, size);
  if (block) // for a traced operator new[] that is built on this one
    outer.lowest = outer.highest = address;
  operatorCall = outer;
  return block;
}

[[gnu::noinline]] void *noteDelete(uintptr_t address, uintptr_t second, uintptr_t third, Operator *next,
                                   HeapFamily family, bool aligned) {
  Thread *thread = address != 0 ? notingThread() : nullptr;
  if (!thread)
    return next(address, second, third);
  if (followed[aligned].load(std::memory_order_relaxed) == Blocks::OfOperators) {
    AllocatorCall call;
    call.mayRelease(reinterpret_cast<void *>(address));
    call.released({HeapAction::Release, family}, reinterpret_cast<void *>(address));
    return next(address, second, third);
  }
  const OperatorCall outer = begin(*thread, family, true, 0);
  next(address, second, third);
  operatorCall = outer;
  return nullptr;
}

} // namespace

#define MEMREEL_ENTRY(entry, next, note, family, aligned)                                                              \
  MEMREEL_EXPORT void *entry(uintptr_t first, uintptr_t second, uintptr_t third) {                                     \
    Operator *const hidden = next;                                                                                     \
    if (allocatorIsUnrecorded.load(std::memory_order_relaxed)) [[likely]]                                              \
      return hidden(first, second, third);                                                                             \
    return note(first, second, third, hidden, HeapFamily::family, aligned);                                            \
  }
#define MEMREEL_NEW(name, ...) MEMREEL_ENTRIES(name, noteNew, __VA_ARGS__)
#define MEMREEL_DELETE(name, ...) MEMREEL_ENTRIES(name, noteDelete, __VA_ARGS__)

#if defined(MEMREEL_STATIC_RUNTIME)
#define MEMREEL_ENTRIES(name, ...)                                                                                     \
  extern "C" Operator __real_##name;                                                                                   \
  MEMREEL_ENTRY(__wrap_##name, __real_##name, __VA_ARGS__)
#else
// For an allocator inside the executable.
#define MEMREEL_ENTRIES(name, ...)                                                                                     \
  MEMREEL_EXPORT __attribute__((weak)) Operator __memreel_own_##name;                                                  \
  MEMREEL_ENTRY(__memreel_hook_##name, __memreel_own_##name, __VA_ARGS__)
#endif
MEMREEL_OPERATORS(MEMREEL_NEW, MEMREEL_DELETE)
#undef MEMREEL_ENTRIES

#if defined(MEMREEL_EXPORT_OPERATORS)

namespace {

#define MEMREEL_DECLARE(name, ...) constinit Operator *hidden##name = nullptr;
MEMREEL_OPERATORS(MEMREEL_DECLARE, MEMREEL_DECLARE)

void findOperatorsIn(void *scope) {
#define MEMREEL_FIND(name, ...)                                                                                        \
  if (!hidden##name)                                                                                                   \
    hidden##name = reinterpret_cast<Operator *>(dlsym(scope, #name));
  MEMREEL_OPERATORS(MEMREEL_FIND, MEMREEL_FIND)
}

/// A link with --as-needed may have dropped the C++ library, so that only a plugin brings it in.
[[gnu::noinline, clang::preserve_most]] void findOperatorsOf(const void *caller) {
  findOperatorsIn(RTLD_NEXT);
  if (Dl_info info{}; dladdr(caller, &info) != 0)
    if (void *library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
      findOperatorsIn(library);
}

} // namespace

// The alias is the address of the runtime's own definition, whichever one the name is bound to.
#define MEMREEL_ENTRIES(name, ...)                                                                                     \
  MEMREEL_ENTRY(name, (hidden##name ? void() : findOperatorsOf(__builtin_return_address(0)), hidden##name),            \
                __VA_ARGS__)                                                                                           \
  static Operator exported##name __attribute__((alias(#name)));
MEMREEL_OPERATORS(MEMREEL_NEW, MEMREEL_DELETE)

/// At start-up, because dlsym would later destroy a message that the program has from dlerror.
__attribute__((constructor(102))) static void findOperators() {
  findOperatorsIn(RTLD_NEXT);
#define MEMREEL_CHECK(name, ...)                                                                                       \
  someAreUnseen |= !__memreel_own__Znwm && dlsym(RTLD_DEFAULT, #name) != reinterpret_cast<void *>(exported##name);
  if (hasSession()) {
    MEMREEL_OPERATORS(MEMREEL_CHECK, MEMREEL_CHECK)
  }
  while (dlerror()) {
  }
}

#endif

} // namespace memreel::runtime
