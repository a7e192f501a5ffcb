// Callbacks from untraced code: libc's qsort orders records by two keys in turn. The size is the number of records.
#include "common.h"

typedef struct {
  uint32_t id;
  uint32_t score;
  char name[8];
} Record;

static int compareNumbers(uint32_t left, uint32_t right) { return (left > right) - (left < right); }

static int byScore(const void *left, const void *right) {
  const Record *a = left, *b = right;
  return a->score != b->score ? compareNumbers(a->score, b->score) : compareNumbers(a->id, b->id);
}

static int byName(const void *left, const void *right) {
  const Record *a = left, *b = right;
  for (size_t i = 0; i < sizeof a->name; i++)
    if (a->name[i] != b->name[i])
      return a->name[i] - b->name[i];
  return compareNumbers(a->id, b->id);
}

int main(int argc, char **argv) {
  const size_t count = sizeArgument(argc, argv, 850000);
  Record *records = malloc(count * sizeof *records);
  require(records != NULL, "allocation");
  uint64_t random = 1;
  for (size_t i = 0; i < count; i++) {
    records[i].id = i;
    records[i].score = nextRandom(&random) % 100000;
    for (size_t letter = 0; letter < sizeof records->name; letter++)
      records[i].name[letter] = (char)('a' + nextRandom(&random) % 26);
  }
  uint64_t checksum = 0;
  for (int pass = 0; pass < 2; pass++) {
    qsort(records, count, sizeof *records, pass ? byName : byScore);
    for (size_t i = 0; i < count; i++)
      checksum = mix(checksum, records[i].id);
  }
  free(records);
  return printChecksum(checksum);
}
