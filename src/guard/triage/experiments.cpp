#include "guard/triage/experiments.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace memreel::guard {
namespace {

using Result = Trial::Result;

constexpr unsigned kMostRemovals = 100;
constexpr const char *kTargets[] = {"aarch64-linux-gnu",     "arm64-apple-macosx",    "aarch64-pc-windows-msvc",
                                    "x86_64-linux-gnu",      "riscv64-linux-gnu",     "armv7-linux-gnueabihf",
                                    "powerpc64le-linux-gnu", "wasm32-unknown-unknown"};
constexpr const char *kPassSwitches[] = {"-disable-machine-sink", "-disable-machine-licm",    "-disable-machine-cse",
                                         "-disable-peephole",     "-disable-early-ifcvt",     "-disable-copyprop",
                                         "-disable-branch-fold",  "-disable-block-placement", "-disable-cgp",
                                         "-disable-lsr",          "-enable-misched=false"};

struct Selector {
  std::string name;
  Words options;
};

std::vector<Selector> selectors() {
  return {{"SelectionDAG", {"-global-isel=0", "-fast-isel=0"}},
          {"GlobalISel", {"-global-isel=1", "-global-isel-abort=1"}},
          {"FastISel", {"-global-isel=0", "-fast-isel=1"}}};
}

// The IR without what ties it to one target.
std::string portableIr(const std::string &ir) {
  std::string result;
  for (const std::string_view line : splitLines(ir))
    if (!line.starts_with("target "))
      result.append(line).append("\n");
  for (const std::string attribute : {"target-cpu\"", "target-features\"", "tune-cpu\""})
    result = replaceAll(result, fmt::format("\"{}", attribute), fmt::format("\"former-{}", attribute));
  return result;
}

class Laboratory {
public:
  Laboratory(Session &session, const Capture &capture, const Path &reduced)
      : session_(session), capture_(capture), base_(capture.reproducer), reduced_(reduced),
        variant_(session.scratch() / "variant.ll") {}

  // The most telling come first, in case time runs out.
  Findings run() {
    findTriple();
    recognise();
    session_.say("removing single instructions");
    removeInstructions();
    session_.say("trying workarounds");
    tryWorkarounds();
    session_.say("trying other selectors, levels, targets and versions");
    trySelectorsAndLevels();
    tryTargets();
    tryVersions();
    findings_.stackDump =
        session_.run(base_.command(reduced_), {.deadline = patience(), .environment = {kNoSymbolsVariable}}).err;
    return findings_;
  }

private:
  Deadline patience() const { return secondsFromNow(capture_.patience()); }
  bool isAArch64() const { return findings_.triple.starts_with("aarch64") || findings_.triple.starts_with("arm64"); }

  Trial attempt(const std::string &change, const Reproducer &reproducer, const Path &ir) {
    const Outcome outcome = session_.run(reproducer.command(ir), {.deadline = patience()});
    if (outcome.stopped())
      return session_.isOver() ? Trial{change, Result::NotTried, "out of time"} : Trial{change, Result::Hang};
    if (const std::optional<Crash> crash = findCrash(outcome))
      return crash->isSameAs(capture_.crash)
                 ? Trial{change, Result::SameCrash}
                 : Trial{change, Result::OtherCrash, crash->message.empty() ? crash->pass : crash->message};
    if (!outcome.succeeded())
      return {change, Result::Error, replaceAll(firstError(outcome), ir.string(), "reduced.ll")};
    // This bug can also end in success, so that alone proves nothing.
    if (findings_.isSinkAndFold) {
      const Outcome verified =
          session_.run(with(reproducer, "-verify-machineinstrs").command(ir), {.deadline = patience()});
      if (verified.stopped())
        return {change, Result::NotTried, "out of time"};
      if (!verified.succeeded())
        return {change, Result::WrongCode, "succeeds, but fails the machine verifier"};
    }
    return {change, Result::Compiles};
  }

  static Reproducer with(Reproducer reproducer, const std::string &option) {
    reproducer.llvmOptions.push_back(option);
    return reproducer;
  }

  Reproducer withSelector(const Selector &selector) const {
    Reproducer reproducer = base_;
    reproducer.selectorOptions = selector.options;
    return reproducer;
  }

  Reproducer withLevel(const std::string &level) const {
    Reproducer reproducer = base_;
    reproducer.level = level;
    return reproducer;
  }

  void findTriple() {
    findings_.triple = base_.triple;
    if (findings_.triple.empty())
      findings_.triple = after(readFile(capture_.ir), "target triple = \"", "\"");
    if (findings_.triple.empty())
      findings_.triple = after(session_.run({base_.compiler.command, "--version"}).out, "Default target: ");
    if (const std::string arguments = join(base_.targetArguments, "\n"); contains(arguments, "-march="))
      findings_.triple.replace(0, findings_.triple.find('-'), after(arguments, "-march="));
  }

