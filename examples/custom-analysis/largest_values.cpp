// Which 8-byte stores would fit in fewer bits? Prints the largest value that each line stored, busiest line first.
#include <memreel/trace.h>

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <map>

struct Stores {
  uint64_t count = 0;
  uint64_t largest = 0;
};

int main(int argc, char **argv) try {
  if (argc != 2)
    throw memreel::Error("usage: largest-values TRACE");
  const memreel::Trace trace(argv[1]);
  for (const std::string &gap : trace.gaps())
    std::fprintf(stderr, "warning: %s\n", gap.c_str());

  using Line = std::pair<std::string_view, uint32_t>;
  std::map<Line, Stores> byLine;
  memreel::Cursor cursor = trace.read();
  while (const memreel::Access *access = cursor.next()) {
    uint64_t value = 0;
    if (!access->isWrite() || access->value.size() != sizeof value)
      continue;
    std::memcpy(&value, access->value.data(), sizeof value);
    Stores &stores = byLine[{access->site->location->file, access->site->location->line}];
    ++stores.count;
    stores.largest = std::max(stores.largest, value);
  }

  std::vector<std::pair<Line, Stores>> ranked(byLine.begin(), byLine.end());
  std::ranges::sort(ranked, std::greater(), [](const auto &entry) { return entry.second.count; });
  for (const auto &[line, stores] : ranked)
    std::printf("%10" PRIu64 " stores of up to %2d bits  %s:%u\n", stores.count,
                static_cast<int>(std::bit_width(stores.largest)), std::string(line.first).c_str(), line.second);
} catch (const memreel::Error &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
