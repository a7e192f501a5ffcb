#include "replay/native/x86_64/function_compiler.h"

#include "replay/native/x86_64/operations.h"

namespace memreel::replay::x86 {
namespace {

using namespace Xbyak::util;
using format::Opcode;
using Xbyak::Label;
using Xbyak::Reg64;

/// Bounds how long the interpreter goes on after it has had to take over.
constexpr unsigned kTicksBetweenEntries = 4;
constexpr uint32_t kMaxInlineWords = 8;
constexpr size_t kFewCases = 4;

} // namespace

FunctionCompiler::FunctionCompiler(Assembler &assembler, Function &function, Shortcuts *shortcuts)
    : a_(assembler), function_(function), shortcuts_(shortcuts), cache_(assembler, function, shortcuts != nullptr) {}

void FunctionCompiler::findTargets() {
  targets_[0].ways = 2;
  for (const Op &op : function_.ops)
    if (op.opcode == Opcode::Jump || op.opcode == Opcode::Branch)
      ++targets_[op.target].ways;
  for (const SwitchCase &option : function_.cases)
    ++targets_[option.target].ways;
  for (auto &[position, target] : targets_)
    if (position > 0 && function_.ops[position - 1].opcode != Opcode::Jump &&
        function_.ops[position - 1].opcode != Opcode::Unreachable)
      ++target.ways;
}

Label &FunctionCompiler::jumpTo(uint32_t position) {
  Target &target = targets_[position];
  if (target.ways == 1)
    target.contents = cache_.contents();
  return target.label;
}

void FunctionCompiler::arriveAt(Op &op, Target &target) {
  a_.L(target.label);
  if (target.contents) {
    cache_.assume(*target.contents);
    ticksSinceEntry_ = kTicksBetweenEntries / 2;
    return;
  }
  cache_.forgetAll();
  op.native = a_.here();
  ticksSinceEntry_ = 0;
}

void FunctionCompiler::compile() {
  findTargets();
  if (shortcuts_)
    shortcuts_->begin(function_, a_);
  a_.align(16);
  for (Op &op : function_.ops) {
    cache_.moveTo(positionOf(op));
    if (const auto target = targets_.find(positionOf(op)); target != targets_.end())
      arriveAt(op, target->second);
    compileOp(op);
  }
  for (auto &[label, code] : rarePaths_) {
    a_.L(label);
    code();
  }
  cache_.emitPool();
  function_.nativeEntry = function_.ops.front().native;
}

Label &FunctionCompiler::rarely(std::function<void()> code) {
  auto &path = rarePaths_.emplace_back();
  path.second = std::move(code);
  return path.first;
}

void FunctionCompiler::leaveTo(const Op &op, const ValueCache::Contents &contents) {
  cache_.save(contents, positionOf(op));
  a_.loadAddress(rax, &op);
  a_.jmp(a_.exit);
}

Label &FunctionCompiler::exitAt(const Op &op) {
  return rarely([this, &op, contents = cache_.contents()] { leaveTo(op, contents); });
}

void FunctionCompiler::offerEntry(Op &op) {
  ticksSinceEntry_ = 0;
  rarely([this, &op, contents = cache_.contents(), code = a_.getCurr()] {
    op.native = a_.here();
    cache_.reload(contents);
    a_.jmp(code);
  });
}

void FunctionCompiler::compileOp(Op &op) {
  const bool isFedBranch = positionOf(op) != 0 && feedsBranch((&op)[-1]);
  if (op.opcode < Opcode::Load || (format::isControl(op.opcode) && op.opcode != Opcode::Unreachable && !isFedBranch))
    showOperation(op);
  if (op.opcode < Opcode::Load)
    return compilePure(op);
  if (format::isControl(op.opcode))
    countInstructions(op);
  switch (op.opcode) {
  case Opcode::Jump:
    if (Label &target = jumpTo(op.target); op.target != positionOf(op) + 1)
      a_.jmp(target);
    return;
  case Opcode::Branch:
    return branch(op);
  case Opcode::Switch:
    return dispatch(op);
  case Opcode::Unreachable:
    return leaveTo(op, cache_.contents());
  default:
    break;
  }
  if (++ticksSinceEntry_ > kTicksBetweenEntries)
    offerEntry(op);
  const bool compiled = compileTick(op);
  if (!compiled)
    leaveTo(op, cache_.contents());
  if (!compiled || op.opcode == Opcode::Call) {
    cache_.forgetAll();
    (&op)[1].native = a_.here();
    ticksSinceEntry_ = 0;
  }
}

/// Leaves the sum in rax, and the flags alone.
void FunctionCompiler::countInstructions(const Op &op) {
  if (function_.yield != Yield::RecordsAndInstructions)
    return;
  a_.mov(rax, coreField(offsetof(Core, instructions)));
  a_.lea(rax, ptr[rax + op.counted]);
  a_.mov(coreField(offsetof(Core, instructions)), rax);
}

void FunctionCompiler::compilePure(const Op &op) {
  if (op.opcode == Opcode::Move && op.size <= kMaxInlineWords)
    return copyWords(op.result, op.operands[0], op.size);
  if (op.opcode == Opcode::Choose && op.size <= kMaxInlineWords)
    return choose(op);
  if (feedsBranch(op))
    return compileComparison(a_, cache_, op);
  const bool hasLanes = op.opcode != Opcode::Move && op.opcode != Opcode::Choose;
  // Piece by piece would be wrong if a piece of the result were a later one of an operand. Recipes never do that.
  if (hasLanes && op.lanes <= 64 &&
      (compileInteger(a_, cache_, op) || compileFloat(a_, cache_, op) || compileVector(a_, cache_, op)))
    return;
  cache_.save(cache_.contents(), positionOf(op));
  a_.loadAddress(rax, &op);
  a_.call(a_.interpret);
  cache_.forgetAll();
}

void FunctionCompiler::copyWords(uint32_t result, format::Operand from, uint32_t words) {
  for (uint32_t done = 0; done < words; done += 2) {
    if (words - done == 1) {
      const Reg64 source = cache_.word(from.word(done));
      const Reg64 copy = from.isConstant() ? source : cache_.freeWord();
      if (copy != source)
        a_.mov(copy, source);
      cache_.define(result + done, copy);
    } else {
      const Xbyak::Xmm source = cache_.vector(from.word(done), 2);
      const Xbyak::Xmm copy = cache_.freeVector();
      a_.vmovaps(copy, source);
      cache_.define(result + done, 2, copy);
    }
  }
}

void FunctionCompiler::choose(const Op &op) {
  for (uint32_t word = 0; word < op.size; ++word) {
    const Reg64 condition = cache_.word(op.operands[2]);
    const Reg64 ifSet = cache_.word(op.operands[0].word(word));
    const Reg64 otherwise = cache_.word(op.operands[1].word(word));
    const Reg64 result = cache_.freeWord();
    a_.mov(result, otherwise);
    a_.test(condition, condition);
    a_.cmovnz(result, ifSet);
    cache_.define(op.result + word, result);
  }
}

/// Such a comparison leaves its result in the flags alone. A recipe's last operation is no comparison.
bool FunctionCompiler::feedsBranch(const Op &op) const {
  const Op *next = &op + 1;
  return isIntegerComparison(op) && next->opcode == Opcode::Branch && !targets_.contains(positionOf(*next)) &&
         next->operands[0] == format::Operand(format::Operand::Register, op.result) &&
         op.result >= function_.recipe->firstLocal &&
         (!shortcuts_ || (shortcuts_->covers(op) && shortcuts_->covers(*next)));
}

void FunctionCompiler::branch(const Op &op) {
  const Op *before = &op - 1;
  if (positionOf(op) == 0 || !feedsBranch(*before)) {
    const Reg64 condition = cache_.word(op.operands[0]);
    a_.test(condition, condition);
    return a_.jnz(jumpTo(op.target));
  }
  Label &target = jumpTo(op.target);
  switch (before->opcode) {
  case Opcode::Equal:
    return a_.je(target);
  case Opcode::NotEqual:
    return a_.jne(target);
  case Opcode::Less:
    return a_.jb(target);
  case Opcode::LessSigned:
    return a_.jl(target);
  case Opcode::LessOrEqual:
    return a_.jbe(target);
  default:
    return a_.jle(target);
  }
}

void FunctionCompiler::search(const Reg64 &value, std::span<const SwitchCase> cases, Label &otherwise) {
  const auto compareWith = [&](const SwitchCase &option) {
    a_.mov(rax, option.value);
    a_.cmp(value, rax);
  };
  if (cases.size() <= kFewCases) {
    for (const SwitchCase &option : cases) {
      compareWith(option);
      a_.je(jumpTo(option.target));
    }
    return a_.jmp(otherwise);
  }
  const uint64_t span = cases.back().value - cases.front().value;
  if (span / 8 > cases.size()) {
    Label upper;
    compareWith(cases[cases.size() / 2]);
    a_.jae(upper);
    search(value, cases.first(cases.size() / 2), otherwise);
    a_.L(upper);
    return search(value, cases.subspan(cases.size() / 2), otherwise);
  }
  // The table's entries are addresses in the writable view.
  Label table;
  a_.mov(rax, 0 - cases.front().value);
  a_.add(rax, value);
  a_.cmp(rax, static_cast<uint32_t>(span));
  a_.ja(otherwise);
  a_.lea(rcx, ptr[rip + table]);
  a_.mov(rdx, a_.here() - a_.getCurr());
  a_.add(rdx, qword[rcx + rax * 8]);
  a_.jmp(rdx);
  a_.align(8);
  a_.L(table);
  const SwitchCase *option = cases.data();
  for (uint64_t offset = 0; offset <= span; ++offset) {
    while (option->value - cases.front().value < offset)
      ++option;
    a_.putL(option->value - cases.front().value == offset ? jumpTo(option->target) : otherwise);
  }
}

void FunctionCompiler::dispatch(const Op &op) {
  Label otherwise;
  search(cache_.word(op.operands[0]), std::span(function_.cases).subspan(op.list.first, op.list.count), otherwise);
  a_.L(otherwise);
}

} // namespace memreel::replay::x86
