// The framing of the Debug Adapter Protocol, on standard input and output: a Content-Length header, a blank line, a
// body.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

namespace memreel::cli {

class AdapterChannel {
public:
  static constexpr uint64_t kMaxBodyBytes = 4U << 20;

  struct Message {
    std::string body;
    std::string problem; // if it is not empty, the message could not be taken
  };

  /// Waits for the next. Nothing at the end of the input.
  std::optional<Message> receive();
  /// Those that have arrived and that `receive` has not given yet. It does not wait.
  const std::deque<Message> &arrived();
  static void send(const std::string &body);

private:
  void read();
  bool takeMessage();

  std::string input_;
  uint64_t bytesToDrop_ = 0; // of a body that is too large
  bool isClosed_ = false;
  std::deque<Message> messages_;
};

} // namespace memreel::cli
