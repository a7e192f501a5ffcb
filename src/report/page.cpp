#include "report/page.h"

namespace memreel::report {
namespace {

constexpr unsigned char kPage[] = {
#include "page.inc"
};
constexpr std::string_view kDataMarker = "@DATA@";

} // namespace

std::string pageAround(std::string_view json) {
  std::string_view blank(reinterpret_cast<const char *>(kPage), sizeof kPage);
  size_t marker = blank.find(kDataMarker);
  std::string page(blank.substr(0, marker));
  // JSON has '<' only in strings. Without any, nothing can end the element or start a comment.
  for (char letter : json) {
    if (letter == '<')
      page += "\\u003c";
    else
      page += letter;
  }
  page += blank.substr(marker + kDataMarker.size());
  return page;
}

} // namespace memreel::report
