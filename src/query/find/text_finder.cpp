#include "query/find/text_finder.h"

namespace memreel::query {

void TextFinder::Recent::put(uint32_t process, uint64_t address, uint8_t byte) {
  Line &line = lines_[placeOf(address)];
  if (line.number != address / kLineBytes || line.process != process)
    std::tie(line.number, line.process, line.valid) = std::tuple(address / kLineBytes, process, 0);
  line.valid |= uint64_t{1} << address % kLineBytes;
  line.bytes[address % kLineBytes] = byte;
  isInUse_[placeOf(address)] = true;
}

void TextFinder::Recent::forget(const Span &span) {
  for (uint64_t done = 0, count = 0; done < span.size; done += count) {
    const uint64_t address = span.address + done;
    count = std::min(span.size - done, kLineBytes - address % kLineBytes);
    Line &line = lines_[placeOf(address)];
    if (!mayHaveLineOf(address) || line.number != address / kLineBytes || line.process != span.process)
      continue;
    line.valid &= ~(~uint64_t{0} >> (kLineBytes - count) << address % kLineBytes);
    isInUse_[placeOf(address)] = line.valid != 0;
  }
}

bool TextFinder::Recent::holds(uint32_t process, uint64_t address, uint8_t byte) const {
  const Line &line = lines_[placeOf(address)];
  return line.number == address / kLineBytes && line.process == process && (line.valid >> address % kLineBytes & 1) &&
         line.bytes[address % kLineBytes] == byte;
}

TextFinder::TextFinder(std::string text) : text_(std::move(text)) {
  for (uint32_t offset = 0; offset < text_.size(); ++offset) {
    offsetsOf_[static_cast<uint8_t>(text_[offset])].push_back(offset);
    isInText_[static_cast<uint8_t>(text_[offset])] = true;
  }
}

/// The start of the text, if all of it is there around this byte.
std::optional<uint64_t> TextFinder::complete(const Recent &recent, uint32_t process, uint64_t address,
                                             uint8_t byte) const {
  for (const uint32_t offset : offsetsOf_[byte]) {
    size_t left = text_.size();
    while (left > 0 && recent.holds(process, address - offset + left - 1, text_[left - 1]))
      --left;
    if (left == 0)
      return address - offset;
  }
  return std::nullopt;
}

std::optional<uint64_t> TextFinder::take(const Access &access) {
  const std::span<const uint8_t> value = access.value;
  const Span span{access.process, access.address, value.size()};
  Recent &recent = access.isWrite() ? written_ : read_;
  read_.forget(span);
  if (access.isWrite())
    written_.forget(span);

  std::optional<uint64_t> start;
  if (value.size() >= text_.size()) {
    const size_t offset = std::string_view(reinterpret_cast<const char *>(value.data()), value.size()).find(text_);
    start = offset == std::string_view::npos ? start : access.address + offset;
  }
  // Text that this access has only part of reaches one of its ends.
  const size_t reach = std::min(value.size(), text_.size() - 1);
  for (size_t i = 0; i < reach && !offsetsOf_[value[i]].empty(); ++i)
    recent.put(access.process, access.address + i, value[i]);
  for (size_t i = value.size(); value.size() > 1 && i > value.size() - reach && !offsetsOf_[value[i - 1]].empty(); --i)
    recent.put(access.process, access.address + i - 1, value[i - 1]);
  if (!start && reach != 0)
    start = complete(recent, access.process, access.address, value.front());
  if (!start && reach != 0 && value.size() > 1)
    start = complete(recent, access.process, span.last(), value.back());
  if (start)
    recent.forget({access.process, *start, text_.size()});
  return start;
}

} // namespace memreel::query
