#include "guard/triage/capture.h"

#include "guard/host/basics.h"

#include <fmt/core.h>

#include <algorithm>
#include <unistd.h>

namespace memreel::guard {
namespace {

namespace fs = std::filesystem;

Words expandResponseFiles(const Words &command, int depth = 0) {
  constexpr int kDeepest = 8;
  Words expanded;
  for (const std::string &word : command) {
    if (depth < kDeepest && word.starts_with("@") && isFile(word.substr(1)))
      expanded = expanded + expandResponseFiles(splitCommand(readFile(word.substr(1))), depth + 1);
    else
      expanded.push_back(word);
  }
  return expanded;
}

bool readsStandardInput(const Words &command) {
  if (Path(command[0]).filename().string().starts_with("llc") &&
      std::ranges::none_of(command,
                           [](const std::string &word) { return word.ends_with(".ll") || word.ends_with(".bc"); }))
    return llcInputPosition(command) == 0 || command[llcInputPosition(command)] == "-";
  return std::ranges::adjacent_find(command, [](const std::string &previous, const std::string &word) {
           return word == "-" && previous != "-o";
         }) != command.end();
}

bool isBitcode(std::string_view contents) {
  return contents.starts_with("BC\xC0\xDE") || contents.starts_with("\xDE\xC0\x17\x0B");
}

class Capturer {
public:
  Capturer(Session &session, const Words &command) : session_(session), command_(expandResponseFiles(command)) {}

  Capture capture() {
    saveStandardInput();
    session_.say("running the command");
    const Outcome outcome = session_.run(command_, {.environment = {kNoSymbolsVariable}, .input = input_});
    throwIfInterrupted();
    const std::optional<Crash> crash = findCrash(outcome);
    if (!crash || contains(outcome.err, "Broken module") || contains(outcome.err, "Broken function"))
      explainUnusableInput(outcome);
    if (!crash)
      explainNoCrash(outcome);
    crash_ = *crash;
    session_.say("capturing the IR");

    const Compiler compiler = findCompiler(outcome);
    if (compiler.kind == Compiler::Kind::Llc ? captureFromLlc(compiler) : captureFromClang(compiler))
      return withFirstOutput(outcome);
    throwIfInterrupted();
    if (session_.isOver())
      throw Failure("the command crashes, but time ran out while capturing its IR. Raise --timeout", kExitNegative);
    throw Failure(crash_.pass.empty()
                      ? "the command crashes outside LLVM's passes, so there is no IR to reduce. For a crash in "
                        "clang's front end, reduce the source with C-Reduce or C-Vise"
                      : fmt::format("the command crashes in '{}', but its IR alone does not. Report the whole command "
                                    "with its inputs; for lld, -Wl,--reproduce=FILE.tar collects them",
                                    crash_.pass),
                  kExitNegative);
  }

private:
  Capture withFirstOutput(const Outcome &first) const {
    Capture capture = found_;
    capture.firstOutput = first.err;
    if (!crash_.signal.empty())
      capture.crash.signal = crash_.signal;
    return capture;
  }

  void saveStandardInput() {
    if (!readsStandardInput(command_) || isatty(STDIN_FILENO))
      return;
    input_ = session_.scratch() / "stdin";
    session_.say("reading standard input");
    session_.run({"sh", "-c", "cat > \"$0\"", input_}, {.input = ""});
  }

