// Random operations on a std::map and two std::lists whose nodes lie in one pool. It prints the pool at the end, and a
// hash of it after each step, so that a traced run can be compared with the library's own code and with its trace.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>
#include <random>

namespace {

constexpr size_t kNodeWords = 5;
constexpr size_t kNodes = 400;

struct Pool {
  uintptr_t nodes[kNodes][kNodeWords];
  uintptr_t containers[3][6];
} pool;
bool isUsed[kNodes];

template <class Node>
struct PoolAllocator {
  using value_type = Node;
  PoolAllocator() = default;
  template <class Other>
  PoolAllocator(const PoolAllocator<Other> &) {}
  bool operator==(const PoolAllocator &) const { return true; }
  bool operator!=(const PoolAllocator &) const { return false; }

  Node *allocate(size_t) {
    size_t free = 0;
    while (isUsed[free])
      ++free;
    isUsed[free] = true;
    std::fill_n(pool.nodes[free], kNodeWords, 0); // or half of an old pointer would stay beside a node's colour
    return reinterpret_cast<Node *>(pool.nodes[free]);
  }
  void deallocate(Node *node, size_t) {
    isUsed[reinterpret_cast<uintptr_t (*)[kNodeWords]>(node) - pool.nodes] = false;
  }
};

/// Pointers count by their offsets. It is left out of the trace, whose loads would give the values away.
[[gnu::noinline]] uint64_t hashOfPool() {
  uint64_t hash = 0;
  const auto *words = reinterpret_cast<const uintptr_t *>(&pool);
  for (size_t i = 0; i < sizeof pool / sizeof *words; ++i) {
    const uintptr_t offset = words[i] - reinterpret_cast<uintptr_t>(&pool);
    hash = hash * 1000003 + (offset < sizeof pool ? offset : words[i]);
  }
  return hash;
}

[[gnu::noinline]] void printPool() {
  for (size_t i = 0; i < sizeof pool; ++i)
    std::printf("%02x", reinterpret_cast<const unsigned char *>(&pool)[i]);
  std::printf(" %lu\n", reinterpret_cast<uintptr_t>(&pool));
}

} // namespace

int main(int, char **argv) {
  using List = std::list<int, PoolAllocator<int>>;
  auto &map = *new (pool.containers[0]) std::map<int, int, std::less<>, PoolAllocator<std::pair<const int, int>>>;
  List *lists[] = {new (pool.containers[1]) List, new (pool.containers[2]) List};
  std::minstd_rand random(std::strtol(argv[1], nullptr, 10));
  for (int step = 0; step < 3000; ++step) {
    const int key = static_cast<int>(random() % (step % 1000 < 100 ? 4 : 200));
    List &list = *lists[key % 2];
    List &other = *lists[1 - key % 2];
    long seen = 0;
    switch (random() % 9) {
    case 0:
    case 1:
      map[key] = step;
      break;
    case 2:
      map.erase(key);
      break;
    case 3:
      // NOLINTNEXTLINE(modernize-loop-convert): the reverse iterator is what is tested
      for (auto entry = map.rbegin(); entry != map.rend(); ++entry)
        seen = seen * 3 % 1000003 + entry->first;
      for (auto entry = map.cbegin(); entry != map.cend();)
        entry = step % 1000 > 980 ? map.erase(entry) : std::next(std::prev(std::next(entry)));
      break;
    case 4:
      if (list.size() + other.size() < 100)
        list.insert(std::next(list.begin(), key % (list.size() + 1)), step);
      break;
    case 5:
      if (!list.empty() && key % 3 != 0)
        list.pop_back();
      break;
    case 6:
      list.splice(list.begin(), other, std::next(other.begin(), key % (other.size() + 1)), other.end());
      break;
    case 7:
      list.reverse();
      break;
    default:
      list.swap(other);
    }
    std::printf("%ld %lx\n", seen, hashOfPool());
  }
  printPool();
}
