#include "cli/arguments.h"

#include "cli/console.h"
#include "support/numbers.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace memreel::cli {

Arguments::Arguments(const std::string &command, const std::string &summary, std::vector<std::string> words)
    : app_(std::make_unique<CLI::App>(summary, "memreel " + command)), words_(std::move(words)) {
  app_->get_formatter()->label("REQUIRED", "");
  app_->set_help_flag("-h,--help", "Print this help");
}

Arguments::~Arguments() = default;

void Arguments::flag(const std::string &names, bool &value, const std::string &help) {
  app_->add_flag_callback(names, [&value] { value = true; }, help);
}

void Arguments::option(const std::string &names, const std::string &valueName, const std::string &help,
                       const std::string &expected, const Take &take) {
  CLI::callback_t takeAll = [=, this](const CLI::results_t &values) {
    for (const std::string &value : values)
      if (!take(value))
        throw usageError(fmt::format("{} takes {}, not '{}'", names.substr(names.rfind(',') + 1), expected, value));
    return true;
  };
  CLI::Option *added = app_->add_option(names, takeAll, help)->take_all();
  // A name without dashes is a positional argument that may be left out, or with "..." be given many times.
  if (names.starts_with('-'))
    added->type_name(valueName);
  else if (valueName == "...")
    added->expected(1, -1)->allow_extra_args();
}

void Arguments::text(const std::string &names, const std::string &valueName, const std::string &help,
                     std::optional<std::string> &value) {
  option(names, valueName, help, "a " + valueName, [&value](const std::string &given) {
    value = given;
    return !given.empty();
  });
}

void Arguments::number(const std::string &names, const std::string &help, uint64_t least, uint64_t greatest,
                       const std::function<void(uint64_t)> &take) {
  option(names, "N", help, fmt::format("a number from {} to {}", least, greatest), [=](const std::string &given) {
    std::optional<uint64_t> value = support::parseNumber(given);
    if (!value || *value < least || *value > greatest)
      return false;
    take(*value);
    return true;
  });
}

void Arguments::positional(const std::string &name, std::string &value, const std::string &help) {
  CLI::callback_t take = [&value](const CLI::results_t &values) {
    value = values.front();
    return true;
  };
  app_->add_option(name, take, help)->required();
}

void Arguments::example(const std::string &text) { app_->footer("Example:\n  " + text); }

void Arguments::parse() {
  try {
    app_->parse(std::vector(words_.rbegin(), words_.rend()));
  } catch (const CLI::CallForHelp &) {
    std::string help = app_->help();
    if (app_->get_prefix_command())
      help.insert(help.find("[OPTIONS]") + std::strlen("[OPTIONS]"), " -- COMMAND...");
    print(help);
    std::exit(0);
  } catch (const CLI::ParseError &error) {
    throw usageError(error.what());
  }
}

std::vector<std::string> Arguments::parseUpToCommand() {
  app_->prefix_command();
  parse();
  std::vector<std::string> command = app_->remaining();
  if (!command.empty() && command.front() == "--")
    command.erase(command.begin());
  else if (!command.empty() && command.front().starts_with('-'))
    throw usageError("there is no option " + command.front());
  if (command.empty())
    throw usageError("no command was given");
  return command;
}

Error Arguments::usageError(const std::string &problem) const {
  return Error(fmt::format("{}; see `{} --help`", problem, app_->get_name()));
}

} // namespace memreel::cli
