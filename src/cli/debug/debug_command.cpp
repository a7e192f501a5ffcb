// `memreel debug`: reads lines for the prompt, from a terminal or a pipe, or serves the Debug Adapter Protocol.
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/debug/adapter.h"
#include "cli/debug/prompt.h"
#include "output/text.h"

#include <csignal>
#include <editline/readline.h>
#include <filesystem>
#include <fmt/core.h>
#include <iostream>
#include <unistd.h>

namespace memreel::cli {
namespace {

constexpr int kHistoryLines = 1000;

volatile std::sig_atomic_t wasInterrupted = 0;
Prompt *completingPrompt = nullptr; // libedit's callbacks take no argument of ours

char *nextCompletion(const char * /*word*/, int index) {
  static std::vector<std::string> words;
  try {
    if (index == 0)
      words = completingPrompt->complete({rl_line_buffer, static_cast<size_t>(rl_point)});
  } catch (...) {
    words.clear(); // what has been typed so far means nothing
  }
  return static_cast<size_t>(index) < words.size() ? strdup(words[index].c_str()) : nullptr;
}

/// Empty if the user has no home.
std::filesystem::path historyFile() {
  const char *state = std::getenv("XDG_STATE_HOME");
  const char *home = std::getenv("HOME");
  if (state && *state)
    return std::filesystem::path(state) / "memreel/history";
  return home ? std::filesystem::path(home) / ".local/state/memreel/history" : "";
}

class Terminal {
public:
  explicit Terminal(Prompt &prompt) {
    completingPrompt = &prompt;
    rl_basic_word_break_characters = rl_completer_word_break_characters = const_cast<char *>(" \t()[]*&!,.>+=/");
    rl_completion_entry_function = nextCompletion;
    stifle_history(kHistoryLines);
    read_history(history_.c_str());
  }
  Terminal(const Terminal &) = delete;
  Terminal &operator=(const Terminal &) = delete;
  ~Terminal() {
    std::error_code ignored; // the history is only a convenience
    std::filesystem::create_directories(history_.parent_path(), ignored);
    write_history(history_.c_str());
  }

  /// Nothing at the end of the input.
  static std::optional<std::string> read(Position position) {
    const std::unique_ptr<char, decltype(&std::free)> line(
        readline(fmt::format("(memreel {}) ", position.toString()).c_str()), &std::free);
    if (line && *line)
      add_history(line.get());
    if (!line)
      print("\n");
    return line             ? std::optional<std::string>(line.get())
           : wasInterrupted ? std::optional<std::string>("#")
                            : std::nullopt;
  }

private:
  std::filesystem::path history_ = historyFile();
};

/// In a script, a blank line repeats nothing.
std::optional<std::string> readFromPipe() {
  std::string line;
  if (!std::getline(std::cin, line))
    return std::nullopt;
  line.erase(0, line.starts_with("\xef\xbb\xbf") ? 3 : 0);
  line.erase(line.find_last_not_of(" \t\r") + 1);
  return line.empty() ? "#" : line;
}

int runPrompt(OpenedTrace &trace, const std::optional<std::string> &at) {
  Prompt prompt(trace);
  prompt.begin(at ? std::optional(trace.debuggee().names.timeline().resolve(*at)) : std::nullopt);
  std::optional<Terminal> terminal;
  if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
    terminal.emplace(prompt);
  struct sigaction action{};
  action.sa_handler = [](int) { wasInterrupted = 1; };
  sigaction(SIGINT, &action, nullptr);
  trace.debuggee().execution.poll = [] {
    if (wasInterrupted)
      throw Interrupted();
  };

  bool hasFailed = false;
  while (!prompt.hasQuit()) {
    wasInterrupted = 0;
    const std::optional<std::string> line = terminal ? Terminal::read(prompt.position()) : readFromPipe();
    if (!line)
      break;
    try {
      prompt.run(*line);
    } catch (const Interrupted &) {
      say("interrupted, at " + prompt.position().toString());
    } catch (const Error &error) {
      say(output::printable(error.what()));
      hasFailed = true;
    }
  }
  return hasFailed && !terminal ? kBadInput : 0;
}

int runDebug(Arguments &arguments) {
  LocatingOptions options;
  std::vector<std::string> path;
  std::optional<std::string> at;
  bool servesEditor = false;
  addOptionalWords(arguments, "TRACE", path, "A file that `memreel record` wrote");
  arguments.text("--at", "POS", "Start at this position or mark (default: the first line)", at);
  arguments.flag("--dap", servesEditor, "Speak the Debug Adapter Protocol on standard input and output, for an editor");
  addSourceOptions(arguments, options.sources);
  addIndexOption(arguments, options);
  arguments.example("memreel debug trace.reel");
  arguments.parse();
  if (servesEditor != path.empty() || (servesEditor && at))
    throw arguments.usageError(servesEditor ? "with --dap, the editor's launch request names the trace and the position"
                                            : "TRACE is required");
  if (servesEditor)
    return serveDebugAdapter(options);
  options.reading.path = path[0];
  OpenedTrace trace(options);
  return runPrompt(trace, at);
}

const Registration kDebug({"debug", Group::Debugging, 14,
                           "Step through the run, backwards too, at a prompt or in an editor", runDebug});

} // namespace
} // namespace memreel::cli