  // The compiler's own words for these are obscure, as "Unknown attribute kind" for newer bitcode.
  void explainUnusableInput(const Outcome &outcome) const {
    const std::vector<Worker> workers = Worker::installed(session_.deadline());
    if (outcome.succeeded() || outcome.stopped())
      return;
    if (const std::string_view producer = after(outcome.err, "(Producer: 'LLVM", "'");
        leadingNumber(producer) > leadingNumber(after(outcome.err, "Reader: 'LLVM ")))
      throw Failure(fmt::format("the input is bitcode from LLVM {}, which is newer than this compiler. Use the "
                                "compiler that wrote it",
                                producer));
    for (size_t at = 1; at < command_.size() && !workers.empty(); ++at) {
      const std::string &word = command_[at];
      if (command_[at - 1] == "-o" || !(word.ends_with(".ll") || word.ends_with(".bc")) || !isFile(word))
        continue;
      Reply reply;
      if (std::ranges::any_of(workers.rbegin(), workers.rend(),
                              [&](const Worker &worker) { return bool(reply = worker.read({word})); }))
        continue;
      // A compiler newer than the workers may well have read it, so it must have complained too.
      if (contains(outcome.err, word) || contains(outcome.err, "Broken ") || contains(outcome.err, "invalid LLVM IR"))
        throw Failure(reply.error);
    }
  }

  [[noreturn]] static void explainNoCrash(const Outcome &outcome) {
    if (outcome.succeeded())
      throw Failure("the command did not crash: it succeeded. If its AArch64 code is wrong, try `memreel-guard check`",
                    kExitNegative);
    if (outcome.stopped())
      throw Failure("the command hangs, or is slow: it timed out and was stopped. Triage reduces only crashes; if "
                    "this one comes later, raise --timeout",
                    kExitNegative);
    if (outcome.end == Outcome::End::Signalled)
      throw Failure(
          fmt::format("the command did not crash: signal {} ended it from outside, perhaps for lack of memory",
                      outcome.code),
          kExitNegative);
    throw Failure(fmt::format("the command reports an ordinary compile error, not a crash. Mend that first:\n  {}",
                              firstError(outcome)),
                  kExitNegative);
  }

  // Behind make, env or a script, the stack dump tells which compiler ran, and how.
  Compiler findCompiler(const Outcome &outcome) {
    for (const Words &command :
         {command_, expandResponseFiles(splitCommand(after(outcome.err, "Program arguments: ")))}) {
      if (command.empty())
        continue;
      if (const auto compiler = identifyCompiler(command[0], session_.deadline());
          compiler && compiler->kind != Compiler::Kind::Rustc) {
        command_ = command;
        return *compiler;
      }
    }
    throwIfInterrupted();
    throw Failure(session_.isOver()
                      ? "the command crashes, but time ran out. Raise --timeout"
                      : "the command crashes, but it is not clang or llc. Have it write its IR (for rustc, "
                        "--emit=llvm-ir) and triage an llc command on that");
  }

  bool reproduces(const Reproducer &reproducer, const Path &ir) {
    const Outcome outcome = session_.run(reproducer.command(ir));
    const std::optional<Crash> crash = findCrash(outcome);
    if (!crash || !crash->isSameAs(crash_))
      return false;
    found_ = {reproducer, ir, crash->pass.empty() ? crash_ : *crash, outcome.seconds};
    return true;
  }

  bool captureFromLlc(const Compiler &llc) {
    const size_t position = llcInputPosition(command_);
    const Path source = position == 0 || command_[position] == "-" ? input_ : command_[position];
    if (source.extension() == ".mir")
      throw Failure("the command crashes, but its input is machine IR. Reduce that with `llvm-reduce -x mir`");
    return isFile(source) && captureFile(reproducerFromLlc(llc, command_), source);
  }

  bool captureFile(const Reproducer &reproducer, const Path &source) {
    const Path ir = session_.scratch() / "captured.ll";
    if (const std::string contents = readFile(source); !isBitcode(contents)) {
      writeFile(ir, contents);
    } else if (const auto disassembler = findMatchingTool(reproducer.compiler, "llvm-dis")) {
      session_.run({*disassembler, fs::absolute(source), "-o", ir});
    } else if (const auto worker = session_.workerFor(reproducer.compiler, source)) {
      worker->print({source}, ir);
    }
    return reproduces(reproducer, ir);
  }

