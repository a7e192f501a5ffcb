#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <stack>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

struct Holder {
  std::stack<int> indents;
  std::queue<short> waiting;
  std::deque<long> many;
  std::map<int, double> anchors;
  std::map<std::string, int> ages;
  std::set<char> letters;
  std::unordered_map<int, int> tags;
  std::list<int> chain;
  std::forward_list<int> single;
  std::vector<std::string> words;
  std::unique_ptr<int> owner;
  std::shared_ptr<long> shared;
  std::variant<int, std::string> either;
  std::optional<int> some, none;
  const char *text;
} *holder;

__attribute__((noinline)) void look(const Holder &all) { asm volatile("" : : "r"(&all) : "memory"); }

int main() {
  holder = new Holder;
  holder->indents.push(4);
  holder->waiting.push(7);
  for (long number = 0; number < 1000; ++number)
    holder->many.push_back(number);
  holder->many.pop_front();
  holder->anchors = {{3, 1.5}, {1, 2.5}, {2, 0.5}};
  holder->ages["a name that is too long to lie in place"] = 30;
  holder->letters = {'b', 'a'};
  holder->tags[3] = 4;
  holder->chain = {1, 2, 3};
  holder->single = {8, 9};
  holder->words = {"one", "two"};
  holder->owner = std::make_unique<int>(5);
  holder->shared = std::make_shared<long>(6);
  holder->either = "text";
  holder->some = 9;
  holder->text = "hello";
  look(*holder);
  holder->text = nullptr; // filled
}
