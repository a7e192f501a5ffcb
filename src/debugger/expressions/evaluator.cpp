#include "debugger/expressions/expression.h"
#include "debugger/values/containers.h"
#include "debugger/values/value_text.h"
#include "names/containers.h"
#include "names/paths.h"
#include "names/spelling.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace memreel::debugger {
namespace {

using names::Type;
using names::TypeKind;
using Node = ExpressionNode;
using Kind = Node::Kind;
using Bits = unsigned __int128;

/// A container that is no array is walked from its start to reach an element.
constexpr Integer kMaxWalkedIndex = 1'000'000;

bool isFloat(const Type &type) { return type.kind == TypeKind::Float; }
bool isPointer(const Type &type) { return type.kind == TypeKind::Pointer; }

/// C's integer promotions.
const Type &promoted(const Value &value) {
  const Type &type = *value.type;
  const BasicTypes &basic = BasicTypes::get();
  if (isFloat(type))
    return type;
  if (type.size < basic.signedInt.size || (value.bitSize != 0 && value.bitSize < 32))
    return basic.signedInt;
  if (type.kind == TypeKind::Signed || type.kind == TypeKind::Unsigned)
    return type;
  return type.size == basic.signedInt.size ? basic.signedInt : isPointer(type) ? basic.unsignedLong : basic.signedLong;
}

/// C's usual arithmetic conversions.
const Type &commonType(const Value &left, const Value &right) {
  const auto rank = [](const Type *type) {
    return std::tuple(isFloat(*type), type->size, type->kind == TypeKind::Unsigned);
  };
  return *std::ranges::max(&promoted(left), &promoted(right), {}, rank);
}

template <class Operand>
std::optional<bool> compare(std::string_view operation, Operand left, Operand right) {
  if (operation == "==" || operation == "!=")
    return (left == right) == (operation == "==");
  if (operation == "<" || operation == ">")
    return operation == "<" ? left < right : left > right;
  if (operation == "<=" || operation == ">=")
    return operation == "<=" ? left <= right : left >= right;
  return std::nullopt;
}

Bits integerOperation(std::string_view operation, Integer left, Integer right) {
  if ((operation == "/" || operation == "%") && right == 0)
    throw Error("division by zero");
  if ((operation == "<<" || operation == ">>") && (right < 0 || right > 127))
    throw Error("a shift must be by 0 to 127 bits");
  const auto first = static_cast<Bits>(left);
  const auto second = static_cast<Bits>(right);
  switch (operation[0]) {
  case '+':
    return first + second;
  case '-':
    return first - second;
  case '*':
    return first * second;
  case '/':
    return right == -1 ? -first : left / right;
  case '%':
    return right == -1 ? 0 : left % right;
  case '&':
    return first & second;
  case '|':
    return first | second;
  case '^':
    return first ^ second;
  case '<':
    return first << right;
  default:
    return left >> right;
  }
}

long double floatOperation(std::string_view operation, long double left, long double right) {
  if (std::string_view("+-*/").find(operation) == std::string_view::npos)
    throw Error(fmt::format("'{}' takes integers, not floating-point numbers", operation));
  return operation == "+"   ? left + right
         : operation == "-" ? left - right
         : operation == "*" ? left * right
                            : left / right;
}

class Evaluator {
public:
  explicit Evaluator(const Context &context) : context_(context), basic_(BasicTypes::get()) {}

  Value evaluate(const Node &node) {
    const auto operand = [&](size_t index) { return evaluate(node.operands[index]); };
    switch (node.kind) {
    case Kind::Literal:
      return node.literal.value();
    case Kind::Name:
      return named(node.text);
    case Kind::Member:
      return member(operand(0), node.text);
    case Kind::Index:
      return element(operand(0), operand(1));
    case Kind::Unary:
      return unary(node.text, operand(0));
    case Kind::Binary:
      return node.text == "&&" || node.text == "||" ? logical(node) : binary(node.text, operand(0), operand(1));
    case Kind::Conditional: {
      const Number condition = truth(operand(0));
      return condition.knowledge == Knowledge::Known ? operand(condition.integer ? 1 : 2)
                                                     : Value::unknown(basic_.signedInt, condition.knowledge);
    }
    case Kind::Cast:
      return cast(operand(0), *node.type);
    case Kind::SizeOf:
      return Value::ofInteger(basic_.unsignedLong, operand(0).type->size);
    }
    return {};
  }