  bool captureFromClang(const Compiler &clang) {
    if (command_.size() > 1 && command_[1] == "-cc1")
      return captureFromJob(clang, command_);
    const Outcome jobs = session_.run(command_ + Words{"-###"});
    for (const std::string_view line : splitLines(jobs.err)) {
      const Words job = splitCommand(line);
      if (line.starts_with(" \"") && job.size() > 2 && job[1] == "-cc1" && captureFromJob(clang, job))
        return true;
    }
    return contains(jobs.err, "-plugin-opt=") && captureFromLinkTimeOptimization(clang, jobs.err);
  }

  bool captureFromJob(Compiler clang, const Words &job) {
    // A wrapper may not pass -cc1 on.
    if (!Path(clang.command).filename().string().starts_with("clang"))
      clang.command = job[0];
    ClangJob parts = parseClangJob(clang, job);
    const Path ir = session_.scratch() / "captured.ll";
    const Words emit = parts.frontend + Words{"-emit-llvm", "-o", ir};
    if (session_.run(emit, {.input = input_}).succeeded() &&
        (reproducesWithLlc(parts.portable, ir) || reproduces(parts.portable, ir) || reproduces(parts.everything, ir)))
      return true;
    // The crash is in the optimiser, or depends on something that text does not keep.
    parts.portable.runsOptimizer = parts.everything.runsOptimizer = true;
    return session_.run(emit + Words{"-disable-llvm-passes"}, {.input = input_}).succeeded() &&
           (reproduces(parts.portable, ir) || reproduces(parts.everything, ir));
  }

  // Preferred, since llc starts faster and is what a backend's maintainers expect.
  std::optional<Reproducer> withLlc(Reproducer reproducer) const {
    const std::optional<std::string> llc = findMatchingTool(reproducer.compiler, "llc");
    if (!llc)
      return std::nullopt;
    reproducer.compiler = {Compiler::Kind::Llc, *llc, reproducer.compiler.version};
    reproducer.targetArguments.clear(); // Functions carry them as attributes.
    return reproducer;
  }

  bool reproducesWithLlc(const Reproducer &reproducer, const Path &ir) {
    const std::optional<Reproducer> llc = withLlc(reproducer);
    return llc && reproduces(*llc, ir);
  }

  // lld saves each module beside its input, so the link is repeated on links in the scratch folder.
  bool captureFromLinkTimeOptimization(const Compiler &clang, std::string_view jobs) {
    Words link = command_;
    for (size_t at = 1; at < link.size(); ++at) {
      const Path file = link[at];
      if (link[at - 1] != "-o" && isFile(file) &&
          (file.extension() == ".o" || file.extension() == ".a" || file.extension() == ".obj")) {
        link[at] = session_.scratch() / fmt::format("input{}{}", at, file.extension().string());
        fs::create_symlink(fs::absolute(file), link[at]);
      }
    }
    session_.run(link + Words{"-Wl,--save-temps", "-o", session_.scratch() / "linked"}, {.input = input_});

    Reproducer reproducer{.compiler = clang};
    if (const std::string_view level = after(jobs, "\"-plugin-opt=O", "\""); !level.empty())
      reproducer.level = level;
    for (const std::string &word : splitCommand(jobs))
      if (word.starts_with("-plugin-opt=-global-isel"))
        reproducer.addLlvmOption(std::string(after(word, "=")));
    const std::optional<Reproducer> llc = withLlc(reproducer);
    std::vector<Path> modules(fs::directory_iterator(session_.scratch().path()), {});
    return llc && std::ranges::any_of(modules, [&](const Path &module) {
             return module.string().ends_with(".precodegen.bc") && captureFile(*llc, module);
           });
  }

  Session &session_;
  Words command_;
  std::string input_ = "/dev/null";
  Crash crash_;
  Capture found_;
};

} // namespace

Capture captureCrash(Session &session, const Words &command) { return Capturer(session, command).capture(); }

} // namespace memreel::guard
