// Makes the text of a printing call again from its arguments, as the library did. What the trace lacks is `<unseen>`.
#pragma once

#include "debugger/values/context.h"

namespace memreel::debugger {

struct PrintingCall {
  format::PrintStyle style;
  uint32_t printed; // the index of the format, or of what is printed
  std::vector<PrintedArgument> arguments;
  std::optional<int64_t> precision{}; // of a std::ostream, if the library has set it unseen

  /// An unknown one past the last.
  PrintedArgument argument(size_t index) const {
    return index < arguments.size() ? arguments[index] : PrintedArgument();
  }
  bool isToStream() const { return style >= format::PrintStyle::StreamBytes; }
};

/// `length` is what the call says that it wrote, and does not count for a std::ostream.
std::string textPrintedBy(const Context &context, const PrintingCall &call, uint64_t length);

} // namespace memreel::debugger
