// A function introduces itself when it first runs, so a trace holds only modules that ran, and code that runs before
// any constructor needs no special care. Nothing is locked: two threads may both introduce one function.
#include "runtime/core/introductions.h"

#include "runtime/core/definitions.h"
#include "runtime/core/modules.h"
#include "runtime/core/plt_stubs.h"
#include "runtime/core/process.h"

namespace memreel::runtime {
namespace {

/// What first lay at an address that calls announce. A reader finds a callee by its token alone, so code that is
/// loaded where other code once was gets none, and logs each of its entries.
struct Claim {
  std::atomic<uint64_t> address;
  std::atomic<uint32_t> owner; // a function's module, or kStub with the id of the function that a stub leads to
};
constexpr uint32_t kStub = 1U << 31;
constexpr size_t kClaims = 1U << 20;
constexpr size_t kMaxProbes = 256;
std::atomic<Claim *> claims;
std::atomic<uint32_t> lastUnrecordedId;

/// Who has claimed `address`. If no one has, `claimant` does, unless it is zero.
uint32_t ownerOf(uint64_t address, uint32_t claimant) {
  if (!claims) {
    Claim *none = nullptr;
    claims.compare_exchange_strong(none, reinterpret_cast<Claim *>(mapPrivate(kClaims * sizeof(Claim))));
  }
  for (size_t probe = 0; claims && probe < kMaxProbes; ++probe) {
    Claim &claim = claims[(address / 16 + probe) % kClaims];
    uint64_t found = claim.address;
    if (found == 0 && claimant == 0)
      return 0;
    if (found == 0 && claim.address.compare_exchange_strong(found, address))
      return claim.owner = claimant;
    if (found == address)
      return claim.owner;
  }
  return kStub;
}

/// The number that gives 1 when multiplied by `odd`, modulo 2^64. Each step doubles the bits that are right.
uint64_t inverseOf(uint64_t odd) {
  uint64_t inverse = 3 * odd ^ 2;
  for (int step = 0; step < 4; ++step)
    inverse *= 2 - odd * inverse;
  return inverse;
}

} // namespace

bool isOtherTokenOf(Thread &thread, abi::FunctionSlot &function, uint64_t token) {
  const uint64_t ownToken = __atomic_load_n(&function.ownToken, __ATOMIC_ACQUIRE);
  if (token <= abi::kAnnounceLibrary || ownToken == 0 || !thread.sharedSlot)
    return false;
  if (token == ownToken)
    return true;
  const uint64_t stub = token * inverseOf(static_cast<int64_t>(function.signature));
  if (stub >> 48 != 0) // the call had another signature
    return false;
  const uint32_t id = function.id;
  if (const uint32_t owner = ownerOf(stub, 0))
    return owner == (kStub | id);
  if (abi::callToken(targetOfPltStub(stub), function.signature) != ownToken) {
    ownerOf(stub, kStub); // untraced code is calling back, and need not be looked at again
    return false;
  }
  define(thread, format::DefinitionKind::Token, format::TokenDefinition{id, process.id, token});
  ownerOf(stub, kStub | id);
  // Most functions have their callers in one object, so the first stub gets the test that needs no runtime.
  uint64_t expected = ~ownToken;
  __atomic_compare_exchange_n(&function.invertedToken, &expected, ~token, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
  return true;
}

/// Returns where the function stores its linked constants.
MEMREEL_EXPORT MEMREEL_PRESERVING uint64_t *__memreel_introduce_v2() {
  Thread &thread = currentThread();
  // Without a recorder, signal handlers run on the stream that they interrupt, and would use the same scratch.
  if (!process.session)
    thread.signalMask = exchangeSignalMask(kAllSignals);
  return thread.scratch;
}

/// The constants are followed by the module, the recipe's index, the function's address and its signature.
MEMREEL_EXPORT MEMREEL_PRESERVING void __memreel_introduced(abi::FunctionSlot *function, uint32_t constants) {
  Thread &thread = runningThread();
  // What an unrecorded stream introduced, the recorded ones could not use.
  if (thread.isSpare || (!thread.sharedSlot && recorderListens()))
    return;
  const uint64_t *facts = thread.scratch + constants;
  const uint32_t module = registerModule(thread, *reinterpret_cast<const abi::Module *>(facts[0]));
  const auto index = static_cast<uint32_t>(facts[1]);
  const uint64_t address = facts[2];
  const bool hasToken = address != 0 && (!process.session || ownerOf(address, module) == module);
  const format::FunctionDefinition definition{process.session ? ++process.session->lastFunction : ++lastUnrecordedId,
                                              process.id, module, index,
                                              hasToken ? abi::callToken(address, static_cast<int32_t>(facts[3])) : 0};
  define(thread, format::DefinitionKind::Function, definition, thread.scratch, constants * sizeof(uint64_t));
  __atomic_store_n(&function->id, definition.id, __ATOMIC_RELEASE);
  if (hasToken) {
    function->signature = static_cast<int32_t>(facts[3]);
    __atomic_store_n(&function->ownToken, definition.token, __ATOMIC_RELEASE);
    __atomic_store_n(&function->invertedToken, ~definition.token, __ATOMIC_RELEASE);
  }
  if (!process.session)
    exchangeSignalMask(thread.signalMask);
}

} // namespace memreel::runtime
