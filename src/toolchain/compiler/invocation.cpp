#include "toolchain/compiler/invocation.h"

#include "toolchain/compiler/response_file.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace memreel::toolchain {
namespace {

constexpr uint64_t kSmallestMirror = 64;
constexpr uint64_t kLargestMirror = 64 << 20;
/// Well below what any system allows on a command line.
constexpr size_t kMostExpandedWords = 256;

// Each list has a space on both sides of every word.
constexpr std::string_view kFlagsWithSeparateValue =
    " -o --output -x --language -target -D -U -I -L -l -B -F -T -e -u -z -MF -MT -MQ -MJ -include -include-pch"
    " -imacros -isystem -isystem-after -cxx-isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore"
    " -isysroot -iwithsysroot -imultilib -ivfsoverlay --sysroot --config --param -arch -rpath -resource-dir"
    " -working-directory -dumpdir -dependency-file -serialize-diagnostics --serialize-diagnostics -mllvm -Xclang"
    " -Xlinker -Xassembler -Xpreprocessor -Xanalyzer -Xarch_host -Xarch_device -Xopenmp-target ";
constexpr std::string_view kFlagsThatStopBeforeLink =
    " -c -S -emit-ast --compile --assemble --precompile --emit-static-lib ";
constexpr std::string_view kFlagsThatMakeNoCode =
    " -E --preprocess -M -MM --dependencies --user-dependencies -fsyntax-only --analyze ";
constexpr std::string_view kHeaderExtensions = " .h .hh .hpp .hxx .H ";

bool isOneOf(std::string_view word, std::string_view list) {
  return word.find(' ') == std::string_view::npos && list.find(" " + std::string(word) + " ") != std::string_view::npos;
}

std::optional<std::string> valueAfter(std::string_view prefix, const std::string &argument) {
  return argument.starts_with(prefix) ? std::optional(argument.substr(prefix.size())) : std::nullopt;
}

std::vector<std::string> split(const std::string &text, char separator) {
  std::vector<std::string> parts;
  std::istringstream input(text);
  for (std::string part; std::getline(input, part, separator);)
    if (!part.empty())
      parts.push_back(part);
  return parts;
}

/// The plugin would read the variable itself, but a compiler cache behind the wrapper sees only arguments.
void defaultToVariable(std::vector<std::string> &globs, const char *variable) {
  if (const char *lines = std::getenv(variable); lines && globs.empty())
    globs = split(lines, '\n');
}

unsigned parseMirrorBits(const std::string &text) {
  uint32_t number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view unit = rest;
  const uint64_t size = unit.empty()             ? number
                        : isOneOf(unit, " K k ") ? uint64_t{number} << 10
                        : isOneOf(unit, " M m ") ? uint64_t{number} << 20
                                                 : 0;
  if (error != std::errc() || !std::has_single_bit(size) || size < kSmallestMirror || size > kLargestMirror)
    throw std::runtime_error("--memreel-mirror=" + text + " is not a power of two from 64 to 64M; try 4K or 16M");
  return std::countr_zero(size);
}

class Parser {
public:
  Invocation parse(const std::vector<std::string> &arguments) {
    for (const std::string &argument : arguments) {
      const Expansion expansion = expandResponseFile(argument);
      std::vector<std::string> kept;
      for (const std::string &word : expansion.arguments)
        if (!takeOwnFlag(word)) {
          note(word);
          kept.push_back(word);
        }
      // A response file may be there because its words would not fit on a command line.
      if (expansion.repeatable && kept.size() == expansion.arguments.size())
        kept = {argument};
      else if (kept.size() > kMostExpandedWords)
        kept = {makeResponseFile(kept)};
      result_.clangArguments.insert(result_.clangArguments.end(), kept.begin(), kept.end());
    }
    defaultToVariable(result_.only, "MEMREEL_ONLY");
    defaultToVariable(result_.skip, "MEMREEL_SKIP");
    return result_;
  }

private:
  bool takeOwnFlag(const std::string &word) {
    if (std::exchange(awaitsCompiler_, false)) {
      result_.replacedCompiler = word;
      return true;
    }
    if (!flagAwaitingValue_.empty() || onlyInputsFollow_ || !word.starts_with("--memreel"))
      return false;
    if (word == "--memreel-log")
      result_.mode = "log";
    else if (word == "--memreel-launch")
      awaitsCompiler_ = true;
    else if (word == "--memreel-check")
      result_.mode = "check";
    else if (const auto only = valueAfter("--memreel-only=", word); only && !only->empty())
      result_.only.push_back(*only);
    else if (const auto skip = valueAfter("--memreel-skip=", word); skip && !skip->empty())
      result_.skip.push_back(*skip);
    else if (const auto size = valueAfter("--memreel-mirror=", word))
      result_.mirrorBits = parseMirrorBits(*size);
    else
      throw std::runtime_error("unknown flag '" + word +
                               "'; use --memreel-log, --memreel-check, --memreel-only=GLOB, --memreel-skip=GLOB or "
                               "--memreel-mirror=SIZE");
    return true;
  }

  void note(const std::string &word) {
    if (!flagAwaitingValue_.empty())
      noteValue(std::exchange(flagAwaitingValue_, ""), word);
    else if (onlyInputsFollow_ || word == "-" || !word.starts_with('-'))
      noteInput(word);
    else if (isOneOf(word, kFlagsWithSeparateValue))
      flagAwaitingValue_ = word;
    else if (!noteSwitch(word))
      noteJoinedValue(word);
  }

