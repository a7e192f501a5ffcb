#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace memreel::support {
namespace {
constexpr std::string_view kBlanks = " \t\r\n";
}

std::string_view after(std::string_view text, std::string_view marker, std::string_view ends) {
  const size_t start = text.find(marker);
  if (start == text.npos)
    return {};
  text.remove_prefix(start + marker.size());
  return text.substr(0, text.find_first_of(ends));
}

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string_view> splitLines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::string replaceAll(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; (at = text.find(from)) != text.npos; text.remove_prefix(at + from.size()))
    result.append(text.substr(0, at)).append(to);
  return result.append(text);
}

std::string join(const Words &words, std::string_view separator) {
  std::string result;
  for (const std::string &word : words)
    result.append(&word == words.data() ? "" : separator).append(word);
  return result;
}

std::string inWords(const Words &words, std::string_view last) {
  if (words.size() < 2)
    return join(words, "");
  return join({words.begin(), words.end() - 1}, ", ").append(" ").append(last).append(" ").append(words.back());
}

Words operator+(Words first, const Words &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

int leadingNumber(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string counted(size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

std::string visible(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result;
  for (const unsigned char c : text)
    result += std::iscntrl(c) ? std::string{'\\', 'x', kDigits[c / 16], kDigits[c % 16]} : std::string(1, c);
  return result;
}

Words splitCommand(std::string_view line) {
  Words words;
  bool inWord = false;
  char quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (!quote && kBlanks.find(c) != kBlanks.npos) {
      inWord = false;
      continue;
    }
    if (!inWord)
      words.emplace_back();
    inWord = true;
    if (c == '\\' && at + 1 < line.size())
      words.back() += line[++at];
    else if (quote ? c == quote : c == '"' || c == '\'')
      quote = quote ? '\0' : c;
    else
      words.back() += c;
  }
  return words;
}

std::string quoteCommand(const Words &words) {
  const auto isPlain = [](unsigned char c) { return std::isalnum(c) || contains("_-+=/.,:@%", std::string(1, c)); };
  Words quoted;
  for (const std::string &word : words)
    quoted.push_back(!word.empty() && std::ranges::all_of(word, isPlain) ? word
                                                                         : "'" + replaceAll(word, "'", "'\\''") + "'");
  return join(quoted, " ");
}

} // namespace memreel::support