  // The freed instruction can also bring down a later pass; then the backend is asked, as `check` does.
  void recognise() {
    if (!isAArch64())
      return;
    const auto isFound = [&] {
      const std::optional<Worker> worker = session_.workerFor(base_.compiler, reduced_);
      return worker && std::ranges::any_of(std::array{false, true}, [&](bool globalIsel) {
               const CheckSettings settings{findings_.triple, "", "", base_.level, globalIsel, base_.runsOptimizer};
               return !worker->check({reduced_}, settings).hits.empty();
             });
    };
    findings_.isSinkAndFold = attempt("", with(base_, kFoldOff), reduced_).result == Result::Compiles &&
                              (capture_.crash.isInMachineSink() || isFound());
  }

  void removeInstructions() {
    const std::optional<Worker> worker = session_.workerFor(base_.compiler, reduced_);
    const auto giveUp = [&](const std::string &what, const std::string &why) {
      findings_.instructions.push_back({what, Result::NotTried, session_.isOver() ? "out of time" : why});
    };
    if (!worker || !worker->print({reduced_}, variant_) || attempt("", base_, variant_).result != Result::SameCrash)
      return giveUp("any", "no LLVM that memreel was built for can rewrite this IR for this compiler");
    for (unsigned index = 0; index < kMostRemovals && !session_.isOver(); ++index) {
      const Reply reply = worker->removeInstruction({reduced_}, index, variant_);
      if (reply.instruction.empty())
        return reply ? void() : giveUp("the rest", reply.error);
      findings_.instructions.push_back(reply ? attempt(reply.instruction, base_, variant_)
                                             : Trial{reply.instruction, Result::NotTried, reply.error});
    }
    giveUp("the rest", fmt::format("only the first {} are tried", kMostRemovals));
  }

  void tryWorkarounds() {
    Trials &trials = findings_.workarounds;
    const Path &ir = capture_.ir;
    const std::optional<Worker> worker = session_.workerFor(base_.compiler, ir);
    if (findings_.isSinkAndFold) {
      if (const Words plugin = base_.compiler.pluginOptions(); !plugin.empty()) {
        Reproducer guarded = base_;
        guarded.otherArguments = guarded.otherArguments + plugin;
        trials.push_back(attempt(quoteCommand(plugin), guarded, ir));
      }
      if (worker && worker->fix({ir}, findings_.triple, variant_, /*asBitcode=*/false))
        trials.push_back(attempt("memreel-guard fix", base_, variant_));
    }
    if (isAArch64())
      trials.push_back(attempt(kFoldOff, with(base_, kFoldOff), ir));
    if (worker && worker->markOptNone({ir}, capture_.crash.function, variant_))
      trials.push_back(attempt("optnone on " + capture_.crash.function, base_, variant_));
    for (const Selector &selector : selectors())
      trials.push_back(attempt(join(selector.options, " "), withSelector(selector), ir));
    for (const char *option : kPassSwitches)
      trials.push_back(attempt(option, with(base_, option), ir));
    if (base_.level != "0")
      trials.push_back(attempt("-O0", withLevel("0"), ir));
  }

  void trySelectorsAndLevels() {
    for (const Selector &selector : selectors())
      findings_.selectors.push_back(attempt(selector.name, withSelector(selector), reduced_));
    for (const std::string level : {"0", "1", "2", "3"})
      findings_.levels.push_back(attempt("-O" + level, withLevel(level), reduced_));
  }

  void tryTargets() {
    writeFile(variant_, portableIr(readFile(reduced_)));
    for (const char *triple : kTargets) {
      Reproducer other = base_;
      other.triple = triple;
      other.targetArguments.clear();
      if (other.compiler.kind == Compiler::Kind::Clang)
        other.otherArguments.clear();
      findings_.targets.push_back(attempt(triple, other, variant_));
    }
  }

  void tryVersions() {
    std::map<int, Compiler> byVersion{{base_.compiler.major(), base_.compiler}};
    for (const std::string &name : (base_.runsOptimizer ? Words{} : findAllVersions("llc")) + findAllVersions("clang"))
      if (const std::optional<Compiler> compiler = identifyCompiler(name, session_.deadline()))
        byVersion.emplace(compiler->major(), *compiler);
    for (const auto &[major, compiler] : byVersion) {
      Reproducer other = base_;
      if (compiler.command != base_.compiler.command) {
        other.compiler = compiler;
        other.triple = findings_.triple;
        other.otherArguments.clear();
        if (compiler.kind != base_.compiler.kind)
          other.targetArguments.clear();
        if (major == 13 || major == 14)
          other.llvmOptions.emplace_back("-opaque-pointers");
      }
      findings_.versions.push_back(
          attempt(fmt::format("{} {}", compiler.kindName(), compiler.version), other, reduced_));
    }
  }

  Session &session_;
  const Capture &capture_;
  const Reproducer &base_;
  Path reduced_;
  Path variant_;
  Findings findings_;
};

} // namespace

std::string_view Trial::resultName() const {
  constexpr std::string_view kNames[] = {"same crash", "different crash", "wrong code", "compiles",
                                         "error",      "hangs",           "not tried"};
  return kNames[static_cast<size_t>(result)];
}

Findings experiment(Session &session, const Capture &capture, const Path &reduced) {
  return Laboratory(session, capture, reduced).run();
}

} // namespace memreel::guard
