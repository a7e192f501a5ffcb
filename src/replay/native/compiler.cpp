#include "replay/native/compiler.h"

#if defined(__x86_64__)
#include "replay/native/x86_64/function_compiler.h"

#include <xbyak/xbyak_util.h>
#endif

namespace memreel::replay {

#if defined(__x86_64__)

namespace {

/// Well above what any one operation or case takes, with its rare paths.
constexpr size_t kMaxBytesPerOp = 2048;

class X86Compiler : public NativeCompiler {
public:
  explicit X86Compiler(std::unique_ptr<x86::CodeMemory> memory) : memory_(std::move(memory)), assembler_(*memory_) {}

  void compile(Function &function) override {
    if ((function.ops.size() + function.cases.size() + 1) * kMaxBytesPerOp <= assembler_.room())
      x86::FunctionCompiler(assembler_, function).compile();
  }

  const Op *run(Core &core, const Op &op) const override { return assembler_.entry(&core, op.native); }

private:
  std::unique_ptr<x86::CodeMemory> memory_;
  x86::Assembler assembler_;
};

bool hasNeededInstructions() {
  using Xbyak::util::Cpu;
  static const bool hasThem = Cpu().has(Cpu::tAVX2 | Cpu::tFMA | Cpu::tBMI1 | Cpu::tBMI2 | Cpu::tLZCNT | Cpu::tPOPCNT);
  return hasThem;
}

} // namespace

std::unique_ptr<NativeCompiler> NativeCompiler::create() {
  if (std::getenv("MEMREEL_INTERPRET") || !hasNeededInstructions())
    return nullptr;
  auto memory = std::make_unique<x86::CodeMemory>();
  return memory->isUsable() ? std::make_unique<X86Compiler>(std::move(memory)) : nullptr;
}

#else

std::unique_ptr<NativeCompiler> NativeCompiler::create() { return nullptr; }

#endif

} // namespace memreel::replay
