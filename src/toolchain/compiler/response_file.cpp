#include "toolchain/compiler/response_file.h"

#include <cctype>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <sys/mman.h>

namespace memreel::toolchain {
namespace {

constexpr unsigned kDeepestNesting = 64;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Splits as GNU tools do: at white space, except in quotes or after a backslash.
std::vector<std::string> readWords(std::istream &input) {
  std::vector<std::string> words;
  std::string word;
  char quote = 0;
  for (char next = 0; input.get(next);) {
    if (word == kByteOrderMark && words.empty())
      word.clear();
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

std::string makeResponseFile(const std::vector<std::string> &words) {
  // The descriptor is left open on purpose, for clang to inherit.
  const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("memreel-arguments", 0));
  std::ofstream file(path);
  for (const std::string &word : words) {
    for (const char character : word)
      file << (std::isalnum(static_cast<unsigned char>(character)) ? "" : "\\") << character;
    file << '\n';
  }
  if (!file.flush())
    throw std::runtime_error(std::string("cannot copy a response file: ") + std::strerror(errno) +
                             "; give the --memreel flags outside it");
  return "@" + path;
}

std::vector<std::string> readConfiguration(const std::string &path) {
  std::ifstream file(path);
  std::stringstream text;
  for (std::string line; std::getline(file >> std::ws, line);)
    if (!line.starts_with('#'))
      text << line << '\n';
  return readWords(text);
}

} // namespace memreel::toolchain
