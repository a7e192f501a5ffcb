// Which fields are nearly always written as zero? Scans a trace on all cores, and prints the busiest field first.
#include <memreel/batches.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <map>

struct Writes {
  uint64_t all = 0;
  uint64_t ofZero = 0;
};
using ByField = std::map<std::string_view, Writes>;

static void addBatch(ByField &byField, const memreel::AccessBatch &batch) {
  for (size_t i = 0; i < batch.size(); ++i)
    if (const std::string *name = batch.fields[i] ? batch.fields[i] : batch.objects[i]) {
      Writes &writes = byField[*name];
      ++writes.all;
      writes.ofZero += std::ranges::all_of(batch.values[i], [](uint8_t byte) { return byte == 0; });
    }
}

static void merge(ByField &total, const ByField &part) {
  for (const auto &[name, writes] : part) {
    total[name].all += writes.all;
    total[name].ofZero += writes.ofZero;
  }
}

int main(int argc, char **argv) try {
  if (argc != 2)
    throw memreel::Error("usage: zero-fields TRACE");
  const memreel::Trace trace(argv[1]);
  for (const std::string &gap : trace.gaps())
    std::fprintf(stderr, "warning: %s\n", gap.c_str());

  const memreel::Scanner scanner(trace, {.writes = true, .names = true});
  const auto byField = scanner.reduce<ByField>(addBatch, merge);
  std::vector<std::pair<std::string_view, Writes>> ranked(byField.begin(), byField.end());
  std::ranges::sort(ranked, {}, [](const auto &entry) { return std::pair(~entry.second.all, entry.first); });
  for (const auto &[name, writes] : ranked)
    std::printf("%10" PRIu64 " writes, %10" PRIu64 " of zero  %s\n", writes.all, writes.ofZero,
                std::string(name).c_str());
} catch (const memreel::Error &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
