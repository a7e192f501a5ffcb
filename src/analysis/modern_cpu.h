// Lets a hot loop use the instructions that nearly every x86 now has, in a program that still runs on the others.
#pragma once

#include <cstddef>

namespace memreel::analysis {

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2,bmi,bmi2,popcnt"), gnu::flatten, gnu::noinline]] void runWithAvx2(const Loop &loop) {
  loop();
}
#endif

/// For one who fills an array that another core has last read: claims the part that comes next.
inline void prepareToWriteAfter(const void *place) {
  constexpr size_t kBytesAhead = 1024;
#ifdef __x86_64__
  asm("prefetchw %c1(%0)" : : "r"(place), "i"(kBytesAhead)); // the builtin would only claim it for reading
#else
  __builtin_prefetch(static_cast<const char *>(place) + kBytesAhead, 1);
#endif
}

/// Calls `loop`. It is compiled twice, together with whatever is inlined into it.
template <class Loop>
void runOnModernCpu(const Loop &loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    return runWithAvx2(loop);
#endif
  loop();
}

} // namespace memreel::analysis
