#include "cli/listing.h"

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/locating.h"
#include "output/text.h"

#include <utility>

namespace memreel::cli {
namespace {

constexpr uint64_t kMaxLast = 1'000'000;
/// The first events go out at once, since the next may be long in coming.
constexpr uint64_t kPromptEvents = 1000;
constexpr size_t kPendingBytes = 64U << 10;

} // namespace

void Listing::addOptions(Arguments &arguments) {
  arguments.flag("--stack", style_.withStacks, "Add each access's call stack");
  arguments.flag("--first", onlyFirst_, "Only the first, as --limit 1");
  arguments.number("--limit", "Stop after N", 1, UINT64_MAX, [this](uint64_t count) { limit_ = count; });
  arguments.number("--last", "Only the last N", 1, kMaxLast, [this](uint64_t count) { last_ = count; });
}

void Listing::begin(bool json, std::string opening) {
  style_.json = json;
  limit_ = onlyFirst_ ? 1 : limit_;
  pending_ = std::move(opening);
}

bool Listing::add(std::string event) {
  if (last_ == 0) {
    put(event);
  } else {
    held_.push_back(std::move(event));
    if (held_.size() > last_)
      held_.pop_front();
  }
  return ++count_ < limit_;
}

void Listing::put(const std::string &event) {
  if (style_.json)
    (pending_ += std::exchange(hasPut_, true) ? ",\n" : "\n") += event;
  else
    (pending_ += event) += '\n';
  if (count_ < kPromptEvents || pending_.size() >= kPendingBytes) {
    clearProgress();
    print(pending_);
    pending_.clear();
  }
}

int Listing::finish(const std::vector<std::string> &gaps, std::string_view ifNone) {
  for (const std::string &event : held_)
    put(event);
  if (style_.json) {
    pending_ += "\n],\n\"gaps\":[";
    for (const std::string &gap : gaps)
      pending_ += (&gap == gaps.data() ? "" : ",") + output::jsonString(gap);
    pending_ += "]}\n";
  }
  print(pending_);
  warnOfDoubts(gaps);
  if (count_ == 0)
    say(ifNone);
  return count_ == 0 ? kNegativeAnswer : 0;
}

} // namespace memreel::cli
