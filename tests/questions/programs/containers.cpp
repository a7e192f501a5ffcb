// Vectors and strings for `show`: sound ones, and ones whose pointer or length is wrong.
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

struct Team {
  std::string name;
  std::vector<std::string> members;
  std::vector<int> scores;
  std::vector<int> none;
};
Team team;
std::string_view dangling;
std::string_view stale;
std::string_view tooLong;
std::vector<std::string> many;
char *volatile later;

static void keep(const void *pointer) { asm volatile("" : : "r"(pointer) : "memory"); }

static std::string_view viewOfFreed(size_t size) {
  char *block = new char[size];
  std::memset(block, 'x', size);
  keep(block);
  const volatile std::string_view view(block, 3);
  const std::string_view copy = const_cast<const std::string_view &>(view);
  delete[] block;
  return copy; // NOLINT(clang-analyzer-cplusplus.NewDelete): that is the point
}

static void local() {
  const std::vector<short> numbers = {4, 5};
  keep(&numbers);
}

int main() {
  team.name = "short";
  team.members = {"Ada", "a name that is too long to lie inside"};
  team.scores = {7, 8, 9};
  team.none = std::vector<int>();
  many.assign(40, std::string(20, 'm'));
  tooLong = {team.members[1].data(), 1000};
  stale = viewOfFreed(200);
  keep(&stale);
  later = new char[200];
  std::memset(later, 'y', 200);
  dangling = viewOfFreed(400);
  local();
  keep(&team);
  _Exit(0);
}
