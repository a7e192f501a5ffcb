// Uses each form of NEON's structured loads and stores, and a loop that the vectoriser would give to SVE.
// Prints the address and the final bytes of what it wrote.
#include <stdint.h>
#include <stdio.h>
#if defined(__aarch64__)
#include <arm_neon.h>
#endif

struct {
  uint8_t bytes[64];
  uint16_t halves[24];
  float reals[12];
  uint32_t lanes[4];
  uint64_t repeated[4];
  uint8_t interleaved[48];
  int scaled[200];
} out;
uint8_t in[800] __attribute__((aligned(8)));

__attribute__((noinline)) void scale(int *restrict to, const int *restrict from, int count) {
  for (int i = 0; i < count; i++)
    to[i] = from[i] % 1000 * 3 + 1;
}

int main(int argc, char **argv) {
  (void)argv;
  for (int i = 0; i < 800; i++)
    in[i] = (uint8_t)((i * 37 + argc) % 61);
#if defined(__aarch64__)
  uint8x16x4_t quads = vld4q_u8(in);
  quads.val[1] = vaddq_u8(quads.val[1], quads.val[3]);
  vst1q_u8_x4(out.bytes, quads);
  vst3q_u16(out.halves, vld1q_u16_x3((const uint16_t *)(in + 2)));
  const float32x4x3_t triples = vld3q_f32((const float *)(in + 4));
  vst1q_f32_x3(out.reals, triples);
  uint32x2x4_t lanes = vld4_dup_u32((const uint32_t *)(in + 8));
  lanes = vld4_lane_u32((const uint32_t *)(in + 40), lanes, 1);
  lanes.val[2] = vadd_u32(lanes.val[2], vrev64_u32(lanes.val[0]));
  vst4_lane_u32(out.lanes, lanes, 1);
  vst2q_u64(out.repeated, vld2q_dup_u64((const uint64_t *)(in + 16)));
  vst3q_u8(out.interleaved, vld1q_u8_x3(in + 5));
#endif
  scale(out.scaled, (const int *)in, 199 + argc);
  printf("%p ", (void *)&out);
  for (size_t i = 0; i < sizeof out; i++)
    printf("%02x", ((const volatile uint8_t *)&out)[i]);
}
