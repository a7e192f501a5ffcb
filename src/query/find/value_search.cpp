#include "query/find/value_search.h"

#include "names/scene.h"
#include "query/find/text_finder.h"
#include "query/memory/parts.h"

namespace memreel::query {
namespace {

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

std::vector<std::string> findValue(const names::Names &names, scan::ScanOptions options, const ValuePattern &pattern,
                                   uint64_t width, const std::function<bool(const Match &)> &visit) {
  options.values = [&](const Site &site) { return pattern.testFor(site.size, width); };
  const scan::Scan scan(names.trace(), std::move(options));
  names::Scene scene(names);
  scan::Reader reader = scan.read();
  scene.follow(reader);
  std::optional<TextFinder> finder;
  if (pattern.isText())
    finder.emplace(pattern.text());
  const std::span text(reinterpret_cast<const uint8_t *>(pattern.text().data()), pattern.text().size());
  while (const Access *access = reader.next()) {
    std::optional<Span> found;
    if (!finder)
      found = findNumber(pattern, width, *access, scene);
    else if (const std::optional<uint64_t> start = finder->add(*access))
      found = Span{access->process, *start, text.size()};
    if (found && !visit({*access, reader, scene.place(found->process, found->address, found->size),
                         finder ? text : access->value.subspan(found->address - access->address, found->size)}))
      break;
  }
  return scan.failures();
}

} // namespace memreel::query
