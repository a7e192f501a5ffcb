#include "query/find/value_search.h"

#include "names/scene.h"
#include "query/find/text_finder.h"
#include "query/memory/parts.h"

#include <cstring>

namespace memreel::query {
namespace {

constexpr uint64_t kAccessesPerReport = 1U << 20;

/// A quick way to say no for the commonest accesses.
bool lacksWord(const Access &access, uint32_t word) {
  const size_t size = access.value.size();
  if ((size != 4 && size != 8) || access.address % sizeof word != 0)
    return false;
  return std::memcmp(access.value.data(), &word, sizeof word) != 0 &&
         std::memcmp(access.value.data() + size - sizeof word, &word, sizeof word) != 0;
}

std::optional<Span> findNumber(const ValuePattern &pattern, uint64_t width, const Access &access, names::Scene &scene) {
  const uint64_t size = access.value.size();
  if ((width == 0 || width == size) && pattern.equals(access.value))
    return Span{access.process, access.address, size};
  // The optimiser joins neighbouring stores, but half of a pointer or a `long` is no value of its own.
  const bool mayBeScalar = size <= sizeof(uint64_t) && !access.site->range && width == 0;
  if (size <= (width ? width : sizeof(uint32_t)) || (mayBeScalar && pattern.isFiller()))
    return std::nullopt;
  const std::optional<ValuePattern::Found> found = pattern.findInside(access.address, access.value, width);
  if (!found)
    return std::nullopt;
  if (mayBeScalar)
    if (const names::Place whole = scene.place(access); whole.type && !isAggregate(whole))
      return std::nullopt;
  return Span{access.process, access.address + found->offset, found->size};
}

} // namespace

std::vector<std::string> findValue(const names::Names &names, const Selection &selection, const ValuePattern &pattern,
                                   uint64_t width, const SearchOptions::Advance &advance,
                                   const std::function<bool(const Match &)> &visit) {
  names::Scene scene(names);
  Selection::Reader reader = selection.whole();
  scene.follow(reader.cursor());
  std::optional<TextFinder> finder;
  if (pattern.isText())
    finder.emplace(pattern.text());
  const std::span text(reinterpret_cast<const uint8_t *>(pattern.text().data()), pattern.text().size());
  const std::optional<uint32_t> word = width == 1 || width == 2 ? std::nullopt : pattern.lowWord();
  uint64_t count = 0;
  while (const Access *access = reader.next()) {
    if (++count % kAccessesPerReport == 0)
      advance(kAccessesPerReport);
    if (word && lacksWord(*access, *word))
      continue;
    std::optional<Span> found;
    if (!finder)
      found = findNumber(pattern, width, *access, scene);
    else if (const std::optional<uint64_t> start = finder->add(*access))
      found = Span{access->process, *start, text.size()};
    if (found && !visit({*access, reader.cursor(), scene.place(found->process, found->address, found->size),
                         finder ? text : access->value.subspan(found->address - access->address, found->size)}))
      break;
  }
  return reader.failures();
}

} // namespace memreel::query
