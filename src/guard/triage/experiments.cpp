#include "guard/triage/experiments.h"

#include "guard/triage/pass_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace memreel::guard {
namespace {

using Result = Trial::Result;

constexpr unsigned kMostRemovals = 100;
// Of the time that is left after the capture.
constexpr double kShareBeforeReduction = 0.5;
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

// `keepsProcessor` is for another system on the same architecture.
std::string withoutTarget(const std::string &ir, bool keepsProcessor) {
  std::string result;
  for (const std::string_view line : splitLines(ir))
    if (!line.starts_with("target "))
      result.append(line).append("\n");
  if (!keepsProcessor)
    for (const std::string attribute : {"target-cpu\"", "target-features\"", "tune-cpu\""})
      result = replaceAll(result, fmt::format("\"{}", attribute), fmt::format("\"former-{}", attribute));
  return result;
}

std::string architectureOf(const std::string &triple) { return replaceAll(after(triple, "", "-"), "arm64", "aarch64"); }

std::string withoutVendor(const std::string &triple) {
  return replaceAll(replaceAll(triple, "-unknown-", "-"), "-pc-", "-");
}

// Replaces an earlier trial of the same change.
void put(Trials &trials, const Trial &trial) {
  const auto earlier = std::ranges::find(trials, trial.change, &Trial::change);
  (earlier == trials.end() ? trials.emplace_back() : *earlier) = trial;
}

Result resultOf(const Trials &trials, const std::string &change) {
  const auto trial = std::ranges::find(trials, change, &Trial::change);
  return trial == trials.end() ? Result::NotTried : trial->result;
}

class Laboratory {
public:
  Laboratory(Session &session, const Capture &capture, Findings &findings, Deadline deadline)
      : session_(session), capture_(capture), base_(capture.reproducer), deadline_(deadline),
        variant_(session.scratch() / "variant.ll"), findings_(findings) {}

  // In both steps the most telling come first, in case time runs out.
  void beforeReduction() {
    session_.say("trying workarounds and other versions");
    findTriple();
    recognise(capture_.ir);
    findPassSwitches();
    tryLikeliestWorkarounds();
    tryVersions(capture_.ir);
    tryOtherWorkarounds();
  }

  void afterReduction(const Path &reduced) {
    reduced_ = reduced;
    if (!findings_.isSinkAndFold) // The whole module may have held a second bug.
      recognise(reduced_);
    session_.say("trying other selectors, levels and targets");
    tryVersions(reduced_);
    trySelectorsAndLevels();
    tryTargets();
    session_.say("removing single instructions");
    removeInstructions();
    session_.say("trying the remaining workarounds");
    tryLikeliestWorkarounds();
    tryOtherWorkarounds();
    for (const char *option : kPassSwitches)
      tryOption(option);
  }

private:
  Deadline patience() const { return std::min(deadline_, secondsFromNow(capture_.patience())); }
  bool isOver() const { return session_.isOver() || Clock::now() >= deadline_; }
  bool isAArch64() const { return findings_.triple.starts_with("aarch64") || findings_.triple.starts_with("arm64"); }