  void noteInput(const std::string &file) {
    const std::filesystem::path path(file);
    const bool isHeader =
        language_ == "none" ? isOneOf(path.extension().native(), kHeaderExtensions) : language_.ends_with("-header");
    result_.hasInputs = true;
    result_.linkableInputs += !isHeader;
    result_.readsStandardInput |= file == "-" || file.starts_with("/dev/");
    if (path.filename().native().starts_with("lib"))
      noteLibrary(path.stem().native().substr(3));
    if (path.extension() == ".o")
      result_.objects.push_back(file);
  }

  void noteLibrary(const std::string &name) {
    result_.namesLibc |= name == "c";
    result_.namesOperatorNewLibrary |= name.find("c++") != std::string::npos || name.find("alloc") != std::string::npos;
  }

  /// Clang looks for a name without a folder in folders of its own, which are not searched here.
  void noteConfiguration(const std::string &file) {
    if (file.find('/') != std::string::npos && configurations_.insert(file).second)
      for (const std::string &word : readConfiguration(file))
        note(word);
  }

  bool noteSwitch(const std::string &flag) {
    if (flag == "--")
      onlyInputsFollow_ = true;
    else if (isOneOf(flag, kFlagsThatStopBeforeLink))
      result_.stopsBeforeLink = true;
    else if (isOneOf(flag, kFlagsThatMakeNoCode))
      noteNoCode(flag);
    else if (flag == "-nostdlib++")
      result_.omitsCxxLibrary = true;
    else if (flag == "-static-libstdc++")
      result_.linksCxxLibraryStatically = true;
    else if (isOneOf(flag, " --help -help "))
      result_.asksForHelp = true;
    else if (flag == "-r")
      result_.relocatable = true;
    else if (isOneOf(flag, " -shared --shared "))
      result_.shared = true;
    else if (isOneOf(flag, " -static --static -static-pie "))
      result_.staticFlag = true;
    else if (isOneOf(flag, " -nostdlib -nodefaultlibs -nolibc "))
      result_.omitsDefaultLibraries = true;
    else if (isOneOf(flag, " -m16 -m32 -mx32 -m64 "))
      result_.narrowPointerFlag = flag == "-m64" ? "" : flag;
    else if (flag == "-flto" || flag.starts_with("-flto=") || flag == "-fno-lto")
      result_.lto = flag != "-fno-lto";
    else
      return false;
    return true;
  }

  void noteNoCode(const std::string &flag) {
    result_.stopsBeforeLink = true;
    result_.makesCode = false;
    result_.onlyPreprocesses |= isOneOf(flag, " -E --preprocess ");
  }

  void noteJoinedValue(const std::string &word) {
    for (const std::string_view flag :
         {"--target=", "--language=", "--ld-path=", "-fuse-ld=", "-fsanitize=", "-fno-sanitize=", "-fthinlto-index=",
          "--config=", "--output=", "-Wl,", "-x", "-l", "-O", "-o"})
      if (const auto value = valueAfter(flag, word))
        noteValue(flag, *value);
  }

  void noteValue(std::string_view flag, const std::string &value) {
    if (isOneOf(flag, " -target --target= "))
      result_.target = value;
    else if (isOneOf(flag, " -x --language --language= "))
      language_ = value;
    else if (isOneOf(flag, " -o --output --output= "))
      result_.output = value;
    else if (isOneOf(flag, " --config --config= "))
      noteConfiguration(value);
    else if (flag == "--ld-path=")
      result_.linkerPath = value;
    else if (flag == "-fuse-ld=")
      result_.linker = value;
    else if (flag == "-fthinlto-index=")
      result_.isThinLtoBackend = true;
    else if (flag == "-O")
      result_.linksAtO0 = value == "0";
    else if (flag == "-l")
      noteLinkerArgument("-l" + value);
    else if (flag == "-Xlinker")
      noteLinkerArgument(value);
    else if (isOneOf(flag, " -Wl, -fsanitize= -fno-sanitize= "))
      for (const std::string &item : split(value, ','))
        noteListItem(flag, item);
  }

  void noteListItem(std::string_view flag, const std::string &item) {
    if (flag == "-Wl,")
      noteLinkerArgument(item);
    else if (flag == "-fsanitize=")
      result_.sanitizers.insert(item);
    else if (item == "all")
      result_.sanitizers.clear();
    else
      result_.sanitizers.erase(item);
  }

  void noteLinkerArgument(const std::string &argument) {
    if (std::exchange(awaitsWrappedSymbol_, isOneOf(argument, " --wrap -wrap ")))
      result_.wrappedSymbols.insert(argument);
    else if (argument.starts_with("--wrap=") || argument.starts_with("-wrap="))
      result_.wrappedSymbols.insert(argument.substr(argument.find('=') + 1));
    else if (const auto library = valueAfter("-l", argument))
      noteLibrary(*library);
    result_.relocatable |= isOneOf(argument, " -r --relocatable ");
    result_.linksAtO0 |= isOneOf(argument, " --lto-O0 -plugin-opt=O0 --plugin-opt=O0 ");
    // Flags alone, as in `cc -Wl,--version`, make no program.
    if (argument.starts_with("-l") || argument.ends_with(".a") || argument.ends_with(".o") ||
        argument.starts_with('@')) {
      result_.hasInputs = true;
      ++result_.linkableInputs;
    }
  }

  Invocation result_;
  std::string flagAwaitingValue_;
  std::string language_ = "none";
  bool onlyInputsFollow_ = false;
  bool awaitsCompiler_ = false;
  bool awaitsWrappedSymbol_ = false;
  std::set<std::string> configurations_;
};

} // namespace

Invocation parseInvocation(const std::vector<std::string> &arguments) { return Parser().parse(arguments); }

} // namespace memreel::toolchain
