#include "debugger/session/breakpoints.h"

#include "scan/scan.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::debugger {
namespace {

constexpr size_t kMaxKeptHits = 4U << 20;

Verdict verdictOf(const Breakpoint &breakpoint, const std::function<Context()> &context) {
  try {
    return breakpoint.condition ? judge(*breakpoint.condition, context()) : Verdict::True;
  } catch (const Error &) {
    return Verdict::Unknown; // whoever shows the hit evaluates it again, and shows the error
  }
}

scan::Instant instantOf(TraceTime time) { return {time.stamp, time.moment.stream, time.moment.tick}; }

} // namespace

Watch watchOf(std::string expression, const Value &value, const Context &context) {
  if (!value.address || value.size() == 0 || value.size() > Context::kMaxValueBytes)
    throw Error(fmt::format("only a value of 1 to {} bytes in memory can be watched; for a variable in a register or a "
                            "computed value, set a breakpoint with a condition",
                            Context::kMaxValueBytes));
  return {std::move(expression), value, context.stream().process};
}

class Breakpoints::Collector : public Visitor {
public:
  explicit Collector(Breakpoints &owner) : owner_(owner) {}

  std::vector<Hit> hits;

private:
  bool wantsMoreOf(const Activation &call, uint32_t instruction) override {
    return std::ranges::any_of(owner_.all_, [&](const auto &entry) {
      const Breakpoint &breakpoint = entry.second;
      return breakpoint.place && breakpoint.isEnabled && breakpoint.place->mayStillArrive(call, instruction);
    });
  }

  void stops(Follower &follower, const Stop &stop) override {
    for (const auto &[number, breakpoint] : owner_.all_) {
      const std::optional<uint32_t> frame =
          breakpoint.place && breakpoint.isEnabled ? breakpoint.place->frameAt(stop) : std::nullopt;
      if (!frame)
        continue;
      const Verdict verdict = verdictOf(breakpoint, [&] {
        return contextOfFollower(owner_.debuggee_, follower, stop.moment, owner_.search_->shadow, *frame);
      });
      if (verdict != Verdict::False)
        hits.push_back({{follower.instant().stamp, stop.moment},
                        number,
                        static_cast<uint16_t>(*frame),
                        verdict == Verdict::Unknown});
    }
  }

  Breakpoints &owner_;
};

uint32_t Breakpoints::add(Breakpoint breakpoint) {
  search_.reset();
  all_.emplace(++lastNumber_, std::move(breakpoint));
  return lastNumber_;
}

Breakpoint &Breakpoints::edit(uint32_t number) {
  const auto found = all_.find(number);
  if (found == all_.end())
    throw Error(fmt::format("there is no breakpoint {}; `info breakpoints` lists them", number));
  search_.reset();
  return found->second;
}

void Breakpoints::remove(uint32_t number) {
  edit(number);
  all_.erase(number);
}

const std::vector<Hit> &Breakpoints::hitsIn(const replay::EpochEntry &epoch) {
  if (const auto known = search_->hits.find(&epoch); known != search_->hits.end())
    return known->second;
  if (search_->hitCount > kMaxKeptHits) {
    search_->hits.clear();
    search_->hitCount = 0;
  }
  Collector collector(*this);
  debuggee_.doubt(search_->walk.value().visitAll(epoch, collector, search_->shadow.get()));
  search_->hitCount += collector.hits.size();
  return search_->hits[&epoch] = std::move(collector.hits);
}

