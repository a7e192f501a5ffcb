#include "debugger/expressions/expression.h"
#include "names/spelling.h"

#include <algorithm>
#include <charconv>
#include <fmt/core.h>

namespace memreel::debugger {
namespace {

using Node = ExpressionNode;
using Kind = Node::Kind;

/// Parsing and evaluating recurse, so this bounds the stack that they take.
constexpr size_t kMaxNodes = 500;

/// From the loosest to the tightest. `@` stands where gdb has it.
const std::vector<std::vector<std::string_view>> kLevels = {
    {"||"},       {"&&"}, {"|"},      {"^"},          {"&"}, {"==", "!="}, {"<=", ">=", "<", ">"},
    {"<<", ">>"}, {"@"},  {"+", "-"}, {"*", "/", "%"}};

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
bool isNameLetter(char letter) {
  const auto byte = static_cast<uint8_t>(letter);
  return std::isalnum(byte) || letter == '_' || letter == '$' || byte >= 0x80;
}

bool takeSuffix(std::string_view &text, std::string_view suffix) {
  if (!text.ends_with(suffix))
    return false;
  text = names::trimmed(text.substr(0, text.size() - suffix.size()));
  return true;
}

class Parser {
public:
  Parser(std::string_view text, DebugSymbols &symbols, const FunctionInfo *near)
      : whole_(text), rest_(text), symbols_(symbols), near_(near) {}

  Node parse() {
    Node root = conditional();
    if (peek() == '=')
      refuse("a recording cannot be changed; to compare, write ==");
    if (peek() == '(')
      refuse("a recording cannot call functions");
    if (peek() != 0 || !rest_.empty())
      refuse("expected an operator");
    return root;
  }

private:
  [[noreturn]] void refuse(std::string_view problem) const {
    throw Error(fmt::format("in '{}', at {}: {}", whole_.substr(0, 200),
                            rest_.empty() ? "its end" : fmt::format("'{}'", rest_.substr(0, 20)), problem));
  }

  char peek() {
    while (!rest_.empty() && std::isspace(static_cast<uint8_t>(rest_.front())))
      rest_.remove_prefix(1);
    return rest_.empty() ? '\0' : rest_.front();
  }
  bool take(std::string_view token) { return peek() != 0 && names::take(rest_, token); }
  void expect(std::string_view token) {
    if (!take(token))
      refuse(fmt::format("expected '{}'", token));
  }
  void count() {
    if (++nodes_ > kMaxNodes)
      refuse(fmt::format("an expression may have at most {} parts", kMaxNodes));
  }

  template <class... Operands>
  Node node(Kind kind, std::string_view text, Operands... operands) {
    count();
    Node made{kind, std::string(text)};
    (made.operands.push_back(std::move(operands)), ...);
    return made;
  }
  static Node literal(Value value) { return {.kind = Kind::Literal, .literal = std::move(value)}; }

  Node conditional() {
    Node condition = binary(0);
    if (!take("?"))
      return condition;
    Node chosen = conditional();
    expect(":");
    return node(Kind::Conditional, "", std::move(condition), std::move(chosen), conditional());
  }

  std::optional<std::string_view> takeOperator(size_t level) {
    peek();
    for (const std::string_view token : kLevels[level]) {
      const bool isDoubled = token.size() == 1 && rest_.size() > 1 && rest_[1] == token[0] &&
                             std::string_view("|&<>").find(token) != std::string_view::npos;
      if (!isDoubled && take(token))
        return token;
    }
    return std::nullopt;
  }

  Node binary(size_t level) {
    if (level == kLevels.size())
      return unary();
    Node left = binary(level + 1);
    while (const std::optional<std::string_view> token = takeOperator(level))
      left = node(Kind::Binary, *token, std::move(left), binary(level + 1));
    return left;
  }

