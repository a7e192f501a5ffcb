// One subcommand's command line. This keeps CLI11, which is slow to compile, in a single file.
#pragma once

#include "memreel/trace.h"

namespace CLI {
class App;
} // namespace CLI

namespace memreel::cli {

class Arguments {
public:
  /// Returns whether the value was acceptable.
  using Take = std::function<bool(const std::string &)>;

  Arguments(const std::string &command, const std::string &summary, std::vector<std::string> words);
  ~Arguments();

  void flag(const std::string &names, bool &value, const std::string &help);
  /// A value that `take` refuses is reported as not being `expected`. An option may be given many times.
  void option(const std::string &names, const std::string &valueName, const std::string &help,
              const std::string &expected, const Take &take);
  void text(const std::string &names, const std::string &valueName, const std::string &help,
            std::optional<std::string> &value);
  void number(const std::string &names, const std::string &help, uint64_t least, uint64_t greatest,
              const std::function<void(uint64_t)> &take);
  void positional(const std::string &name, std::string &value, const std::string &help);
  void example(const std::string &text);

  /// Throws Error for bad usage. For --help, prints it and exits.
  void parse();
  /// As `parse`, but the options end at "--" or the first other word. Returns the command that follows.
  std::vector<std::string> parseUpToCommand();
  /// All of them, for a command that passes them on.
  const std::vector<std::string> &words() const { return words_; }
  Error usageError(const std::string &problem) const;

private:
  std::unique_ptr<CLI::App> app_;
  std::vector<std::string> words_;
};

} // namespace memreel::cli
