#include "guard/host/probe.h"

#include "guard/host/crash.h"

#include <fmt/core.h>

#include <algorithm>

namespace memreel::guard {
namespace {

using Verdict = ProbeResult::Verdict;

constexpr double kSecondsPerRun = 30;
constexpr const char *kTriple = "aarch64-unknown-linux-gnu";

struct Case {
  Verdict ProbeResult::*column;
  bool globalIsel;
  std::string_view ir;   // The body of f(i64 %a, i64 %b, i1 %c), after `%x = sext (trunc %a)`.
  std::string_view rust; // The body of f(a, b), after `let x = a as i32 as isize`.
};

// Typed pointers, which old versions need and new ones still read.
constexpr std::string_view kIndexSelf = R"(
  %base = inttoptr i64 %x to i8*
  %p = getelementptr i8, i8* %base, i64 %x
  %v = load i8, i8* %p
  ret i8 %v)";
constexpr std::string_view kIndexSelfInRust = "*at(x, x)";

constexpr std::string_view kOtherBlock = R"(
  br i1 %c, label %update, label %done
update:
  %again = trunc i64 %a to i32
  %y = sext i32 %again to i64
  %sum = add i64 %x, %y
  %p = inttoptr i64 %sum to i8*
  %v = load i8, i8* %p
  %next = add i8 %v, 1
  store i8 %next, i8* %p
  ret i8 0
done:
  ret i8 7)";

constexpr std::string_view kTwoAccesses = R"(
  %base = inttoptr i64 %x to i8*
  %p = getelementptr i8, i8* %base, i64 %x
  %other = inttoptr i64 %b to i8*
  %q = getelementptr i8, i8* %other, i64 %x
  %first = load volatile i8, i8* %q
  %second = load volatile i8, i8* %p
  %v = sub i8 %first, %second
  ret i8 %v)";
constexpr std::string_view kTwoAccessesInRust = "read(at(b, x)); read(at(x, x))";

constexpr Case kCases[] = {
    {&ProbeResult::direct, false, kIndexSelf, kIndexSelfInRust},
    {&ProbeResult::throughCopy, true, kIndexSelf, kIndexSelfInRust},
    {&ProbeResult::throughCopy, false, kOtherBlock, ""},
    {&ProbeResult::silent, true, kTwoAccesses, kTwoAccessesInRust},
};

constexpr std::string_view kRustWithCore = R"(#![no_std]
use core::ptr::read_volatile as read;
#[inline(always)] unsafe fn at(base: isize, index: isize) -> *const u8 { (base as *const u8).wrapping_offset(index) }
)";

// For a toolchain without AArch64's standard library.
constexpr std::string_view kRustWithoutCore = R"(#![feature(no_core, lang_items, intrinsics, rustc_attrs)]
#![no_core]
#[lang = "pointee_sized"] pub trait PointeeSized {}
#[lang = "meta_sized"] pub trait MetaSized: PointeeSized {}
#[lang = "sized"] pub trait Sized: MetaSized {}
#[lang = "copy"] pub trait Copy {}
impl Copy for u8 {}
impl Copy for isize {}
#[rustc_intrinsic] unsafe fn arith_offset<T>(base: *const T, index: isize) -> *const T;
#[rustc_intrinsic] unsafe fn volatile_load<T>(address: *const T) -> T;
#[inline(always)] unsafe fn read(address: *const u8) -> u8 { volatile_load(address) }
#[inline(always)] unsafe fn at(base: isize, index: isize) -> *const u8 { arith_offset(base as *const u8, index) }
)";

class Prober {
public:
  explicit Prober(const Compiler &compiler) : compiler_(compiler) {}

  ProbeResult probe() {
    ProbeResult result{.compiler = compiler_, .whyNotTested = findObstacle()};
    if (!result.whyNotTested.empty())
      return result;
    result = tryAllCases({});
    if (!result.isAffected())
      return result;
    if (const Words flag = compiler_.llvmOptions({kFoldOff}); tryAllCases(flag).worst() == Verdict::Ok)
      result.flag = flag;
    if (const Words plugin = compiler_.pluginOptions(); !plugin.empty() && tryAllCases(plugin).worst() == Verdict::Ok)
      result.plugin = plugin;
    return result;
  }

private:
  bool isRust() const { return compiler_.kind == Compiler::Kind::Rustc; }

