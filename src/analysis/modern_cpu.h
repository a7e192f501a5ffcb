// Lets a hot loop use the instructions that nearly every x86 now has, in a program that still runs on the others.
#pragma once

namespace memreel::analysis {

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2,bmi,bmi2,popcnt"), gnu::flatten, gnu::noinline]] void runWithAvx2(const Loop &loop) {
  loop();
}
#endif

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
