#include "errors/threads/speculated_loads.h"

#include "replay/contents.h"
#include "replay/recipe_check.h"

#include <algorithm>
#include <set>

namespace memreel::errors {
namespace {

using format::Opcode;
using format::Operand;
using replay::Op;

/// How far a loaded value is followed, which keeps the time in step with the length of a huge block.
constexpr size_t kMostOperations = 256;

/// The registers that hold the loaded value, or one that cannot be computed without it.
class Dependents {
public:
  bool has(Operand operand, uint32_t words) const {
    return operand.kind() == Operand::Register && words != 0 &&
           std::ranges::any_of(registers_, [&](uint32_t index) { return index - operand.index() < words; });
  }
  bool hasAnyBelow(uint32_t limit) const {
    return std::ranges::any_of(registers_, [&](uint32_t index) { return index < limit; });
  }
  void setResult(const Op &op, bool depends) {
    const uint32_t words = replay::wordsWritten(op);
    std::erase_if(registers_, [&](uint32_t index) { return index - op.result < words; });
    for (uint32_t word = 0; depends && word < words; ++word)
      registers_.push_back(op.result + word);
  }
  bool empty() const { return registers_.empty(); }

private:
  std::vector<uint32_t> registers_;
};

bool isChoice(const Op &op) { return op.opcode == Opcode::Choose || op.opcode == Opcode::Select; }

/// What `c ? a : b` and `a && b` become, and how a vector load drops the elements between those that a loop reads.
bool mayIgnore(const Op &op, unsigned operand, const Op &load) {
  if (op.opcode == Opcode::Shuffle || op.opcode == Opcode::Extract)
    return load.size > sizeof(uint64_t);
  return isChoice(op) ? operand < 2 : (op.opcode == Opcode::And || op.opcode == Opcode::Or) && op.bits == 1;
}

/// A load whose value has an effect within its block is the source's own. Any other is suspect if it feeds a choice,
/// or has no line: LLVM takes that from an instruction which it moves to where it runs more often.
bool isSpeculated(const replay::Function &function, const Op &load) {
  Dependents dependents;
  dependents.setResult(load, true);
  bool feedsChoice = false;
  const std::span<const Op> later(&load + 1, function.ops.data() + function.ops.size());
  for (const Op &op : later.first(std::min(later.size(), kMostOperations))) {
    bool needsValue = op.opcode == Opcode::Call && std::ranges::any_of(function.entries(op.list), [&](uint32_t word) {
                        return dependents.has(Operand::decode(word), 1);
                      });
    for (unsigned operand = 0; operand < op.operands.size(); ++operand)
      if (dependents.has(op.operands[operand], replay::wordsRead(op, operand)))
        (mayIgnore(op, operand, load) ? feedsChoice : needsValue) = true;
    if (needsValue && (op.opcode >= Opcode::Load || isChoice(op)))
      return false;
    dependents.setResult(op, needsValue);
    if (format::isControl(op.opcode) || op.opcode == Opcode::Return || dependents.empty())
      break;
  }
  return load.site->location->line == 0 || (feedsChoice && !dependents.hasAnyBelow(function.recipe->firstLocal));
}

} // namespace

std::vector<bool> findSpeculatedLoads(const Trace &trace) {
  const Trace::Contents &contents = trace.contents();
  std::vector<bool> speculated;
  std::set<const format::Recipe *> seen;
  for (const auto &[id, entry] : contents.index().functions) {
    const replay::Function *function = nullptr;
    std::shared_ptr<replay::Program> program;
    try {
      program = contents.programs(replay::Yield::Records)->of(entry.definition.process);
      function = &program->byId(id);
    } catch (const Error &) {
      continue; // each epoch that runs this function fails, and says why
    }
    if (!seen.insert(function->recipe).second)
      continue;
    speculated.resize(contents.catalog().siteCount());
    for (const Op &op : function->ops)
      if (op.opcode == Opcode::Load && !op.site->atomic && !op.site->range && !op.site->library)
        speculated[op.site->id] = isSpeculated(*function, op);
  }
  return speculated;
}

} // namespace memreel::errors
