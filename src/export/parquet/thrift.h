// Writes Thrift's compact protocol, in which Parquet keeps its page headers and its footer.
#pragma once

#include "support/leb128.h"

#include <string>
#include <utility>

namespace memreel::exporting {

inline void appendZigzag(std::string &bytes, int64_t number) {
  support::appendLeb128(bytes, static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63));
}

/// One struct. Add its fields in rising order of their ids, which may differ by at most 15.
class ThriftStruct {
public:
  ThriftStruct &i32(int id, int32_t number) { return integer(id, kI32, number); }
  ThriftStruct &i64(int id, int64_t number) { return integer(id, kI64, number); }
  ThriftStruct &binary(int id, std::string_view bytes) {
    begin(id, kBinary);
    append(bytes);
    return *this;
  }
  ThriftStruct &nested(int id, const ThriftStruct &inner) {
    begin(id, kStruct);
    append(inner);
    return *this;
  }
  /// Of int32_t, std::string_view or ThriftStruct.
  template <class Item>
  ThriftStruct &list(int id, std::span<const Item> items) {
    constexpr size_t kLongList = 15;
    constexpr Type kType = std::is_integral_v<Item> ? kI32 : std::is_same_v<Item, ThriftStruct> ? kStruct : kBinary;
    begin(id, kList);
    fields_ += static_cast<char>(std::min(items.size(), kLongList) << 4 | kType);
    if (items.size() >= kLongList)
      support::appendLeb128(fields_, items.size());
    for (const Item &item : items)
      append(item);
    return *this;
  }

  std::string encoded() const { return fields_ + '\0'; }

private:
  enum Type : uint8_t { kI32 = 5, kI64 = 6, kBinary = 8, kList = 9, kStruct = 12 };

  void begin(int id, Type type) { fields_ += static_cast<char>((id - std::exchange(lastId_, id)) << 4 | type); }
  ThriftStruct &integer(int id, Type type, int64_t number) {
    begin(id, type);
    appendZigzag(fields_, number);
    return *this;
  }
  void append(int32_t number) { appendZigzag(fields_, number); }
  void append(const ThriftStruct &inner) { fields_ += inner.encoded(); }
  void append(std::string_view bytes) {
    support::appendLeb128(fields_, bytes.size());
    fields_ += bytes;
  }

  std::string fields_;
  int lastId_ = 0;
};

} // namespace memreel::exporting
