#include "runtime/core/sandbox.h"

#include "format/system_calls.h"
#include "runtime/core/system.h"

#include <linux/audit.h>
#include <linux/seccomp.h>

namespace memreel::runtime {
namespace {

constexpr uint32_t kMaxFilters = 256;
constexpr uint32_t kMaxInstructions = 2 * BPF_MAXINSNS;

#if defined(__x86_64__)
constexpr uint32_t kAuditArchitecture = AUDIT_ARCH_X86_64;
#else
constexpr uint32_t kAuditArchitecture = AUDIT_ARCH_AARCH64;
#endif

/// With no instructions it allows nothing. That serves for strict mode, and for a filter that there is no room to copy.
struct Filter {
  uint32_t first;
  uint32_t length;
  std::atomic<uint32_t> enforced;
};

Filter filters[kMaxFilters + 1]; // the last stands for all further ones
std::atomic<uint32_t> filterCount;
sock_filter instructions[kMaxInstructions];
uint32_t instructionCount;

uint32_t forbiddenMask;
bool onlyLoaderCalls;
std::atomic<uint32_t> checkedCalls;

uint32_t calculate(uint32_t operation, uint32_t left, uint32_t right) {
  switch (operation) {
  case BPF_ADD:
    return left + right;
  case BPF_SUB:
    return left - right;
  case BPF_MUL:
    return left * right;
  case BPF_DIV:
    return left / right;
  case BPF_AND:
    return left & right;
  case BPF_OR:
    return left | right;
  case BPF_XOR:
    return left ^ right;
  case BPF_LSH:
    return left << (right & 31);
  case BPF_RSH:
    return left >> (right & 31);
  default:
    return -left;
  }
}

bool holds(uint32_t condition, uint32_t left, uint32_t right) {
  switch (condition) {
  case BPF_JEQ:
    return left == right;
  case BPF_JGT:
    return left > right;
  case BPF_JGE:
    return left >= right;
  default:
    return (left & right) != 0;
  }
}

/// The 32 bits at `offset` in the kernel's seccomp_data.
uint32_t wordOf(const SystemCall &call, uint32_t offset) {
  if (offset < offsetof(seccomp_data, instruction_pointer))
    return offset == offsetof(seccomp_data, nr) ? static_cast<uint32_t>(call.number) : kAuditArchitecture;
  const uint64_t value = offset < offsetof(seccomp_data, args)
                             ? reinterpret_cast<uint64_t>(&checkedSystemCall)
                             : call.arguments[(offset - offsetof(seccomp_data, args)) / 8 % 6];
  return static_cast<uint32_t>(value >> (offset % 8 * 8));
}

/// Runs classic BPF. The kernel has not checked the program yet, so it may be malformed.
uint32_t verdictOf(const Filter &filter, const SystemCall &call) {
  uint32_t accumulator = 0;
  uint32_t index = 0;
  uint32_t memory[BPF_MEMWORDS];
  for (uint64_t at = 0; at < filter.length; ++at) {
    const sock_filter &step = instructions[filter.first + at];
    const uint32_t operand = BPF_SRC(step.code) == BPF_X ? index : step.k;
    switch (BPF_CLASS(step.code)) {
    case BPF_LD:
    case BPF_LDX: {
      const uint32_t mode = BPF_MODE(step.code);
      (BPF_CLASS(step.code) == BPF_LD ? accumulator : index) = mode == BPF_ABS   ? wordOf(call, step.k)
                                                               : mode == BPF_MEM ? memory[step.k % BPF_MEMWORDS]
                                                               : mode == BPF_LEN ? sizeof(seccomp_data)
                                                                                 : step.k;
      break;
    }
    case BPF_ST:
    case BPF_STX:
      memory[step.k % BPF_MEMWORDS] = BPF_CLASS(step.code) == BPF_ST ? accumulator : index;
      break;
    case BPF_ALU:
      if (BPF_OP(step.code) == BPF_DIV && operand == 0)
        return SECCOMP_RET_KILL;
      accumulator = calculate(BPF_OP(step.code), accumulator, operand);
      break;
    case BPF_JMP:
      at += BPF_OP(step.code) == BPF_JA ? step.k : holds(BPF_OP(step.code), accumulator, operand) ? step.jt : step.jf;
      break;
    case BPF_RET:
      return BPF_RVAL(step.code) == BPF_A ? accumulator : step.k;
    default:
      if (BPF_MISCOP(step.code) == BPF_TAX)
        index = accumulator;
      else
        accumulator = index;
    }
  }
  return SECCOMP_RET_KILL;
}

bool filterAllows(const Filter &filter, const SystemCall &call) {
  const uint32_t action = verdictOf(filter, call) & SECCOMP_RET_ACTION_FULL;
  return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool inheritedFiltersAllow(long number) {
  if (onlyLoaderCalls) {
    for (const long call : format::kLoaderCalls)
      if (call == number)
        return true;
    return false;
  }
  for (uint32_t rest = forbiddenMask; rest != 0; rest &= rest - 1)
    if (format::kOptionalCalls[__builtin_ctz(rest)] == number)
      return false;
  return true;
}

/// Libraries probe for seccomp with null pointers, and expect EFAULT.
bool canCopy(const sock_fprog *program) {
  return program && program->filter && program->len <= kMaxInstructions - instructionCount;
}

} // namespace

bool sandboxAllows(const SystemCall &call) {
  for (uint32_t i = 0, count = filterCount; i < count; ++i)
    if (filters[i].enforced != 0 && !filterAllows(filters[i], call))
      return false;
  return inheritedFiltersAllow(call.number);
}

void forbidCalls(uint32_t mask) { forbiddenMask = mask & ((1ULL << format::kOptionalCalls.size()) - 1); }

void allowOnlyLoaderCalls() { onlyLoaderCalls = true; }

NewFilter::NewFilter(const sock_fprog *program) : index_(filterCount < kMaxFilters ? filterCount.load() : kMaxFilters) {
  if (index_ < kMaxFilters && canCopy(program)) {
    filters[index_].first = instructionCount;
    filters[index_].length = program->len;
    copyBytes(instructions + instructionCount, program->filter, program->len * sizeof(sock_filter));
    instructionCount += program->len;
  }
  filterCount = index_ + 1;
}

bool NewFilter::allows(const SystemCall &call) const { return filterAllows(filters[index_], call); }
void NewFilter::enforce() const { ++filters[index_].enforced; }
void NewFilter::withdraw() const { --filters[index_].enforced; }

CheckedCall::CheckedCall() { ++checkedCalls; }
CheckedCall::~CheckedCall() { --checkedCalls; }

void CheckedCall::waitForOthers() {
  // The count stays up for good if a signal handler jumped away from a call, so the wait has an end.
  constexpr unsigned kMaxNaps = 200;
  constexpr long kNapNanoseconds = 1'000'000;
  for (unsigned naps = 0; naps < kMaxNaps && checkedCalls != 0; ++naps)
    nap(kNapNanoseconds);
}

} // namespace memreel::runtime