  // Why this compiler cannot compile even a harmless function for AArch64.
  std::string findObstacle() {
    constexpr Case kHarmless{nullptr, false, "\n  ret i8 0", "read(at(b, x))"};
    Outcome outcome = compile(kHarmless, {});
    if (!outcome.succeeded() && isRust()) {
      rustPrelude_ = kRustWithoutCore;
      if (compile(kHarmless, {}).succeeded())
        return "";
      return fmt::format("it lacks AArch64's library; run `rustup target add {}`", kTriple);
    }
    return outcome.succeeded() ? ""
           : outcome.stopped() ? "it hangs"
                               : "it cannot compile for AArch64: " + firstError(outcome);
  }

  Outcome compile(const Case &test, const Words &extra) {
    const std::string source = scratch_ / (isRust() ? "probe.rs" : "probe.ll");
    writeFile(source,
              isRust()
                  ? fmt::format(
                        "{}#[no_mangle] pub unsafe fn f(a: i64, b: isize) -> u8 {{ let x = a as i32 as isize; {} }}\n",
                        rustPrelude_, test.rust)
                  : fmt::format("define i8 @f(i64 %a, i64 %b, i1 %c) {{\n  %low = trunc i64 %a to i32\n"
                                "  %x = sext i32 %low to i64{}\n}}\n",
                                test.ir));
    const std::string triple = kTriple;
    Words command{compiler_.command};
    if (isRust())
      command =
          command + Words{"--target", triple, "--crate-type=lib", "--edition=2021", "-O", "--emit=obj", "-Awarnings"};
    else if (compiler_.kind == Compiler::Kind::Llc)
      command = command + Words{"-mtriple=" + triple, "-O2", "-filetype=obj"};
    else
      command = command + Words{"--target=" + triple,  "-O2", "-c", "-w", "-fno-crash-diagnostics", "-Xclang",
                                "-disable-llvm-passes"};
    if (test.globalIsel)
      command = command + compiler_.llvmOptions({"-global-isel"});

    RunOptions options{.deadline = secondsFromNow(kSecondsPerRun), .environment = {"RUSTC_ICE=0"}};
    // Only for doing without `core`. A plugin is tried without it, so it is offered only where it really loads.
    if (rustPrelude_ == kRustWithoutCore && (extra.empty() || !extra[0].starts_with("-Z")))
      options.environment.emplace_back("RUSTC_BOOTSTRAP=1");
    const Outcome outcome = run(command + extra + Words{source, "-o", scratch_ / "probe.o"}, options);
    throwIfInterrupted();
    return outcome;
  }

  ProbeResult tryAllCases(const Words &extra) {
    ProbeResult result{compiler_, Verdict::Ok, Verdict::Ok, Verdict::Ok};
    for (const Case &test : kCases) {
      if (isRust() && test.rust.empty())
        continue;
      Verdict verdict = Verdict::Crash;
      Outcome outcome = compile(test, extra);
      if (outcome.succeeded()) {
        verdict = Verdict::WrongCode;
        outcome = compile(test, extra + compiler_.llvmOptions({"-verify-machineinstrs"}));
      }
      if (outcome.succeeded()) {
        verdict = Verdict::Ok;
      } else if (!findCrash(outcome) && !contains(outcome.err, "Bad machine code")) {
        verdict = Verdict::NotTested;
        result.whyNotTested = outcome.stopped() ? "it hangs" : firstError(outcome);
      }
      result.*test.column = std::max(result.*test.column, verdict);
    }
    return result;
  }

  const Compiler &compiler_;
  TemporaryFolder scratch_;
  std::string_view rustPrelude_ = kRustWithCore;
};

} // namespace

ProbeResult probe(const Compiler &compiler) { return Prober(compiler).probe(); }

} // namespace memreel::guard
