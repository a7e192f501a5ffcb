/* conditional increment */
unsigned long f(unsigned long a, unsigned long b, unsigned w, void *p, _Bool c) {
  long x = (int)a;
  if (c)
    ++((unsigned char *)x)[x];
  return 0;
}
