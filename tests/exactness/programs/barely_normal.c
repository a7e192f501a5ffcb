// A result that only rounding makes normal. Told to flush to zero, AArch64 flushes it and x86-64 does not.
static volatile double barely = 0x1.fffffffffffffp-127;
static volatile float result;

int main(void) {
#ifdef __aarch64__
  __builtin_arm_wsr64("fpcr", 1U << 24);
#endif
  result = (float)barely;
  return 0;
}
