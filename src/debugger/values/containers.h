// The containers of libstdc++, libc++ and Rust, and Rust's enums, as what they hold rather than how they are built.
#pragma once

#include "debugger/values/context.h"

namespace memreel::debugger {

/// What a value holds.
struct Contents {
  enum class Shape : uint8_t {
    List,    // `{1, 2}`
    Map,     // `{1: 2}`; each element has a key
    Text,    // `elements` has one array of characters
    Pointer, // `elements` has one plain pointer
    Choice,  // an optional, a variant or an enum: `label`, and then `elements` in parentheses
  };
  struct Element {
    Value value;
    std::optional<Value> key{};
    std::string name{}; // of a field of a variant
  };

  Shape shape = Shape::List;
  std::vector<Element> elements{};
  std::string label{};
  bool hasMore = false;              // than the limit allowed
  Knowledge rest = Knowledge::Known; // why the elements stop early, if they do
};

/// At most `limit` elements. Nothing if the value is of no kind that is known here.
std::optional<Contents> contentsOf(const Context &context, const Value &value, size_t limit);

} // namespace memreel::debugger
