// A run of output that is filled with no check for each character.
#pragma once

#include <algorithm>
#include <memory>
#include <string_view>

namespace memreel::output {

class Block {
public:
  /// Where at least `bytes` may be written. Follow with `extendTo`.
  char *room(size_t bytes) {
    if (capacity_ - size_ < bytes)
      grow(bytes);
    return data_.get() + size_;
  }
  void extendTo(const char *end) { size_ = end - data_.get(); }
  void append(std::string_view text) { extendTo(std::copy(text.begin(), text.end(), room(text.size()))); }
  void clear() { size_ = 0; }

  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  std::string_view text() const { return {data_.get(), size_}; }

private:
  void grow(size_t bytes) {
    capacity_ = std::max(2 * capacity_, size_ + bytes);
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
    std::copy_n(data_.get(), size_, larger.get());
    data_ = std::move(larger);
  }

  std::unique_ptr<char[]> data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

} // namespace memreel::output
