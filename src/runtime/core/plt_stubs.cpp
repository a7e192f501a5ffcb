#include "runtime/core/plt_stubs.h"

#include "runtime/core/system.h"

namespace memreel::runtime {
namespace {

constexpr uint64_t kStubBytes = 16;

template <class Value>
Value read(uint64_t address) {
  Value value;
  __builtin_memcpy_inline(&value, reinterpret_cast<const void *>(address), sizeof value);
  return value;
}

#if defined(__x86_64__)

uint64_t slotOfStub(uint64_t at) {
  if (read<uint32_t>(at) == 0xfa1e0ff3) // endbr64
    at += 4;
  if (read<uint16_t>(at) == 0xbb41) // mov $index, %r11d, as mold has it
    at += 6;
  else if (read<uint8_t>(at) == 0xf2) // bnd
    ++at;
  return read<uint16_t>(at) == 0x25ff ? at + 6 + read<int32_t>(at + 2) : 0; // jmp *slot(%rip)
}

#else

uint64_t slotOfStub(uint64_t at) {
  if (read<uint32_t>(at) == 0xd503245f) // bti c
    at += 4;
  const auto page = read<uint32_t>(at);
  const auto load = read<uint32_t>(at + 4);
  if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211) // adrp x16, slot; ldr x17, [x16, slot]
    return 0;
  const int64_t pages = static_cast<int32_t>(page << 8) >> 13 << 2 | (page >> 29 & 3);
  return (at & ~uint64_t{0xfff}) + pages * 0x1000 + (load >> 10 & 0xfff) * sizeof(uint64_t);
}

#endif

} // namespace

uint64_t targetOfPltStub(uint64_t address) {
  const uint64_t slot = isReadable(address) && isReadable(address + kStubBytes - 8) ? slotOfStub(address) : 0;
  return slot != 0 && isReadable(slot) ? read<uint64_t>(slot) : 0;
}

} // namespace memreel::runtime
