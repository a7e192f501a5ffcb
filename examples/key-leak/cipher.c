// Encrypts one block with the 8-letter key on its command line. With a second argument, it does so in constant time.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

uint8_t sbox[256];
uint8_t key[8];
uint8_t block[8] = "attack!";

static uint8_t substitute(uint8_t byte) { return sbox[byte]; }

static uint8_t substitute_evenly(uint8_t byte) {
  uint8_t found = 0;
  for (unsigned i = 0; i < 256; ++i)
    found |= sbox[i] & (((i ^ byte) - 1) >> 8);
  return found;
}

int main(int argc, char **argv) {
  if (argc < 2 || strlen(argv[1]) != sizeof key)
    return 2;
  memcpy(key, argv[1], sizeof key);
  for (unsigned i = 0; i < 256; ++i)
    sbox[i] = i * 167 + 99;

  for (unsigned i = 0; i < sizeof block; ++i)
    block[i] = argc > 2 ? substitute_evenly(block[i] ^ key[i]) : substitute(block[i] ^ key[i]);
  for (unsigned i = 0; i < sizeof block; ++i)
    printf("%02x", block[i]);
  puts("");
  return 0;
}
