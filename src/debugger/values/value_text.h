// Values as people think of them: text for a `char *`, and the elements of a container. No result is escaped for
// output.
#pragma once

#include "debugger/values/context.h"

namespace memreel::debugger {

struct TextStyle {
  bool isHexadecimal = false;
  /// How many fields and elements to show, with all that are nested.
  size_t maxParts = 200;
};
/// For the arguments of a frame, and for whatever else must stay short.
inline constexpr TextStyle kBrief{.maxParts = 8};

/// On one line. What the trace lacks is `<unseen>` or `<optimised out>`.
std::string textOf(const Context &context, const Value &value, TextStyle style = {});
std::string_view textOf(Knowledge missing);

struct Characters {
  std::string text;
  Knowledge rest = Knowledge::Known; // why they stop early, if they do
  bool hasMore = false;              // than the limit allowed
};
/// Up to the terminator, if it is a `char *` or an array of them, or all of a string. Nothing for any other type.
std::optional<Characters> charactersOf(const Context &context, const Value &value, size_t limit);

/// The fields or elements that a debugger lists under a value, or what it points at.
std::vector<NamedValue> partsOf(const Context &context, const Value &value, size_t limit);
bool mayHaveParts(const names::Type &type);

/// Without the template arguments that are nearly always the defaults, and without Rust's module paths.
std::string shortTypeName(std::string_view name);

} // namespace memreel::debugger
