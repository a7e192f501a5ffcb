// A function introduces itself when it first runs, so a trace holds only modules that ran, and code that runs before
// any constructor needs no special care. Nothing is locked: two threads may both introduce one function.
#include "runtime/core/definitions.h"
#include "runtime/core/modules.h"
#include "runtime/core/process.h"

namespace memreel::runtime {
namespace {

/// Which module first had a function at an address. A reader finds a callee by its token alone, so code that is
/// loaded where other code once was gets none, and logs each of its entries.
struct Claim {
  std::atomic<uint64_t> address;
  std::atomic<uint32_t> module;
};
constexpr size_t kClaims = 1U << 20;
constexpr size_t kMaxProbes = 256;
std::atomic<Claim *> claims;
std::atomic<uint32_t> lastUnrecordedId;

bool claimAddress(uint64_t address, uint32_t module) {
  if (!claims) {
    Claim *none = nullptr;
    claims.compare_exchange_strong(none, reinterpret_cast<Claim *>(mapPrivate(kClaims * sizeof(Claim))));
  }
  for (size_t probe = 0; claims && probe < kMaxProbes; ++probe) {
    Claim &claim = claims[(address / 64 + probe) % kClaims];
    uint64_t found = 0;
    if (claim.address.compare_exchange_strong(found, address))
      claim.module = module;
    else if (found != address)
      continue;
    return claim.module == module;
  }
  return false;
}

} // namespace

/// Returns where the function stores its linked constants.
MEMREEL_EXPORT MEMREEL_PRESERVING uint64_t *__memreel_introduce_v2() {
  Thread &thread = currentThread();
  // Without a recorder, signal handlers run on the stream that they interrupt, and would use the same scratch.
  if (!process.session && !process.relocating)
    thread.signalMask = exchangeSignalMask(kAllSignals);
  return thread.scratch;
}

/// The constants are followed by the module, the recipe's index, the function's address and its signature.
MEMREEL_EXPORT MEMREEL_PRESERVING void __memreel_introduced(abi::FunctionSlot *function, uint32_t constants) {
  Thread &thread = runningThread();
  // What an unrecorded stream introduced, the recorded ones could not use.
  if (process.relocating || (!thread.sharedSlot && recorderListens()))
    return;
  const uint64_t *facts = thread.scratch + constants;
  const uint32_t module = registerModule(thread, *reinterpret_cast<abi::ModuleSlot *>(facts[0]));
  const auto index = static_cast<uint32_t>(facts[1]);
  const uint64_t address = facts[2];
  const bool hasToken = address != 0 && (!process.session || claimAddress(address, module));
  const format::FunctionDefinition definition{process.session ? ++process.session->lastFunction : ++lastUnrecordedId,
                                              process.id, module, index,
                                              hasToken ? abi::callToken(address, static_cast<int32_t>(facts[3])) : 0};
  define(thread, format::DefinitionKind::Function, definition, thread.scratch, constants * sizeof(uint64_t));
  __atomic_store_n(&function->id, definition.id, __ATOMIC_RELEASE);
  if (hasToken)
    __atomic_store_n(&function->token, definition.token, __ATOMIC_RELEASE);
  if (!process.session)
    exchangeSignalMask(thread.signalMask);
}

} // namespace memreel::runtime
