// Pointer chasing: finds, adds and deletes the entries of a chained hash table. The size is the number of steps.
#include "common.h"

#include <uthash.h>

typedef struct {
  uint32_t key;
  uint32_t visits;
  UT_hash_handle hh;
} Entry;

int main(int argc, char **argv) {
  Entry *table = NULL;
  Entry *entry;
  uint64_t random = 1;
  for (long left = sizeArgument(argc, argv, 2400000); left > 0; left--) {
    const uint32_t key = nextRandom(&random) % 100000;
    HASH_FIND(hh, table, &key, sizeof key, entry);
    if (!entry) {
      entry = calloc(1, sizeof *entry);
      require(entry != NULL, "allocation");
      entry->key = key;
      HASH_ADD(hh, table, key, sizeof key, entry);
    } else if (++entry->visits == 8) {
      HASH_DEL(table, entry);
      free(entry);
    }
  }
  uint64_t checksum = 0;
  Entry *next;
  HASH_ITER(hh, table, entry, next) {
    checksum = mix(checksum, entry->key + entry->visits);
    HASH_DEL(table, entry);
    free(entry);
  }
  return printChecksum(checksum);
}
