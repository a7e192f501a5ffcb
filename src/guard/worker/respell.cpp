#include "guard/worker/respell.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/Error.h>

#include <optional>

using namespace llvm;

namespace memreel::guard {
namespace {

const fltSemantics *floatType(StringRef word) {
  return StringSwitch<const fltSemantics *>(word)
      .Case("half", &APFloat::IEEEhalf())
      .Case("bfloat", &APFloat::BFloat())
      .Case("float", &APFloat::IEEEsingle())
      .Case("double", &APFloat::IEEEdouble())
      .Case("fp128", &APFloat::IEEEquad())
      .Default(nullptr);
}

std::string hexDigits(const APInt &bits) { return utohexstr(bits.getZExtValue(), false, bits.getBitWidth() / 4); }

std::string legacyLiteral(const APFloat &value) {
  const fltSemantics *type = &value.getSemantics();
  const APInt bits = value.bitcastToAPInt();
  if (type == &APFloat::IEEEhalf() || type == &APFloat::BFloat())
    return (type == &APFloat::IEEEhalf() ? "0xH" : "0xR") + hexDigits(bits);
  if (type == &APFloat::IEEEquad())
    return "0xL" + hexDigits(bits.trunc(64)) + hexDigits(bits.extractBits(64, 64));
  if (type == &APFloat::IEEEdouble())
    return "0x" + hexDigits(bits);
  // A float is written as the equal double. Converting would make a signalling NaN quiet, so its bits are moved.
  if (value.isNaN())
    return "0x" + hexDigits(bits.sext(64).shl(29) | APInt::getBitsSet(64, 52, 63));
  return "0x" + hexDigits(APFloat(static_cast<double>(value.convertToFloat())).bitcastToAPInt());
}

// Takes the text between parentheses off the front of `rest`.
std::optional<StringRef> takeArgument(StringRef &rest) {
  if (!rest.consume_front("("))
    return std::nullopt;
  const auto [argument, after] = rest.split(')');
  rest = after;
  return argument;
}

std::optional<APFloat> parseLiteral(StringRef word, StringRef &rest, const fltSemantics &type) {
  APInt bits;
  if (word.consume_front("f0x")) {
    if (word.getAsInteger(16, bits))
      return std::nullopt;
    return APFloat(type, bits.zextOrTrunc(APFloat::getSizeInBits(type)));
  }
  const bool negative = word.starts_with("-");
  const StringRef magnitude = negative || word.starts_with("+") ? word.drop_front() : "";
  if (magnitude == "inf")
    return APFloat::getInf(type, negative);
  if (magnitude == "qnan")
    return APFloat::getQNaN(type, negative);
  if (magnitude == "nan" || magnitude == "snan") {
    if (takeArgument(rest).value_or("").getAsInteger(0, bits))
      return std::nullopt;
    return magnitude == "nan" ? APFloat::getQNaN(type, negative, &bits) : APFloat::getSNaN(type, negative, &bits);
  }
  // LLVM 22 reads every decimal as a double and refuses it unless the type holds that exactly.
  const StringRef digits = word.ltrim("+-");
  if (&type == &APFloat::IEEEdouble() || digits.empty() || !isDigit(digits.front()) || !digits.contains('.'))
    return std::nullopt;
  APFloat value(type);
  if (!expectedToOptional(value.convertFromString(word, APFloat::rmNearestTiesToEven)))
    return std::nullopt;
  return value;
}

bool isWordCharacter(char c) { return isAlnum(c) || StringRef("_.+-%@!#$").contains(c); }

StringRef takeToken(StringRef &rest) {
  size_t length = 1;
  if (rest.front() == '"')
    length = std::min(rest.find('"', 1), rest.size() - 1) + 1;
  else if (rest.front() == ';')
    length = rest.find('\n');
  else if (isWordCharacter(rest.front()))
    length = rest.find_if_not(isWordCharacter);
  const StringRef token = rest.take_front(length);
  rest = rest.drop_front(token.size());
  return token;
}

} // namespace

std::string respellForLlvm22(StringRef text) {
  std::string result;
  result.reserve(text.size());
  const fltSemantics *type = nullptr; // A literal has the floating-point type that was named last.
  for (StringRef rest = text; !rest.empty();) {
    const StringRef token = takeToken(rest);
    const bool isLabel = rest.starts_with(":");
    if (const fltSemantics *named = floatType(token); named && !isLabel)
      type = named;
    else if (token == "x86_fp80" || token == "ppc_fp128")
      type = nullptr;

    if (token == "target_mem" &&
        (rest.starts_with(": none") || rest.starts_with(": read") || rest.starts_with(": write"))) {
      const StringRef effect = rest.drop_front(2).take_while(isAlpha);
      result += ("target_mem0: " + effect + ", target_mem1").str();
    } else if (token == "dead_on_return" && takeArgument(rest)) {
      continue; // Only a hint, and without its size it would promise more.
    } else if (auto value = type && !isLabel ? parseLiteral(token, rest, *type) : std::nullopt) {
      result += legacyLiteral(*value);
    } else {
      result += token;
    }
  }
  return result;
}

} // namespace memreel::guard