  /// Takes `(TYPE)`. A bare name may be a variable's as well, so then `mayFollow` has to accept what comes next.
  const names::Type *takeType(bool (*mayFollow)(std::string_view)) {
    if (peek() != '(')
      return nullptr;
    const size_t end = rest_.find(')');
    if (end == std::string_view::npos)
      return nullptr;
    const std::string_view inside = names::trimmed(rest_.substr(1, end - 1));
    if (inside.find('(') != std::string_view::npos)
      return nullptr;
    const names::Type *type = parseType(inside, symbols_, near_);
    if (!type && (inside.ends_with('*') || inside.starts_with("struct ") || inside.starts_with("union ")))
      refuse("the trace has no such type");
    if (!type || !mayFollow(names::trimmed(rest_.substr(end + 1))))
      return nullptr;
    rest_.remove_prefix(end + 1);
    return type;
  }

  Node unary() {
    count();
    for (const std::string_view token : {"-", "+", "!", "~", "*", "&"})
      if (take(token))
        return node(Kind::Unary, token, unary());
    if (rest_.starts_with("sizeof") && !(rest_.size() > 6 && isNameLetter(rest_[6])) && take("sizeof")) {
      const names::Type *type = takeType([](std::string_view) { return true; });
      return type ? literal(Value::ofInteger(BasicTypes::get().unsignedLong, type->size))
                  : node(Kind::SizeOf, "", unary());
    }
    const names::Type *type = takeType([](std::string_view next) {
      return !next.empty() && !next.starts_with("->") && !next.starts_with("&&") && !next.starts_with("!=") &&
             (isNameLetter(next[0]) || std::string_view("(-+!~*&'\"").find(next[0]) != std::string_view::npos);
    });
    if (!type)
      return postfix();
    Node cast = node(Kind::Cast, "", unary());
    cast.type = type;
    return cast;
  }

  Node postfix() {
    for (Node value = primary();;) {
      if (take("[")) {
        value = node(Kind::Index, "", std::move(value), conditional());
        expect("]");
      } else if (take(".") || take("->")) {
        value = node(Kind::Member, takeName("the name of a field"), std::move(value));
      } else {
        return value;
      }
    }
  }

  std::string_view takeName(std::string_view what) {
    peek();
    size_t end = 0;
    while (end < rest_.size() && (isNameLetter(rest_[end]) || rest_.substr(end).starts_with("::")))
      end += rest_[end] == ':' ? 2 : 1;
    if (end == 0)
      refuse(fmt::format("expected {}", what));
    return std::exchange(rest_, rest_.substr(end)).substr(0, end);
  }

  /// What follows the name in `heap@list.c:12#3` or `count@main.c:7`.
  std::string_view takeSite() {
    const size_t colon = rest_.starts_with('@') ? rest_.find_first_of(" :()[]") : std::string_view::npos;
    if (colon == std::string_view::npos || rest_[colon] != ':' || colon + 1 == rest_.size() ||
        !isDigit(rest_[colon + 1]))
      return {};
    const size_t end = std::min(rest_.find_first_not_of("0123456789#", colon + 1), rest_.size());
    return std::exchange(rest_, rest_.substr(end)).substr(0, end);
  }

  Node primary() {
    const BasicTypes &types = BasicTypes::get();
    if (take("(")) {
      Node inner = conditional();
      expect(")");
      return inner;
    }
    if (isDigit(peek()) || (rest_.size() > 1 && rest_[0] == '.' && isDigit(rest_[1])))
      return literal(number());
    if (take("'")) {
      const char letter = takeCharacter();
      if (!names::take(rest_, "'"))
        refuse("expected one character; a string takes double quotes");
      return literal(Value::ofInteger(types.character, letter));
    }
    if (take("\""))
      return literal(string());
    const std::string_view name = takeName("a name, a number or '('");
    if (name == "true" || name == "false")
      return literal(Value::ofInteger(types.boolean, name == "true"));
    if (name == "NULL" || name == "nullptr")
      return literal(Value::ofInteger(symbols_.pointerTo(nullptr), 0));
    return node(Kind::Name, std::string(name) + std::string(takeSite()));
  }

  template <class Number, class... Base>
  bool takeDigits(Number &number, size_t most, Base... base) {
    const std::string_view digits = rest_.substr(0, most);
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base...);
    if (error == std::errc())
      rest_.remove_prefix(end - rest_.data());
    return error == std::errc();
  }

