// Virtual calls: evaluates random expression trees. The size is the number of trees.
#include "common.h"

#include <array>
#include <functional>
#include <memory>

using Variables = std::array<uint32_t, 8>;

struct Node {
  virtual ~Node() = default;
  virtual uint32_t evaluate(const Variables &variables) const = 0;
};
using Tree = std::unique_ptr<Node>;

struct Literal : Node {
  uint32_t value;
  explicit Literal(uint32_t number) : value(number) {}
  uint32_t evaluate(const Variables &) const override { return value; }
};

struct Variable : Node {
  size_t index;
  explicit Variable(size_t which) : index(which) {}
  uint32_t evaluate(const Variables &variables) const override { return variables[index]; }
};

template <class Operation>
struct Binary : Node {
  Tree left, right;
  uint32_t evaluate(const Variables &variables) const override {
    return Operation()(left->evaluate(variables), right->evaluate(variables));
  }
};

struct Choice : Node {
  Tree left, right;
  uint32_t evaluate(const Variables &variables) const override {
    const uint32_t first = left->evaluate(variables);
    return first % 4 == 0 ? first : right->evaluate(variables);
  }
};

static Tree grow(int depth, uint64_t &random);

template <class Branch>
static Tree growBranch(int depth, uint64_t &random) {
  auto branch = std::make_unique<Branch>();
  branch->left = grow(depth - 1, random);
  branch->right = grow(depth - 1, random);
  return branch;
}

static Tree grow(int depth, uint64_t &random) {
  const uint32_t pick = nextRandom(&random);
  if (depth == 0)
    return pick % 3 == 0 ? Tree(std::make_unique<Literal>(pick)) : std::make_unique<Variable>(pick % 8);
  constexpr std::array kBranches = {growBranch<Binary<std::plus<>>>, growBranch<Binary<std::minus<>>>,
                                    growBranch<Binary<std::multiplies<>>>, growBranch<Binary<std::bit_xor<>>>,
                                    growBranch<Choice>};
  return kBranches[pick % kBranches.size()](depth, random);
}

int main(int argc, char **argv) {
  uint64_t random = 1;
  uint64_t checksum = 0;
  Variables variables = {};
  for (long left = sizeArgument(argc, argv, 180); left > 0; --left) {
    const Tree tree = grow(10, random);
    for (size_t round = 0; round < 200; ++round) {
      variables[round % variables.size()] = nextRandom(&random);
      checksum = mix(checksum, tree->evaluate(variables));
    }
  }
  return printChecksum(checksum);
}
