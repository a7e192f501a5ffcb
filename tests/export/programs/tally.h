static inline __attribute__((always_inline)) void addTo(volatile long *total, long amount) { *total += amount; }
