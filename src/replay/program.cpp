#include "replay/program.h"

#include "replay/native/compiler.h"

#include <algorithm>

namespace memreel::replay {
namespace {

using format::Opcode;

/// Beyond this many, the programs that no replay is using are dropped.
constexpr size_t kKeptPrograms = 8;

void linkSwitch(Function &function, Op &op) {
  const size_t first = function.cases.size();
  for (auto pairs = function.entries(op.list); !pairs.empty(); pairs = pairs.subspan(2))
    function.cases.push_back(
        {function.constants[function.linked(format::Operand::decode(pairs[0])).index()], pairs[1]});
  std::ranges::sort(std::span(function.cases).subspan(first), {}, &SwitchCase::value);
  op.list = {static_cast<uint32_t>(first), op.list.count / 2};
}

void linkAccess(const Function &function, Op &op) {
  const uint64_t inFrame = op.operands[1] ? function.constants[op.operands[1].index()] : 0;
  op.offset = static_cast<int64_t>(inFrame + op.immediate);
  if (op.offset < -format::kMaxMirrorOffset || op.offset > format::kMaxMirrorOffset)
    throwMalformed("an access that lies outside the mirror");
}

void linkOps(Function &function, const FunctionCode &code) {
  const ReplaySite *site = code.sites.data();
  function.ops.reserve(code.recipe.instructions.size());
  for (const format::Instruction &instruction : code.recipe.instructions) {
    Op &op = function.ops.emplace_back(Op{instruction});
    op.function = &function;
    for (format::Operand &operand : op.operands)
      operand = function.linked(operand);
    if (format::takesOneTick(op.opcode) || format::isRange(op.opcode))
      op.site = site;
    site += siteCountOf(op.opcode);
    if (op.opcode == Opcode::Switch)
      linkSwitch(function, op);
    if (op.opcode == Opcode::Load || op.opcode == Opcode::Store)
      linkAccess(function, op);
  }
}

} // namespace

Program::Program(const Catalog &catalog, uint32_t process, Yield yield, Sieve sieve)
    : catalog_(catalog), process_(process), yield_(yield), sieve_(std::move(sieve)),
      compiler_(NativeCompiler::create()),
      shortcuts_(compiler_ && sieve_.shortcutsOf ? sieve_.shortcutsOf(process) : nullptr) {}

Program::~Program() = default;

const Function &Program::link(const FunctionEntry *entry) {
  if (!entry)
    throw Error("it calls a function that the trace does not define");
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Function> &known = functions_[entry];
  if (known)
    return *known;

  const Module &module = catalog_.module(entry->definition.module);
  const FunctionCode &code = module.function(entry->definition.index);
  if (entry->constants.size() != code.recipe.linkedWords)
    throwMalformed("a function whose constants do not fit its recipe");
  auto function = std::make_unique<Function>();
  function->parameterWords = code.recipe.parameterWords;
  function->registers = code.recipe.registers;
  function->id = entry->definition.id;
  function->module = entry->definition.module;
  function->mirrorMask = module.mirrorMask();
  function->yield = yield_;
  function->recipe = &code.recipe;
  function->constants = code.recipe.literals;
  function->constants.insert(function->constants.end(), entry->constants.begin(), entry->constants.end());
  linkOps(*function, code);
  if (yield_ == Yield::Sifted)
    sift(*function, code);
  if (compiler_)
    compiler_->compile(*function, shortcuts_.get());
  known = std::move(function);
  return *known;
}

void Program::sift(Function &function, const FunctionCode &code) {
  function.firstSite = code.sites.data();
  for (const ReplaySite &site : code.sites) {
    SiftedSite &sifted = function.sifted.emplace_back(SiftedSite{sieve_.test(site)});
    if (site.kind > SiteKind::Write) {
      sifted = {{sifted.action == SiteTest::Keep ? SiteTest::Keep : SiteTest::Drop}};
      sifted.isScaffolding = sifted.action == SiteTest::Drop && sieve_.followsCalls && site.changesCalls();
    } else if (sifted.value.passesNone()) {
      sifted = {};
    } else if (sifted.action == SiteTest::Count && (site.size == 0 || countedSites_.size() == kMaxCountedSites)) {
      sifted.action = SiteTest::Keep;
    } else if (sifted.action == SiteTest::Count) {
      sifted.counter = countedSites_.size();
      countedSites_.push_back(&site);
    }
  }
}

std::vector<const ReplaySite *> Program::countedSites() {
  const std::lock_guard lock(mutex_);
  return countedSites_;
}

std::shared_ptr<Program> ProgramCache::of(uint32_t process) {
  const std::lock_guard lock(mutex_);
  if (programs_.size() > kKeptPrograms && !programs_.contains(process))
    std::erase_if(programs_, [](const auto &entry) { return entry.second.use_count() == 1; });
  std::shared_ptr<Program> &known = programs_[process];
  if (!known)
    known = std::make_shared<Program>(catalog_, process, yield_, sieve_);
  return known;
}

} // namespace memreel::replay
