#include "guard/host/crash.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstring>

namespace memreel::guard {
namespace {

// The legacy pass manager prints 'pass' on function '@f', the new one "pass" on function "f".
void readPassLine(std::string_view line, Crash &crash) {
  const std::string_view rest = after(line, "Running pass ");
  if (rest.empty())
    return;
  const std::string quote(1, rest.front());
  // The new one spells out a pass's options and inner passes, which can run to pages.
  crash.pass = after(rest, quote, quote == "'" ? "'" : "\"<(");
  std::string_view function = trim(after(rest, " function " + quote));
  if (function.empty())
    return;
  function.remove_suffix(1);
  if (function.starts_with("@\"") && function.size() > 3)
    function = function.substr(2, function.size() - 3);
  else if (function.starts_with("@"))
    function.remove_prefix(1);
  crash.function = function;
}

std::string findMessage(std::string_view text) {
  for (const std::string_view marker : {"*** Bad machine code: ", "LLVM ERROR: ", "error in backend: "})
    if (const std::string_view message = after(text, marker); !message.empty())
      return std::string(trim(message.substr(0, message.find(" ***"))));
  for (const std::string_view marker : {"Assertion `", "UNREACHABLE executed"})
    if (const size_t at = text.find(marker); at != text.npos)
      return std::string(after(text.substr(at), ""));
  return "";
}

std::string stableKey(std::string_view message) {
  if (message.starts_with("Assertion") || message.starts_with("UNREACHABLE"))
    return std::string(message);
  // Of a quoted instruction, as in "Cannot select: t5: i64 = ctpop t2", only the operation lasts.
  if (contains(message, " = ") && contains(message, ":"))
    return fmt::format("{}: {}", after(message, "", ":"), after(message, " = ", " <("));
  std::string key(message.substr(0, message.find(" (in function")));
  std::erase_if(key, [](unsigned char c) { return std::isdigit(c); });
  return key;
}

// A program that is killed from outside, as for lack of memory, has not crashed.
bool isCrashSignal(int signal) {
  return signal == SIGSEGV || signal == SIGABRT || signal == SIGILL || signal == SIGBUS || signal == SIGFPE ||
         signal == SIGTRAP;
}

} // namespace

std::optional<Crash> findCrash(const Outcome &outcome) {
  if (outcome.succeeded() || outcome.stopped())
    return std::nullopt;
  const std::string_view text = outcome.err;
  // At the start of a line, because an ordinary error may quote source code that holds these words.
  const auto announcesCrash = [](std::string_view line) {
    return line.starts_with("Stack dump:") || line.starts_with("LLVM ERROR: ") ||
           line.starts_with("fatal error: error in backend: ") || line.starts_with("error: rustc interrupted by SIG") ||
           line.starts_with("PLEASE submit a bug report");
  };
  const std::vector<std::string_view> lines = splitLines(text);
  const int signal = outcome.end == Outcome::End::Signalled ? outcome.code : outcome.code - 128;
  if (!isCrashSignal(signal) && std::ranges::none_of(lines, announcesCrash))
    return std::nullopt;

  Crash crash;
  int dumps = 0;
  for (const std::string_view line : lines) {
    dumps += line.starts_with("Stack dump:");
    if (dumps == 1)
      readPassLine(line, crash);
  }
  if (isCrashSignal(signal))
    crash.signal = std::string("SIG") + sigabbrev_np(signal);
  crash.message = findMessage(text);
  crash.key = stableKey(crash.message);
  return crash;
}

std::string firstError(const Outcome &outcome) {
  const std::vector<std::string_view> lines = splitLines(trim(outcome.err));
  const auto error = std::ranges::find_if(lines, [](std::string_view line) { return contains(line, "error"); });
  if (!lines.empty())
    return visible((error != lines.end() ? *error : lines.front()).substr(0, 300));
  return fmt::format("{} {}", outcome.end == Outcome::End::Signalled ? "killed by signal" : "exit status",
                     outcome.code);
}

} // namespace memreel::guard
