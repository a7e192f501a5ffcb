// What libstdc++ does inside its own binary.
#include "arena.h"

#include <sstream>
#include <unordered_map>

// NOLINTBEGIN(bugprone-*): the point of the test
namespace {

std::istringstream input;
void feed(const char *text) {
  input.clear();
  input.str(text);
}

template <class Number>
void extract() {
  CASE(feed("1"), (input >> *AS(Number, A)).fail());
  CASE((feed("x"), doubted(A, sizeof(Number))), (input >> *AS(Number, A)).fail());
}

template <class... Numbers>
void extractEach() {
  (extract<Numbers>(), ...);
}

void readStreams() {
  extractEach<bool, short, unsigned short, int, unsigned, long, unsigned long, long long, unsigned long long, float,
              double>();
  CASE(feed("ab"), (input >> *A).get(*B).fail());
  CASE(feed("abc"), input.read(A, 9).gcount());
  CASE(feed("abc"), input.readsome(A, 2));
  CASE(feed("one\ntwo"), input.getline(A, 9).getline(B, 9, ',').gcount());
  CASE(feed("too long"), input.getline(A, 4).gcount());
  CASE(feed("one\ntwo"), input.get(A, 9).get(B, 3, ',').gcount());

  std::string *text = AS(std::string, A);
#define EMPTY_STRING new (A) std::string(), put(A, nullptr, sizeof *text, 'o')
  CASE((feed("word "), EMPTY_STRING), (input >> *text).fail());
  CASE((feed("a line that is too long for the string itself\n"), EMPTY_STRING), std::getline(input, *text).fail());
  CASE((feed("a,b"), EMPTY_STRING), std::getline(input, *text, ',').fail());
}

void writeStreams() {
  std::ostringstream output;
  CASE(in(A, "text"), (output << static_cast<const char *>(A)).fail());
  CASE(in(A, "text"), output.write(A, 5).fail());
  CASE(in(A, "text"), (output << std::string_view(A, 5)).fail());
  output.setstate(std::ios::failbit);
  CASE(NOTHING, output.write(reinterpret_cast<const char *>(16), 5).fail());
}

struct Base {
  virtual ~Base() = default;
};
struct Derived : Base {};

void others() {
  CASE(in(A, "text"), std::hash<std::string_view>()({A, 5}));
  CASE((new (A) Derived, put(A, nullptr, 8, 'r')), offset(dynamic_cast<Derived *>(AS(Base, A))));
  CASE(NOTHING, (std::unordered_map<int, int>{{1, 2}}.size()));
}

} // namespace
// NOLINTEND(bugprone-*)

int main() {
  readStreams();
  writeStreams();
  others();
}