  Number truth(const Value &value) {
    const Value plain = decayed(value);
    Number number = context_.numberOf(plain);
    number.integer = isFloat(*plain.type) ? number.real != 0 : number.integer != 0;
    return number;
  }

private:
  Value named(const std::string &name) {
    if (std::optional<Value> found = context_.findLocal(name))
      return std::move(*found);
    if (std::optional<Value> found = context_.findGlobal(name.starts_with("::") ? name.substr(2) : name))
      return std::move(*found);
    if (const auto enumerator = context_.symbols().findEnumerator(name))
      return Value::ofInteger(*enumerator->first, enumerator->second);
    if (std::optional<Value> found = context_.findInCaller(name))
      return std::move(*found);
    return context_.locate(name);
  }

  Value addressOf(const Value &value, const Type &pointee) {
    const Type &type = context_.symbols().pointerTo(&pointee);
    if (value.lost != Knowledge::Known)
      return Value::unknown(type, value.lost);
    if (!value.address || value.bitSize != 0)
      throw Error("the value has no address: it is computed, kept in a register, or a bit-field");
    return Value::ofInteger(type, *value.address);
  }

  /// An array or a smart pointer as a plain pointer.
  Value decayed(const Value &value) {
    if (value.type->kind == TypeKind::Array)
      return addressOf(value, *value.type->element);
    const std::optional<Contents> contents = contentsOf(context_, value, 1);
    return contents && contents->shape == Contents::Shape::Pointer ? contents->elements[0].value : value;
  }

  Value dereference(const Value &value) {
    if (value.type->kind == TypeKind::Array)
      return value.part({{}, value.type->element});
    if (const std::optional<names::OptionalParts> parts = names::optionalPartsOf(*value.type))
      return value.part(parts->value);
    const Value pointer = decayed(value);
    if (!isPointer(*pointer.type))
      throw Error(fmt::format("a value of type {} is not a pointer; cast it, as in *(int *)X", pointer.type->name));
    if (!pointer.type->element)
      throw Error("a void * points at no type; cast it, as in *(int *)X");
    return context_.follow(pointer, *pointer.type->element);
  }

  /// `.` and `->` both work on a struct and on a pointer to one, as in gdb.
  Value member(Value value, const std::string &name) {
    for (unsigned depth = 0; depth < names::kMaxTypeDepth; ++depth) {
      if (const std::optional<names::Field> field = names::findField(*value.type, name))
        return value.part(*field);
      if (!isPointer(*decayed(value).type) && !names::optionalPartsOf(*value.type))
        break;
      value = dereference(value);
    }
    const std::vector<std::string> fields = names::fieldNames(*value.type);
    throw Error(fmt::format("{} has no field '{}'{}", shortTypeName(value.type->name), name,
                            fields.empty() ? "" : "; try " + names::listed(fields)));
  }

  Value lookUp(const Value &map, const Value &key) {
    const Contents contents = contentsOf(context_, map, kMaxWalkedIndex).value();
    Knowledge doubt = contents.rest;
    for (const Contents::Element &entry : contents.elements) {
      const Number equal = truth(binary("==", entry.key.value(), key));
      if (equal.knowledge == Knowledge::Known && equal.integer)
        return entry.value;
      doubt = std::max(doubt, equal.knowledge);
    }
    if (doubt == Knowledge::Known)
      throw Error(fmt::format("the map has no key {}", textOf(context_, key, kBrief)));
    return Value::unknown(basic_.signedInt, doubt);
  }