  Value number() {
    const BasicTypes &types = BasicTypes::get();
    const size_t digits = std::min(rest_.find_first_not_of("0123456789"), rest_.size());
    if (digits < rest_.size() && std::string_view(".eE").find(rest_[digits]) != std::string_view::npos) {
      double real = 0;
      if (!takeDigits(real, SIZE_MAX))
        refuse("the number is out of range");
      return Value::ofFloat(names::take(rest_, "f") ? *BasicTypes::find("float") : types.realDouble, real);
    }
    const int base = names::take(rest_, "0x") || names::take(rest_, "0X") ? 16
                     : names::take(rest_, "0b")                           ? 2
                     : rest_[0] == '0'                                    ? 8
                                                                          : 10;
    uint64_t value = 0;
    if (!takeDigits(value, SIZE_MAX, base))
      refuse("expected a number of at most 64 bits");
    const std::string_view suffix = rest_.substr(0, rest_.find_first_not_of("uUlL"));
    rest_.remove_prefix(suffix.size());
    const bool isUnsigned = suffix.find_first_of("uU") != std::string_view::npos;
    const bool isLong = suffix.find_first_of("lL") != std::string_view::npos;
    if (!isLong && value <= (isUnsigned || base != 10 ? UINT32_MAX : INT32_MAX))
      return Value::ofInteger(isUnsigned || value > INT32_MAX ? types.unsignedInt : types.signedInt, value);
    return Value::ofInteger(isUnsigned || value > INT64_MAX ? types.unsignedLong : types.signedLong, value);
  }

  char takeCharacter() {
    if (rest_.empty() || rest_ == "\\")
      refuse("the quotes are not closed");
    const bool isEscaped = names::take(rest_, "\\");
    if (unsigned code = 0; isEscaped && (names::take(rest_, "x") ? takeDigits(code, 2, 16) : takeDigits(code, 3, 8)))
      return static_cast<char>(code);
    if (rest_.empty())
      refuse("the quotes are not closed");
    const char letter = std::exchange(rest_, rest_.substr(1)).front();
    const size_t control = isEscaped ? std::string_view("abtnvfr").find(letter) : std::string_view::npos;
    return control == std::string_view::npos ? letter : "\a\b\t\n\v\f\r"[control];
  }

  Value string() {
    Bytes bytes;
    while (!names::take(rest_, "\""))
      bytes.values.push_back(takeCharacter());
    bytes.values.push_back(0);
    bytes.knowledge.resize(bytes.values.size(), Knowledge::Known);
    return {.type = &symbols_.arrayOf(BasicTypes::get().character, bytes.values.size()), .bytes = bytes};
  }

  std::string_view whole_;
  std::string_view rest_;
  DebugSymbols &symbols_;
  const FunctionInfo *near_;
  size_t nodes_ = 0;
};

} // namespace

const names::Type *parseType(std::string_view text, DebugSymbols &symbols, const FunctionInfo *near) {
  text = names::trimmed(text);
  if (text.size() > kMaxNodes)
    return nullptr;
  while (takeSuffix(text, " const") || takeSuffix(text, " volatile")) {
  }
  if (takeSuffix(text, "*")) {
    const names::Type *element = parseType(text, symbols, near);
    return element || text == "void" || text == "const void" ? &symbols.pointerTo(element) : nullptr;
  }
  if (const size_t bracket = text.find('['); text.ends_with(']') && bracket != std::string_view::npos) {
    std::string_view rest = text.substr(bracket + 1);
    const std::optional<uint64_t> count = names::takeNumber(rest);
    const names::Type *element =
        count && names::take(rest, "]")
            ? parseType(std::string(text.substr(0, bracket)) + std::string(rest), symbols, near)
            : nullptr;
    // `(node[2])` is more likely an element of a variable than an array of `struct node`.
    return element && !names::isRecord(*element) ? &symbols.arrayOf(*element, *count) : nullptr;
  }
  for (const std::string_view keyword : {"const ", "volatile ", "struct ", "union ", "enum ", "class "})
    if (names::take(text, keyword))
      text = names::trimmed(text);
  const names::Type *basic = BasicTypes::find(text);
  return basic || text.empty() ? basic : symbols.findType(text, near);
}

Expression::Expression(std::string text, DebugSymbols &symbols, const FunctionInfo *near)
    : text_(std::move(text)), root_(Parser(text_, symbols, near).parse()) {}

} // namespace memreel::debugger
