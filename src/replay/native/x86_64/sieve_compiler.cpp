// The code for Yield::Sifted. A tick that is dropped costs nothing, and one that is tested costs a comparison.
#include "replay/native/x86_64/function_compiler.h"

namespace memreel::replay::x86 {
namespace {

using namespace Xbyak::util;
using Xbyak::Label;
using Xbyak::Reg64;
using Xbyak::RegExp;

Xbyak::Address keptField() { return coreField(offsetof(Core, kept)); }

uint64_t inEveryLane(uint64_t lane, uint32_t laneBytes) {
  const uint64_t mask = ~uint64_t{0} >> (64 - 8 * laneBytes);
  return (lane & mask) * (~uint64_t{0} / mask);
}

} // namespace

/// To rax.
void FunctionCompiler::loadAddress(const AccessAddress &address, uint64_t extra) {
  if (address.base)
    a_.lea(rax, ptr[*address.base + (address.offset + extra)]);
  else
    a_.mov(rax, address.offset + extra);
}

/// The access has been made, so its value lies at `place`.
void FunctionCompiler::siftAccess(const Op &op, const AccessAddress &address, const RegExp &place) {
  const SiftedSite &test = function_.siftedOf(op.site);
  if (test.action == SiteTest::Drop)
    return;
  if (test.action == SiteTest::Count) {
    a_.mov(rax, coreField(offsetof(Core, siteCounts)));
    return a_.inc(qword[rax + test.counter * sizeof(uint64_t)]);
  }
  if (test.action == SiteTest::Keep && test.value.laneBytes == 0)
    return keepAccess(op, address, place);

  const auto next = std::make_shared<Label>();
  Label &passes = rarely([this, &op, address, place, next] {
    keepAccess(op, address, place);
    a_.jmp(*next);
  });
  if (test.action == SiteTest::KeepIfWatched) {
    loadAddress(address, op.size - 1);
    a_.sub(rax, coreField(offsetof(Core, watchedFirst)));
    a_.cmp(rax, coreField(offsetof(Core, watchedReach) + op.size * sizeof(uint64_t)));
    a_.jbe(passes);
  } else {
    testValue(op, address, place, passes);
  }
  a_.L(*next);
}

void FunctionCompiler::testValue(const Op &op, const AccessAddress &address, const RegExp &place, Label &passes) {
  const ValueTest &test = function_.siftedOf(op.site).value;
  const uint32_t laneBytes = test.laneBytes;
  if (op.size < laneBytes)
    return;
  if (op.size > laneBytes && laneBytes > 1) {
    loadAddress(address, 0);
    a_.test(al, laneBytes - 1);
    a_.jnz(passes);
  }
  for (const uint64_t wanted : std::span(test.wanted).first(test.count)) {
    const uint64_t lanes = inEveryLane(wanted, laneBytes);
    if (op.size <= std::min<uint32_t>(2 * laneBytes, sizeof(uint64_t))) {
      a_.mov(rax, laneBytes == sizeof(uint64_t) ? lanes : static_cast<uint32_t>(lanes));
      for (uint32_t done = 0; done < op.size; done += laneBytes) {
        a_.cmp(ptr[place + done], rax.changeBit(8 * laneBytes));
        a_.je(passes);
      }
      continue;
    }
    for (uint32_t done = 0; done < op.size; done += 16) {
      const uint32_t bytes = std::min(op.size - done, 16U);
      bytes == 16  ? a_.vmovups(xmm0, ptr[place + done])
      : bytes == 8 ? a_.vmovq(xmm0, qword[place + done])
                   : a_.vmovd(xmm0, dword[place + done]);
      const Xbyak::Address pattern = cache_.pooled(lanes, lanes);
      laneBytes == 1   ? a_.vpcmpeqb(xmm0, xmm0, pattern)
      : laneBytes == 2 ? a_.vpcmpeqw(xmm0, xmm0, pattern)
      : laneBytes == 4 ? a_.vpcmpeqd(xmm0, xmm0, pattern)
                       : a_.vpcmpeqq(xmm0, xmm0, pattern);
      a_.vpmovmskb(eax, xmm0);
      a_.test(eax, (1U << bytes) - 1);
      a_.jnz(passes);
    }
  }
}

void FunctionCompiler::keepAccess(const Op &op, const AccessAddress &address, const RegExp &place) {
  a_.mov(rdx, keptField());
  loadAddress(address, 0);
  a_.mov(qword[rdx + offsetof(Record, address)], rax);
  if (op.size > sizeof(uint64_t)) {
    a_.mov(rax, coreField(offsetof(Core, wide)));
    for (uint32_t done = 0; done < op.size; done += sizeof(uint64_t)) {
      a_.vmovq(xmm0, qword[place + done]);
      a_.vmovq(qword[rax + done], xmm0);
    }
    a_.add(coreField(offsetof(Core, wide)), op.size);
  } else if (op.size >= sizeof(uint32_t)) {
    a_.mov(rax.changeBit(8 * op.size), ptr[place]);
  } else {
    a_.movzx(eax, op.size == 1 ? byte[place] : word[place]);
  }
  a_.mov(qword[rdx + offsetof(Record, value)], rax);
  finishKept(rdx, op.site, true);
}

/// Changes only rax and rcx, since a call holds its callee in rdx.
void FunctionCompiler::siftOperation(const Op &op, const ReplaySite *site) {
  const SiftedSite &test = function_.siftedOf(site);
  if (test.action == SiteTest::Drop && !test.isScaffolding)
    return;
  a_.mov(rcx, keptField());
  if (site->givesFrame) {
    a_.mov(eax, function_.id);
    a_.mov(qword[rcx + offsetof(Record, address)], rax);
    a_.mov(rax, qword[kMirror + (int64_t{op.immediate} - format::kMirrorOrigin)]);
    a_.mov(qword[rcx + offsetof(Record, value)], rax);
  }
  finishKept(rcx, site, !test.isScaffolding);
}

void FunctionCompiler::finishKept(const Reg64 &record, const ReplaySite *site, bool isNeeded) {
  a_.loadAddress(rax, site);
  a_.mov(qword[record + offsetof(Record, site)], rax);
  a_.mov(rax, coreField(offsetof(Core, clockBias)));
  a_.add(rax, kOut);
  a_.mov(qword[record + offsetof(Record, clock)], rax);
  a_.add(record, sizeof(Record));
  a_.mov(keptField(), record);
  if (isNeeded)
    a_.mov(coreField(offsetof(Core, neededUntil)), record);
}

void FunctionCompiler::beforeSiftedCall(const Op &op) {
  if (sifts() && function_.siftedOf(op.site).isScaffolding)
    a_.push(keptField());
}

/// If nothing under the call was needed, drops the records from the call's own on.
void FunctionCompiler::afterSiftedCall(const Op &op) {
  if (!sifts() || !function_.siftedOf(op.site).isScaffolding)
    return;
  a_.pop(rax);
  a_.cmp(rax, coreField(offsetof(Core, neededUntil)));
  a_.cmovb(rax, keptField());
  a_.mov(keptField(), rax);
}

} // namespace memreel::replay::x86