  Value element(const Value &whole, const Value &index) {
    const std::optional<Contents> first = contentsOf(context_, whole, 1);
    if (first && first->shape == Contents::Shape::Map)
      return lookUp(whole, index);
    const Number at = context_.numberOf(index);
    if (whole.type->kind == TypeKind::Array) {
      const Type &type = *whole.type->element;
      return at.knowledge == Knowledge::Known ? whole.part({{}, &type, static_cast<uint64_t>(at.integer) * type.size})
                                              : Value::unknown(type, at.knowledge);
    }
    if (const std::optional<names::Sequence> sequence = names::sequenceIn(*whole.type))
      return dereference(binary("+", whole.part(sequence->first), index));
    if (!first || first->shape == Contents::Shape::Pointer)
      return dereference(binary("+", whole, index));
    if (at.knowledge != Knowledge::Known || (first->elements.empty() && first->rest != Knowledge::Known))
      return Value::unknown(basic_.signedInt, std::max(at.knowledge, first->rest));
    if (first->shape == Contents::Shape::Text)
      return element(first->elements[0].value, index);
    const Contents contents =
        contentsOf(context_, whole, std::clamp<Integer>(at.integer, 0, kMaxWalkedIndex) + 1).value();
    if (at.integer >= 0 && at.integer < static_cast<Integer>(contents.elements.size()))
      return contents.elements[static_cast<size_t>(at.integer)].value;
    if (contents.rest != Knowledge::Known)
      return Value::unknown(basic_.signedInt, contents.rest);
    throw Error(
        fmt::format("the {} has no element {}", shortTypeName(whole.type->name), static_cast<int64_t>(at.integer)));
  }

  Value cast(const Value &value, const Type &type) {
    if (type.kind >= TypeKind::Array) {
      if (!value.address && value.type->size != type.size)
        throw Error(fmt::format("only a value in memory can be seen as {}; for an address, write *({} *)X", type.name,
                                type.name));
      return value.part({{}, &type});
    }
    const Value plain = decayed(value);
    const Number number = context_.numberOf(plain);
    if (number.knowledge != Knowledge::Known)
      return Value::unknown(type, number.knowledge);
    if (type.kind == TypeKind::Bool)
      return Value::ofInteger(type, truth(plain).integer);
    if (isFloat(type))
      return Value::ofFloat(type, isFloat(*plain.type) ? number.real : static_cast<long double>(number.integer));
    if (isFloat(*plain.type) && !(std::fabs(number.real) < 0x1p127L))
      throw Error("the floating-point number does not fit an integer");
    return Value::ofInteger(type, isFloat(*plain.type) ? static_cast<Integer>(number.real) : number.integer);
  }

  Value unary(const std::string &operation, const Value &value) {
    if (operation == "*")
      return dereference(value);
    if (operation == "&")
      return addressOf(value, *value.type);
    if (operation == "!") {
      const Number number = truth(value);
      return boolean(!number.integer, number.knowledge);
    }
    if (operation == "~")
      return binary("^", value, Value::ofInteger(basic_.signedInt, -1));
    return binary("*", value, Value::ofInteger(basic_.signedInt, operation == "-" ? -1 : 1));
  }

  Value boolean(bool holds, Knowledge knowledge) const {
    return knowledge == Knowledge::Known ? Value::ofInteger(basic_.boolean, holds)
                                         : Value::unknown(basic_.boolean, knowledge);
  }

  /// One side may decide it even if the other is not known.
  Value logical(const Node &node) {
    const bool deciding = node.text == "||";
    Knowledge least = Knowledge::Known;
    for (const Node &operand : node.operands) {
      const Number side = truth(evaluate(operand));
      if (side.knowledge == Knowledge::Known && (side.integer != 0) == deciding)
        return boolean(deciding, Knowledge::Known);
      least = std::max(least, side.knowledge);
    }
    return boolean(!deciding, least);
  }

  static bool isStringLiteral(const Value &value) {
    return value.type->kind == TypeKind::Array && value.type->element == &BasicTypes::get().character && !value.address;
  }

