// Counts long words in a tree, so that most of the misses are made by the C and C++ libraries.
#include <map>
#include <string>

int main() {
  std::map<std::string, int> counts;
  unsigned state = 1;
  for (int i = 0; i < 60000; i++) {
    state = state * 1664525 + 1013904223;
    ++counts["a word that is too long for the string itself " + std::to_string(state >> 18)];
  }
  return counts.empty();
}
