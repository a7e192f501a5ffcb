// C expressions over the variables and the memory of a recorded program.
//
//   const Expression condition("node->key == 5 && name == \"root\"", symbols, function);
//   if (truthOf(context, condition.evaluate(context)).integer)
//     ...
#pragma once

#include "debugger/values/context.h"

namespace memreel::debugger {

struct ExpressionNode {
  enum class Kind : uint8_t { Literal, Name, Member, Index, Unary, Binary, Conditional, Cast, SizeOf };

  Kind kind;
  std::string text{}; // a name or an operator
  std::optional<Value> literal{};
  const names::Type *type = nullptr; // of a cast
  std::vector<ExpressionNode> operands{};
};

class Expression {
public:
  /// Type names are looked up now, first in the module of `near`, which may be null. Throws Error for bad syntax.
  Expression(std::string text, DebugSymbols &symbols, const FunctionInfo *near);

  const std::string &text() const { return text_; }
  /// Throws Error for a name that means nothing there, and for operands of the wrong type. Whatever depends on a value
  /// that the trace lacks is itself unseen or optimised out.
  Value evaluate(const Context &context) const;

private:
  std::string text_;
  ExpressionNode root_;
};

/// 1 or 0, as C takes a condition.
Number truthOf(const Context &context, const Value &value);

/// "unsigned long", "struct Pair *", "char[16]". Null if the text is no type.
const names::Type *parseType(std::string_view text, DebugSymbols &symbols, const FunctionInfo *near);

} // namespace memreel::debugger
