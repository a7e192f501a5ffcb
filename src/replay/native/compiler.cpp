#include "replay/native/compiler.h"

#include "replay/slowdown.h"

#if defined(__x86_64__)
#include "replay/native/x86_64/function_compiler.h"

#include <xbyak/xbyak_util.h>
#endif

namespace memreel::replay {
namespace {

std::atomic<void (*)(const char *)> slowdownListener = nullptr;

} // namespace

void onSlowdown(void (*listener)(const char *cause)) { slowdownListener = listener; }

#if defined(__x86_64__)

namespace {

void noteSlowdown(const char *cause) {
  if (const auto listener = slowdownListener.exchange(nullptr))
    listener(cause);
}

/// Well above what any one operation or case takes, with its rare paths.
constexpr size_t kMaxBytesPerOp = 4096;

class X86Compiler : public NativeCompiler {
public:
  explicit X86Compiler(std::unique_ptr<x86::CodeMemory> memory) : memory_(std::move(memory)), assembler_(*memory_) {}

  void compile(Function &function, Shortcuts *shortcuts) override {
    if ((function.ops.size() + function.cases.size() + 1) * kMaxBytesPerOp <= assembler_.room())
      x86::FunctionCompiler(assembler_, function, shortcuts).compile();
    else
      noteSlowdown("a function is too large to compile");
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
  if (std::getenv("MEMREEL_INTERPRET"))
    return nullptr;
  if (!hasNeededInstructions()) {
    noteSlowdown("this processor lacks AVX2, FMA or BMI2");
    return nullptr;
  }
  auto memory = std::make_unique<x86::CodeMemory>();
  if (memory->isUsable())
    return std::make_unique<X86Compiler>(std::move(memory));
  noteSlowdown("no memory for compiled code could be had; raise `ulimit -v` and `ulimit -f`, if they are set");
  return nullptr;
}

#else

std::unique_ptr<NativeCompiler> NativeCompiler::create() { return nullptr; }

#endif

} // namespace memreel::replay
