/* conditional increment */
unsigned long f(unsigned long a, [[maybe_unused]] unsigned long b, [[maybe_unused]] unsigned w,
                [[maybe_unused]] void *p, _Bool c) {
  long x = (int)a;
  if (c)
    ++((unsigned char *)x)[x];
  return 0;
}
