// Places, values and accesses in the answers to questions. All text is ready for a terminal.
#pragma once

#include "names/names.h"
#include "query/memory/parts.h"

#include <nlohmann/json_fwd.hpp>

namespace memreel::output {

using Json = nlohmann::ordered_json;

/// Some bytes, of which the trace may have seen only part.
struct SeenBytes {
  uint64_t address = 0;
  std::span<const uint8_t> bytes;
  const std::vector<bool> *seen = nullptr; // null if all were

  bool sawByte(uint64_t at) const { return at - address < bytes.size() && (!seen || (*seen)[at - address]); }
  uint64_t countSeen(const query::Span &span) const;
  std::span<const uint8_t> of(const query::Span &span) const {
    return bytes.subspan(span.address - address, span.size);
  }
};

inline constexpr std::string_view kUnseen = "<unseen>";

/// "0x2a": the little-endian number, of any width.
std::string hexNumber(std::span<const uint8_t> bytes);
/// In double quotes, with C's escapes and without its last zeros. A long text is cut short.
std::string quotedText(std::span<const uint8_t> bytes);
/// "conn.limit", or else "0x55d0c0a01040:4". Either can be given back as a LOCATION.
std::string placeName(const names::Place &place);
/// "conn.limit (int, 4 bytes at 0x55d0c0a01040)".
std::string placeHeading(const names::Place &place);
/// A line that says so if the place's block has been released, or its function has returned.
std::string releaseLine(const names::Place &place);
/// "conn.limit", or "bytes 0-1 of conn.limit" for a part of `place` that has no name.
std::string partName(const names::Place &place, const query::Span &part);
/// The place's value by its type, on one line.
std::string valueText(const names::Place &place, const SeenBytes &memory);
std::string valueText(const names::Place &place, std::span<const uint8_t> bytes);
/// The value of a part of `place`: by type if it is exactly a field or element, as text if it looks like some.
std::string partValue(const names::Place &place, const query::Span &part, const SeenBytes &memory);
/// "push stack.c:7", with "(atomic)", "(library)" and "(uncertain)" where they apply.
std::string siteText(const Access &access);
/// A line "in push stack.c:7", one with its source if that is at hand, and one "from ..." for each caller.
std::string stackLines(const names::Names &names, const Access &access, const CallStack &stack,
                       std::string_view indent);

// In places_json.cpp.
/// `name`, `type`, `addr`, `size` and `pid`; `bit_offset` and `bit_size` for a bit-field; `released` if it is. What is
/// not known is null.
Json placeJson(const Trace &trace, const names::Place &place);
/// The keys of `dump`, without those of names.
Json accessJson(const Access &access);
/// Adds `stack`, and `stack_cut` if it is.
void addStack(Json &json, const CallStack &stack);
/// Adds `value`, which is null unless all bytes were seen, `bytes`, with "??" for those that were not, and `text`.
void addValue(Json &json, const query::Span &span, const SeenBytes &memory, const std::string &text);

} // namespace memreel::output