  Trial attempt(const std::string &change, const Reproducer &reproducer, const Path &ir) {
    const Outcome outcome = session_.run(reproducer.command(ir), {.deadline = patience()});
    if (outcome.stopped())
      return isOver() ? Trial{change, Result::NotTried, "out of time"} : Trial{change, Result::Hang};
    if (const std::optional<Crash> crash = findCrash(outcome))
      return crash->isSameAs(capture_.crash) ? Trial{change, Result::SameCrash}
                                             : Trial{change, Result::OtherCrash,
                                                     !crash->message.empty() ? crash->message
                                                     : !crash->pass.empty()  ? crash->pass
                                                                             : crash->signal};
    if (!outcome.succeeded())
      return {change, Result::Error,
              replaceAll(firstError(outcome), ir.string(), ir == capture_.ir ? "captured.ll" : "reduced.ll")};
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
  void recognise(const Path &ir) {
    if (!isAArch64())
      return;
    const auto isFound = [&] {
      const std::optional<Worker> worker = session_.workerFor(base_.compiler, ir);
      return worker && std::ranges::any_of(std::array{false, true}, [&](bool globalIsel) {
               const CheckSettings settings{findings_.triple, "", "", base_.level, globalIsel, base_.runsOptimizer};
               return !worker->check({ir}, settings).hits.empty();
             });
    };
    const Trial trial = attempt(kFoldOff, with(base_, kFoldOff), ir);
    if (ir == capture_.ir)
      put(findings_.workarounds, trial);
    findings_.isSinkAndFold = trial.result == Result::Compiles && (capture_.crash.isInMachineSink() || isFound());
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

  bool isUntried(const std::string &workaround) const {
    return resultOf(findings_.workarounds, workaround) == Result::NotTried;
  }

  void tryWorkaround(const std::string &change, const Reproducer &reproducer) {
    if (isUntried(change))
      put(findings_.workarounds, attempt(change, reproducer, capture_.ir));
  }

  void tryOption(const std::string &option) { tryWorkaround(option, with(base_, option)); }

  // `rewrite` has a worker write the variant.
  void tryRewriting(const std::string &change, const std::function<Reply(const Worker &)> &rewrite) {
    if (!isUntried(change))
      return;
    if (isOver())
      put(findings_.workarounds, {change, Result::NotTried, "out of time"});
    else if (const auto worker = session_.workerFor(base_.compiler, capture_.ir); worker && rewrite(*worker))
      put(findings_.workarounds, attempt(change, base_, variant_));
  }

  void findPassSwitches() {
    if (capture_.crash.pass.empty())
      return;
    const PassOptions options = findPassOptions(session_, base_, findings_.triple, capture_.crash.pass);
    findings_.passOption = options.removing;
    findings_.passSwitches = options.removing.empty() ? options.likely : Words{options.removing};
  }

  void tryLikeliestWorkarounds() {
    if (findings_.isSinkAndFold) {
      if (const Words plugin = base_.compiler.pluginOptions(); !plugin.empty()) {
        Reproducer guarded = base_;
        guarded.otherArguments = guarded.otherArguments + plugin;
        tryWorkaround(quoteCommand(plugin), guarded);
      }
      tryRewriting("memreel-guard fix", [&](const Worker &worker) {
        return worker.fix({capture_.ir}, findings_.triple, variant_, /*asBitcode=*/false);
      });
    }
    if (isAArch64())
      tryOption(kFoldOff);
    for (const std::string &option : findings_.passSwitches)
      tryOption(option);
    if (const std::string &function = capture_.crash.function; !function.empty())
      tryRewriting("optnone on " + function,
                   [&](const Worker &worker) { return worker.markOptNone({capture_.ir}, function, variant_); });
  }

  void tryOtherWorkarounds() {
    if (base_.level != "0")
      tryWorkaround("-O0", withLevel("0"));
    for (const Selector &selector : selectors())
      tryWorkaround(join(selector.options, " "), withSelector(selector));
  }

  void trySelectorsAndLevels() {
    for (const Selector &selector : selectors())
      findings_.selectors.push_back(attempt(selector.name, withSelector(selector), reduced_));
    for (const std::string level : {"0", "1", "2", "3"})
      findings_.levels.push_back(attempt("-O" + level, withLevel(level), reduced_));
  }

  void tryTargets() {
    const std::string ir = readFile(reduced_);
    const bool namesProcessor = !base_.targetArguments.empty() || withoutTarget(ir, true) != withoutTarget(ir, false);
    const auto add = [&](Trial trial, bool keepsProcessor) {
      if (namesProcessor && trial.detail.empty())
        trial.detail = keepsProcessor ? "with the same CPU and features" : "with its default CPU and features";
      findings_.targets.push_back(trial);
    };
    add(attempt(findings_.triple, base_, reduced_), true);
    for (const std::string triple : kTargets) {
      if (withoutVendor(triple) == withoutVendor(findings_.triple))
        continue;
      const bool keepsProcessor = architectureOf(triple) == architectureOf(findings_.triple);
      Reproducer other = base_;
      other.triple = triple;
      if (!keepsProcessor)
        other.targetArguments.clear();
      if (other.compiler.kind == Compiler::Kind::Clang)
        other.otherArguments.clear();
      writeFile(variant_, withoutTarget(ir, keepsProcessor));
      add(attempt(triple, other, variant_), keepsProcessor);
    }
  }

  // An older version may be unable to read the captured IR, and yet read the reduced IR.
  void tryVersions(const Path &ir) {
    std::map<int, Compiler, std::greater<>> byVersion{{base_.compiler.major(), base_.compiler}};
    for (const std::string &name : (base_.runsOptimizer ? Words{} : findAllVersions("llc")) + findAllVersions("clang"))
      if (const std::optional<Compiler> compiler = identifyCompiler(name, session_.deadline()))
        byVersion.emplace(compiler->major(), *compiler);
    for (const auto &[major, compiler] : byVersion) {
      const std::string name = fmt::format("{} {}", compiler.kindName(), compiler.version);
      const Result earlier = resultOf(findings_.versions, name);
      if (earlier != Result::NotTried && earlier != Result::Error)
        continue;
      Reproducer other = base_;
      other.changeCompiler(compiler);
      other.triple = findings_.triple;
      if (major == 13 || major == 14)
        other.llvmOptions.emplace_back("-opaque-pointers");
      Trial trial =
          compiler.command == base_.compiler.command ? Trial{name, Result::SameCrash} : attempt(name, other, ir);
      if (ir != capture_.ir && trial.detail.empty())
        trial.detail = "on the reduced IR";
      if (trial.result != Result::NotTried || earlier == Result::NotTried)
        put(findings_.versions, trial);
    }
  }

  Session &session_;
  const Capture &capture_;
  const Reproducer &base_;
  Deadline deadline_;
  Path reduced_;
  Path variant_;
  Findings &findings_;
};

} // namespace

std::string_view Trial::resultName() const {
  constexpr std::string_view kNames[] = {"same crash", "different crash", "wrong code", "compiles",
                                         "error",      "hangs",           "not tried"};
  return kNames[static_cast<size_t>(result)];
}

Findings experimentBeforeReduction(Session &session, const Capture &capture) {
  Findings findings;
  Laboratory(session, capture, findings, secondsFromNow(secondsUntil(session.deadline()) * kShareBeforeReduction))
      .beforeReduction();
  return findings;
}

void experimentAfterReduction(Session &session, const Capture &capture, const Path &reduced, Findings &findings) {
  Laboratory(session, capture, findings, session.deadline()).afterReduction(reduced);
}

} // namespace memreel::guard