std::optional<Hit> Breakpoints::nearestInCode(TraceTime from, TraceTime limit) {
  if (!search_) {
    search_ = std::make_unique<CodeSearch>();
    bool needsValues = false;
    for (const auto &[number, breakpoint] : all_) {
      if (!breakpoint.place || !breakpoint.isEnabled)
        continue;
      needsValues |= breakpoint.condition.has_value();
      for (const FunctionInfo *function : breakpoint.place->functions())
        search_->functions.add(*function);
    }
    search_->walk.emplace(debuggee_.execution, &search_->functions,
                          needsValues ? Effort::AllEpochs : Effort::ThisEpoch);
    search_->shadow = std::make_shared<ShadowMemory>(debuggee_.symbols);
  }
  if (search_->functions.empty())
    return std::nullopt;

  // Each epoch with a time that nothing in it comes after.
  const Trace::Contents &contents = debuggee_.trace.contents();
  std::vector<std::pair<const replay::EpochEntry *, TraceTime>> epochs;
  for (const Stream &stream : contents.streams()) {
    const auto own = contents.epochsOf(stream.id);
    for (size_t index = 0; index < own.size(); ++index)
      epochs.emplace_back(own[index], index + 1 == own.size()
                                          ? kEndOfTime
                                          : TraceTime{own[index + 1]->stamp, {stream.id, own[index]->epoch.endTick}});
  }
  const bool isForward = from < limit;
  std::ranges::sort(epochs, [&](const auto &left, const auto &right) {
    return isForward ? startOf(*left.first) < startOf(*right.first) : right.second < left.second;
  });
  std::optional<Hit> nearest;
  for (const auto &[epoch, end] : epochs) {
    if (end <= std::min(from, limit) || startOf(*epoch) >= std::max(from, limit))
      continue;
    const std::vector<Hit> &hits = hitsIn(*epoch);
    const auto first = std::ranges::upper_bound(hits, std::min(from, limit), {}, &Hit::time);
    const auto past = std::ranges::lower_bound(hits, std::max(from, limit), {}, &Hit::time);
    if (first >= past)
      continue;
    nearest = isForward ? *first : past[-1];
    limit = nearest->time;
  }
  return nearest;
}

std::optional<Hit> Breakpoints::nearestOfWatch(uint32_t number, TraceTime from, TraceTime limit) {
  const Breakpoint &breakpoint = all_.at(number);
  const Watch &watch = breakpoint.watch.value();
  const uint64_t address = watch.value.address.value();
  const uint64_t size = watch.value.size();
  const bool isForward = from < limit;
  const TraceTime first = std::min(from, limit);
  const TraceTime last = std::max(from, limit);

  scan::ScanOptions options;
  options.filters.addresses.push_back({address, address + size - 1});
  options.range = {isForward ? instantOf(first) : scan::kStart,
                   last == kEndOfTime ? scan::kEnd : instantOf(last).next()};
  Bytes held(size, Knowledge::Unseen);
  if (isForward && first.moment.stream != 0)
    held = Context(debuggee_, debuggee_.execution.stackAt(first.moment)).read(address, size);
  const std::map<uint32_t, scan::Instant> owners = debuggee_.names.timeline().lineage(watch.process, scan::kEnd);

  const scan::Scan scan(debuggee_.trace, options);
  scan::Reader reader = scan.read();
  std::vector<Hit> candidates;
  const auto meetsCondition = [&](Hit &hit) {
    const Verdict verdict =
        verdictOf(breakpoint, [&] { return Context(debuggee_, debuggee_.execution.stackAt(hit.time.moment)); });
    hit.isUndecided = verdict == Verdict::Unknown;
    return verdict != Verdict::False;
  };
  while (const Access *access = reader.next()) {
    debuggee_.execution.poll();
    const auto owner = owners.find(access->process);
    if (owner == owners.end() || !(reader.instant() < owner->second))
      continue;
    bool changes = false;
    for (uint64_t i = std::max(address, access->address) - address;
         i < size && address + i - access->address < access->value.size(); ++i) {
      const uint8_t byte = access->value[address + i - access->address];
      changes |= std::exchange(held.values[i], byte) != byte;
      changes |= std::exchange(held.knowledge[i], Knowledge::Known) != Knowledge::Known;
    }
    Hit hit{{reader.instant().stamp, {access->position.stream, access->position.tick}}, number};
    const bool triggers = watch.trigger == Watch::Trigger::Access ||
                          (watch.trigger == Watch::Trigger::Read ? !access->isWrite() : access->isWrite() && changes);
    if (!triggers || hit.time <= first || hit.time >= last)
      continue;
    if (isForward && meetsCondition(hit))
      return hit;
    if (!breakpoint.condition)
      candidates.clear();
    if (!isForward)
      candidates.push_back(hit);
  }
  for (const std::string &failure : scan.failures())
    debuggee_.doubt(failure);
  const auto found = std::find_if(candidates.rbegin(), candidates.rend(), meetsCondition);
  return found == candidates.rend() ? std::nullopt : std::optional(*found);
}

std::optional<Hit> Breakpoints::nearestHit(TraceTime from, TraceTime limit) {
  std::optional<Hit> nearest = from == limit ? std::nullopt : nearestInCode(from, limit);
  for (const auto &[number, breakpoint] : all_)
    if (breakpoint.watch && breakpoint.isEnabled && from != limit)
      if (const std::optional<Hit> hit = nearestOfWatch(number, from, nearest ? nearest->time : limit))
        nearest = hit;
  return nearest;
}

} // namespace memreel::debugger
