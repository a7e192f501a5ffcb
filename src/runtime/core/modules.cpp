#include "runtime/core/modules.h"

#include "runtime/core/definitions.h"
#include "runtime/core/process.h"

#include <algorithm>
#include <link.h>
#include <span>

namespace memreel::runtime {
namespace {

constexpr uint32_t kWordsPerDefinition = 4096;

std::atomic<uint32_t> lastUnrecordedId;

/// The objects that the program started with. Only their thread-locals lie at one distance from every thread's
/// pointer; those of a library that is opened later are allocated when first used.
struct LoadedRange {
  uint64_t low;
  uint64_t high;
};
LoadedRange withStaticStorage[256];
uint32_t withStaticStorageCount;
bool hasListedObjects;

int noteObject(dl_phdr_info *object, size_t /*size*/, void * /*data*/) {
  LoadedRange range{UINT64_MAX, 0};
  bool hasThreadLocals = false;
  for (const ElfW(Phdr) &segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    hasThreadLocals |= segment.p_type == PT_TLS;
    if (segment.p_type == PT_LOAD)
      range = {std::min(range.low, object->dlpi_addr + segment.p_vaddr),
               std::max(range.high, object->dlpi_addr + segment.p_vaddr + segment.p_memsz)};
  }
  if (hasThreadLocals && withStaticStorageCount < std::size(withStaticStorage))
    withStaticStorage[withStaticStorageCount++] = range;
  return 0;
}

__attribute__((constructor(101))) void listObjects() {
  if (!hasListedObjects)
    dl_iterate_phdr(noteObject, nullptr);
  hasListedObjects = true;
}

void locateThreadLocals(const abi::Module &module) {
  static thread_local __attribute__((tls_model("initial-exec"))) const abi::Module *asked;
  asked = &module;
  withVectorsSaved([] {
    const abi::Module *slot = asked;
    listObjects();
    const auto address = reinterpret_cast<uint64_t>(slot);
    for (const LoadedRange &range : std::span(withStaticStorage, withStaticStorageCount))
      if (address >= range.low && address < range.high)
        slot->locateThreadLocals(threadPointer());
  });
}

uint32_t defineModule(Thread &thread, const abi::Module &module) {
  uint32_t id = __atomic_load_n(&module.slot->id, __ATOMIC_ACQUIRE);
  if (id != 0)
    return id;
  const format::ModuleDefinition definition{process.session ? ++process.session->lastModule : ++lastUnrecordedId,
                                            process.id};
  define(thread, format::DefinitionKind::Module, definition, module.recipes, module.bytes);
  if (module.threadLocals != 0 && thread.sharedSlot)
    locateThreadLocals(module);
  auto *places = reinterpret_cast<uint64_t *>(module.slot + 1);
  for (uint32_t i = 0; i < module.globals; ++i)
    if (module.addresses[i] != 0)
      places[i] = module.addresses[i];
  const uint32_t words = module.globals + module.threadLocals;
  for (uint32_t first = 0; first < words; first += kWordsPerDefinition)
    define(thread, format::DefinitionKind::Globals, definition, places + first,
           std::min(words - first, kWordsPerDefinition) * sizeof(uint64_t));
  const bool first =
      __atomic_compare_exchange_n(&module.slot->id, &id, definition.id, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  return first ? definition.id : id;
}

} // namespace

/// A module that only holds data has no function to introduce it, so its users do.
uint32_t registerModule(Thread &thread, const abi::Module &module) {
  const uint32_t id = defineModule(thread, module);
  if (thread.sharedSlot && !__atomic_exchange_n(&module.slot->homesAreDefined, 1, __ATOMIC_RELAXED))
    for (const uint64_t home : std::span(module.addresses + module.globals, module.homes))
      if (home != 0)
        defineModule(thread, *reinterpret_cast<const abi::Module *>(home));
  return id;
}

} // namespace memreel::runtime
