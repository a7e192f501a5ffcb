#include "toolchain/compiler/response_file.h"

#include <cctype>
#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace memreel::toolchain {
namespace {

constexpr unsigned kDeepestNesting = 64;

/// Splits as GNU tools do: at white space, except in quotes or after a backslash.
std::vector<std::string> readWords(std::istream &input) {
  std::vector<std::string> words;
  std::string word;
  char quote = 0;
  for (char next = 0; input.get(next);) {
    if (next == '\\') {
      input.get(next);
      word += next;
    } else if (quote ? next == quote : next == '"' || next == '\'') {
      quote = quote ? '\0' : next;
    } else if (quote || !std::isspace(static_cast<unsigned char>(next))) {
      word += next;
    } else if (!word.empty()) {
      words.push_back(word);
      word.clear();
    }
  }
  if (!word.empty())
    words.push_back(word);
  return words;
}

void expand(const std::string &argument, unsigned depth, Expansion &expansion) {
  std::ifstream file;
  std::error_code ignored;
  if (argument.starts_with('@') && !std::filesystem::is_directory(argument.substr(1), ignored))
    file.open(argument.substr(1));
  if (!file.is_open()) {
    expansion.arguments.push_back(argument);
    return;
  }
  if (depth == kDeepestNesting)
    throw std::runtime_error("response files nest more than " + std::to_string(kDeepestNesting) + " deep at " +
                             argument + "; check that it does not name itself");
  expansion.repeatable &= std::filesystem::is_regular_file(argument.substr(1), ignored);
  for (const std::string &word : readWords(file))
    expand(word, depth + 1, expansion);
}

} // namespace

Expansion expandResponseFile(const std::string &argument) {
  Expansion expansion;
  expand(argument, 0, expansion);
  return expansion;
}

} // namespace memreel::toolchain
