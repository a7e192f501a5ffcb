#include "scan/shard.h"

#include "support/numbers.h"

namespace memreel::scan {

std::optional<Shard> Shard::parse(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos)
    return std::nullopt;
  const std::optional<uint64_t> number = support::parseNumber(text.substr(0, slash));
  const std::optional<uint64_t> count = support::parseNumber(text.substr(slash + 1));
  if (!number || !count || *number == 0 || *number > *count || *count > kMaxCount)
    return std::nullopt;
  return Shard{static_cast<uint32_t>(*number), static_cast<uint32_t>(*count)};
}

std::span<const Epoch *const> Shard::shareOf(std::span<const Epoch *const> epochs) const {
  // In whole numbers, so that every machine comes to the same answer.
  using Wide = unsigned __int128;
  const auto weight = [](const Epoch *epoch) { return Wide{epoch->endTick - epoch->firstTick} + 1; };
  Wide total = 0;
  for (const Epoch *epoch : epochs)
    total += weight(epoch);

  size_t earlier = 0;
  size_t own = 0;
  Wide before = 0;
  for (const Epoch *epoch : epochs) {
    const Wide owner = (before + weight(epoch) / 2) * count / total + 1;
    earlier += owner < number;
    own += owner == number;
    before += weight(epoch);
  }
  return epochs.subspan(earlier, own);
}

} // namespace memreel::scan
