#include "guard/triage/reproducer.h"

#include <algorithm>

namespace memreel::guard {
namespace {

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

// LLVM's tools take -name and --name alike.
std::string_view optionName(std::string_view argument) {
  return argument.starts_with("-") ? after(argument, argument.starts_with("--") ? "--" : "-", "=") : "";
}

bool llcOptionTakesNextWord(std::string_view argument) {
  return !contains(argument, "=") &&
         isOneOf(optionName(argument), {"o", "O", "x", "I", "mtriple", "march", "mcpu", "mattr", "target-abi", "load",
                                        "load-pass-plugin", "filetype", "split-dwarf-output", "pass-remarks-output"});
}

Words targetArgumentsForLlc(const Words &clangs) {
  Words arguments;
  for (size_t at = 0; at + 1 < clangs.size(); at += 2)
    arguments.push_back((clangs[at] == "-target-cpu"       ? "-mcpu"
                         : clangs[at] == "-target-feature" ? "-mattr"
                                                           : clangs[at]) +
                        "=" + clangs[at + 1]);
  return arguments;
}

// -march is left out, since the triple says the same.
Words targetArgumentsForClang(const Words &llcs) {
  Words arguments;
  for (const std::string &argument : llcs) {
    const std::string_view name = optionName(argument);
    const std::string values = replaceAll(after(argument, "="), ",", "\n");
    for (const std::string_view value : splitLines(values))
      if (name == "mattr")
        arguments = arguments + Words{"-target-feature", (value.starts_with('+') || value.starts_with('-') ? "" : "+") +
                                                             std::string(value)};
      else if (name != "march")
        arguments = arguments + Words{name == "mcpu" ? "-target-cpu" : "-target-abi", std::string(value)};
  }
  return arguments;
}

} // namespace

Words Reproducer::command(const Path &input) const {
  Words options = selectorOptions + llvmOptions;
  Words words{compiler.command};
  if (compiler.kind == Compiler::Kind::Llc) {
    if (!triple.empty())
      words.push_back("-mtriple=" + triple);
    words.push_back("-O" + (level == "s" || level == "z" ? "2" : level));
    words.emplace_back(emitsObject ? "-filetype=obj" : "-filetype=asm");
  } else {
    words = words + Words{"-cc1", "-triple", triple, "-O" + level, emitsObject ? "-emit-obj" : "-S"};
    if (!runsOptimizer)
      words.emplace_back("-disable-llvm-passes");
  }
  words = words + compiler.llvmOptions(options) + targetArguments + otherArguments;
  if (compiler.kind == Compiler::Kind::Clang)
    words = words + Words{"-x", "ir"};
  return words + Words{input, "-o", "/dev/null"};
}

void Reproducer::changeCompiler(const Compiler &other) {
  if (other.kind != compiler.kind)
    targetArguments = other.kind == Compiler::Kind::Llc ? targetArgumentsForLlc(targetArguments)
                                                        : targetArgumentsForClang(targetArguments);
  compiler = other;
  otherArguments.clear();
}

void Reproducer::addLlvmOption(const std::string &option) {
  const bool choosesSelector = isOneOf(optionName(option), {"global-isel", "global-isel-abort", "fast-isel"});
  (choosesSelector ? selectorOptions : llvmOptions).push_back(option);
}

size_t llcInputPosition(const Words &command) {
  size_t position = 0;
  for (size_t at = 1; at < command.size(); ++at) {
    std::error_code ignored;
    if (llcOptionTakesNextWord(command[at]))
      ++at;
    else if (command[at] == "-" || (!command[at].starts_with("-") && std::filesystem::exists(command[at], ignored)))
      position = at;
  }
  return position;
}

Reproducer reproducerFromLlc(const Compiler &llc, const Words &command) {
  Reproducer reproducer{.compiler = llc, .emitsObject = false};
  const size_t input = llcInputPosition(command);
  for (size_t at = 1; at < command.size(); ++at) {
    if (at == input)
      continue;
    std::string argument = command[at];
    if (llcOptionTakesNextWord(argument) && at + 1 < command.size())
      argument += "=" + command[++at];
    const std::string_view name = optionName(argument), value = after(argument, "=", "");
    if (name == "mtriple")
      reproducer.triple = value;
    else if (isOneOf(name, {"O", "O0", "O1", "O2", "O3"}))
      reproducer.level = argument.substr(argument.size() - 1);
    else if (name == "filetype")
      reproducer.emitsObject = value != "asm";
    else if (isOneOf(name, {"march", "mcpu", "mattr", "target-abi"}))
      reproducer.targetArguments.push_back(argument);
    else if (isOneOf(name, {"load", "load-pass-plugin", "x"}))
      reproducer.otherArguments.push_back(argument);
    else if (!isOneOf(name, {"o", "split-dwarf-output", "pass-remarks-output"}))
      reproducer.addLlvmOption(argument);
  }
  return reproducer;
}

ClangJob parseClangJob(const Compiler &clang, const Words &job) {
  ClangJob result{{job[0], "-cc1"}, {.compiler = clang, .level = "0"}, {}};
  Reproducer &portable = result.portable;
  Words rest;
  for (size_t at = 2; at < job.size(); ++at) {
    const std::string &argument = job[at];
    const std::string value = at + 1 < job.size() ? job[at + 1] : "";
    if (isOneOf(argument, {"-o", "-dependency-file", "-MT", "-split-dwarf-output", "-serialize-diagnostic-file",
                           "-opt-record-file", "-stack-usage-file", "-header-include-file"})) {
      ++at;
      continue;
    }
    if (isOneOf(argument, {"-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc", "-emit-llvm-uselists", "-MP",
                           "-sys-header-deps", "-fcolor-diagnostics"}) ||
        argument.starts_with("-ftime-trace")) {
      portable.emitsObject &= argument != "-S";
      continue;
    }
    result.frontend.push_back(argument);
    if (isOneOf(argument, {"-triple", "-mllvm", "-x", "-target-cpu", "-target-feature", "-target-abi"})) {
      result.frontend.push_back(value);
      ++at;
      if (argument == "-triple")
        portable.triple = value;
      else if (argument == "-mllvm")
        portable.addLlvmOption(value);
      else if (argument != "-x")
        portable.targetArguments = portable.targetArguments + Words{argument, value};
    } else if (argument.starts_with("-O") && argument.size() > 2) {
      portable.level = argument == "-Ofast" ? "3" : argument == "-Og" ? "1" : argument.substr(2);
    } else if (at + 1 < job.size()) { // The driver puts the input last.
      rest.push_back(argument);
    }
  }
  result.everything = portable;
  result.everything.otherArguments = rest;
  return result;
}

} // namespace memreel::guard