  Value compareText(bool wantsEqual, const Value &value, const Value &literal) {
    const std::string wanted = charactersOf(context_, literal, SIZE_MAX).value().text;
    if (isPointer(*value.type))
      if (const Number address = context_.numberOf(value);
          address.knowledge == Knowledge::Known && address.integer == 0)
        return boolean(!wantsEqual, Knowledge::Known);
    // Programs keep text in bytes of either sign.
    const bool hasBytes = value.type->element && value.type->element->size == 1;
    const Type &asText = isPointer(*value.type) ? context_.symbols().pointerTo(&basic_.character)
                                                : context_.symbols().arrayOf(basic_.character, value.type->count);
    const std::optional<Characters> found =
        charactersOf(context_, hasBytes ? value.part({{}, &asText}) : value, wanted.size());
    if (!found)
      throw Error(fmt::format("a value of type {} cannot be compared with a string", shortTypeName(value.type->name)));
    const bool differs = found->hasMore || !wanted.starts_with(found->text);
    return boolean((!differs && found->text == wanted) == wantsEqual, differs ? Knowledge::Known : found->rest);
  }

  Value repeat(const Value &first, const Value &count) {
    const Number number = context_.numberOf(count);
    if (number.knowledge != Knowledge::Known)
      return Value::unknown(*first.type, number.knowledge);
    if (number.integer <= 0 || number.integer > UINT32_MAX || (!first.address && first.lost == Knowledge::Known))
      throw Error("'@' takes a value in memory and a number of elements from 1, as in p[0]@4");
    return first.part({{}, &context_.symbols().arrayOf(*first.type, number.integer)});
  }

  Value pointerArithmetic(const std::string &operation, const Value &pointer, const Value &other) {
    const Type *element = pointer.type->element;
    const Value step = Value::ofInteger(basic_.signedLong, element ? std::max<uint64_t>(element->size, 1) : 1);
    const Value address = cast(pointer, basic_.signedLong);
    if (isPointer(*other.type))
      return binary("/", binary("-", address, cast(other, basic_.signedLong)), step);
    return cast(binary(operation, address, binary("*", cast(other, basic_.signedLong), step)), *pointer.type);
  }

  Value binary(const std::string &operation, const Value &leftOperand, const Value &rightOperand) {
    if (operation == "@")
      return repeat(leftOperand, rightOperand);
    if ((operation == "==" || operation == "!=") && (isStringLiteral(leftOperand) || isStringLiteral(rightOperand)))
      return isStringLiteral(rightOperand) ? compareText(operation == "==", leftOperand, rightOperand)
                                           : compareText(operation == "==", rightOperand, leftOperand);
    const Value left = decayed(leftOperand);
    const Value right = decayed(rightOperand);
    if (isPointer(*left.type) && (operation == "-" || (operation == "+" && !isPointer(*right.type))))
      return pointerArithmetic(operation, left, right);
    if (isPointer(*right.type) && !isPointer(*left.type) && operation == "+")
      return pointerArithmetic(operation, right, left);

    const bool shifts = operation == "<<" || operation == ">>";
    const Type &type = shifts ? promoted(left) : commonType(left, right);
    const Number first = context_.numberOf(cast(left, type));
    const Number second = context_.numberOf(cast(right, type));
    const Knowledge least = std::max(first.knowledge, second.knowledge);
    if (const std::optional<bool> holds = isFloat(type) ? compare(operation, first.real, second.real)
                                                        : compare(operation, first.integer, second.integer))
      return boolean(*holds, least);
    if (least != Knowledge::Known)
      return Value::unknown(type, least);
    return isFloat(type) ? Value::ofFloat(type, floatOperation(operation, first.real, second.real))
                         : Value::ofInteger(
                               type, static_cast<Integer>(integerOperation(operation, first.integer, second.integer)));
  }

  const Context &context_;
  const BasicTypes &basic_;
};

} // namespace

Value Expression::evaluate(const Context &context) const { return Evaluator(context).evaluate(root_); }

Number truthOf(const Context &context, const Value &value) { return Evaluator(context).truth(value); }

} // namespace memreel::debugger
