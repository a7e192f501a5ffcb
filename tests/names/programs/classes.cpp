// See objects.c for the comments.
#include <array>
#include <atomic>
#include <list>
#include <memory>
#include <optional>
#include <vector>

template <class T>
void keep(const T &value) {
  asm volatile("" : : "r"(&value) : "memory");
}

namespace shapes {

struct Base {
  virtual ~Base() = default;
  int id = 0;
  int hidden = 0;
};
struct Tag {};
struct Circle : Tag, Base {
  int hidden = 0;
  double radius = 0;
  static inline int made = 0;
};
struct Point {
  float x, y;
};
enum class Mode { Off, On };
Mode mode;
int total;
std::vector<Point> points;
std::unique_ptr<Point> owned;

} // namespace shapes

namespace other {
int total;
} // namespace other

struct Counted {
  ~Counted() { keep(*this); }
  int value;
};

struct Row : std::array<short, 2> {};
struct Wrapped {
  std::array<Row, 2> rows;
  std::array<std::array<int, 3>, 2> grid;
  std::atomic<long> hits;
  std::optional<shapes::Point> corner;
  std::optional<int> emptied;
} wrapped;

struct Shared {
  int common = 0;
};
struct Left : virtual Shared {
  int left = 0;
};
struct Right : virtual Shared {
  long right = 0;
};
struct Diamond : Left, Right {
  int own = 0;
} diamond;
Right alone;
Right *partOfDiamond, *wholeRight;

using namespace shapes;

[[gnu::always_inline]] inline void inlined(int index) {
  int scratch[4];
  scratch[index] = 1; // inlined::scratch[1] | int
  keep(scratch);
}

int main(int argc, char **) {
  total = 1;        // shapes::total | int
  other::total = 2; // other::total | int
  Circle::made = 3; // shapes::Circle::made | int
  mode = Mode::On;  // shapes::mode | shapes::Mode

  Base *base = new Circle; // @circle
  keep(base);
  base->id = 4; // heap@classes.cpp:LINE:circle#1.id | int | shapes::Circle.id
  keep(base);
  base->hidden = 5; // heap@classes.cpp:LINE:circle#1.shapes::Base::hidden | int
  keep(base);
  static_cast<Circle *>(base)->radius = 6; // heap@classes.cpp:LINE:circle#1.radius | double
  keep(base);

  auto *counted = new Counted[argc + 2]; // @counted
  counted[2].value = 7;                  // heap@classes.cpp:LINE:counted#1[2].value | int | Counted.value
  keep(counted);

  points.resize(argc + 4); // @resize
  keep(points);
  points[3].y = 8;                   // heap@classes.cpp:LINE:resize#1[3].y | float | shapes::Point.y
  owned = std::make_unique<Point>(); // @owned
  keep(owned);
  owned->x = 9; // heap@classes.cpp:LINE:owned#1.x | float
  keep(owned);

  std::list<Point> chain;
  chain.emplace_back(); // @chain
  keep(chain);
  chain.back().y = 10; // heap@classes.cpp:LINE:chain#1._M_storage.y | float
  keep(chain);

  *reinterpret_cast<short *>(&wrapped.rows) = 11; // wrapped.rows[0]._M_elems[0] | short
  keep(wrapped);
  wrapped.grid[1][argc] = 12; // wrapped.grid[1][1] | int | Wrapped.grid[]
  wrapped.corner = {1, 13};
  wrapped.hits = 14;
  wrapped.emptied = 1;
  keep(wrapped);
  wrapped.emptied.reset();
  keep(wrapped);

  diamond.common = 15; // diamond.common | int
  alone.common = 16;   // alone.common | int
  keep(diamond);
  diamond.own = 17; // diamond.own | int
  partOfDiamond = &diamond;
  wholeRight = &alone;
  keep(partOfDiamond);
  keep(wholeRight);

  inlined(argc);
  return 0;
}
