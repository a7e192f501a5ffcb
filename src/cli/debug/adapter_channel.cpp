#include "cli/debug/adapter_channel.h"

#include "cli/console.h"
#include "support/numbers.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>
#include <utility>

namespace memreel::cli {
namespace {

constexpr size_t kMaxHeaderBytes = 64U << 10;
constexpr std::string_view kEndOfHeader = "\r\n\r\n";

/// It takes the last that the header has, so that what is left of a broken message does not spoil the next.
std::optional<uint64_t> lengthIn(std::string header) {
  constexpr std::string_view kKey = "content-length:";
  std::ranges::transform(header, header.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const size_t at = header.rfind(kKey);
  if (at == std::string::npos)
    return std::nullopt;
  return support::parseNumber(support::trim(support::after(std::string_view(header).substr(at), kKey, "\r")));
}

} // namespace

bool AdapterChannel::takeMessage() {
  const uint64_t dropped = std::min<uint64_t>(bytesToDrop_, input_.size());
  input_.erase(0, dropped);
  bytesToDrop_ -= dropped;
  const size_t end = input_.find(kEndOfHeader);
  if (end == std::string::npos && input_.size() > kMaxHeaderBytes) {
    input_.erase(0, input_.size() - kMaxHeaderBytes / 2);
    messages_.push_back({{}, "a header has no end"});
  }
  if (end == std::string::npos)
    return false;
  const size_t start = end + kEndOfHeader.size();
  const std::optional<uint64_t> length = lengthIn(input_.substr(0, end));
  if (!length || *length > kMaxBodyBytes) {
    messages_.push_back({{},
                         length ? fmt::format("a request may have at most {} bytes", kMaxBodyBytes)
                                : "a header has no valid Content-Length"});
    bytesToDrop_ = length.value_or(0);
    input_.erase(0, start);
    return true;
  }
  if (input_.size() - start < *length)
    return false;
  messages_.push_back({input_.substr(start, *length), {}});
  input_.erase(0, start + *length);
  return true;
}

void AdapterChannel::read() {
  std::array<char, 64U << 10> buffer{};
  const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
  isClosed_ = count == 0 || (count < 0 && errno != EINTR);
  input_.append(buffer.data(), std::max<ssize_t>(count, 0));
  while (takeMessage()) {
  }
}

std::optional<AdapterChannel::Message> AdapterChannel::receive() {
  while (messages_.empty() && !isClosed_)
    read();
  if (messages_.empty())
    return std::nullopt;
  Message first = std::move(messages_.front());
  messages_.pop_front();
  return first;
}

const std::deque<AdapterChannel::Message> &AdapterChannel::arrived() {
  if (pollfd input{STDIN_FILENO, POLLIN, 0}; !isClosed_ && poll(&input, 1, 0) > 0)
    read();
  return messages_;
}

void AdapterChannel::send(const std::string &body) {
  print(fmt::format("Content-Length: {}{}{}", body.size(), kEndOfHeader, body));
}

} // namespace memreel::cli
