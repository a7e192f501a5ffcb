// The commands of `memreel debug`, with gdb's names and short forms. Reading lines is in debug_command.cpp.
#pragma once

#include "cli/debug/arrivals.h"
#include "cli/debug/opened_trace.h"

namespace memreel::cli {

class Prompt {
public:
  explicit Prompt(OpenedTrace &trace);

  /// Says where the session starts.
  void begin(std::optional<Position> at);
  /// Prints the answer. An empty line repeats a move. Throws Error, or Interrupted.
  void run(std::string_view line);
  bool hasQuit() const { return hasQuit_; }
  Position position() const { return session_.context().moment().position(); }
  /// The words that the last one of `line` may become.
  std::vector<std::string> complete(std::string_view line);

private:
  using Text = std::string_view;
  struct Command {
    Text name;
    Text shortName;
    void (*run)(Prompt &, Text);
    Text usage;
    bool repeats = false;
  };
  static std::span<const Command> commands();
  static const Command &findCommand(Text word);

  // prompt_moves.cpp
  /// Makes the move as often as `count` says, or until it ends in anything but the expected way.
  void move(Text count, const std::function<debugger::Arrival()> &once);
  void finish(debugger::Direction direction);
  void goTo(Text where);
  void advance(Text where);
  void show(const debugger::Arrival &arrival, bool showsFrame);
  void showSelectedFrame();
  void selectFrame(Text number);
  void moveFrame(Text count, int step);
  void selectThread(Text number);
  debugger::CodePlace placeOf(Text where);
  void addBreakpoint(Text text, bool isTemporary);
  void addWatch(Text text, debugger::Watch::Trigger trigger);
  void setCondition(Text text);
  void forEachBreakpoint(Text numbers, const std::function<void(uint32_t)> &act);

  // prompt_questions.cpp
  debugger::Expression parse(Text text);
  std::string valueText(Text text);
  void printValue(Text text);
  void printType(Text text, bool isFull);
  void display(Text text);
  void showDisplays();
  void backtrace(Text text);
  void info(Text what);
  void listBreakpoints();
  void listThreads();
  void list(Text where);
  void printSourceLine(const SourceLocation &location);
  /// Runs another of memreel's commands on the trace.
  void ask(const std::string &command, Text words, bool takesLocation);
  void set(Text text);
  static void help(Text name);

  static uint64_t numberIn(Text text, uint64_t ifEmpty);
  /// Takes a word from the front, and the blanks after it.
  static Text takeWord(Text &text);

  OpenedTrace &trace_;
  debugger::Session session_;
  bool hasQuit_ = false;
  std::string repeated_;
  unsigned valueCount_ = 0;
  std::map<uint32_t, std::string> displays_;
  std::optional<SourceLocation> nextListed_;
};

} // namespace memreel::cli
