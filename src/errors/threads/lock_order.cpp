#include "errors/threads/lock_order.h"

#include "output/places.h"

#include <deque>
#include <fmt/core.h>

namespace memreel::errors {
namespace {

/// The search for cycles may visit this many edges for each in the graph, and at least so many in all.
constexpr uint64_t kStepsPerEdge = 64;
constexpr uint64_t kLeastSteps = 10'000'000;

bool shareOne(const std::vector<uint64_t> &left, const std::vector<uint64_t> &right) {
  return std::ranges::find_first_of(left, right) != left.end();
}

} // namespace

LockOrder::LockId LockOrder::idOf(uint64_t address) { return ids_.try_emplace(address, ++serial_).first->second; }

void LockOrder::acquire(uint32_t thread, std::span<const HeldLock> held, const HeldLock &lock, bool isStuck) {
  if (held.empty() || !lock.mayBlock || std::ranges::find(held, lock.address, &HeldLock::address) != held.end())
    return;
  // A thread that holds thousands of locks would make millions of edges. The latest ones lead to the others.
  constexpr size_t kMostEdges = 8;
  const std::span<const HeldLock> latest = held.last(std::min(held.size(), kMostEdges));
  const std::span<const HeldLock> outermost = held.first(std::min(held.size(), kMostEdges));
  const LockId to = idOf(lock.address);
  for (const HeldLock &outer : latest) {
    const auto isGuard = [&](const HeldLock &other) { return !other.isShared && other.address != outer.address; };
    const LockId from = idOf(outer.address);
    const auto [entry, isNew] = nodes_[from].out.try_emplace(to);
    Edge &edge = entry->second;
    if (isNew) {
      nodes_[to].in.insert(from);
      edge = {from, to, outer, lock, thread, ++serial_, false, isStuck};
      for (const HeldLock &other : outermost)
        if (isGuard(other))
          edge.guards.push_back(other.address);
      continue;
    }
    edge.hasManyThreads |= edge.thread != thread;
    const size_t guardsLost = std::erase_if(edge.guards, [&](uint64_t guard) {
      return std::ranges::none_of(held,
                                  [&](const HeldLock &other) { return other.address == guard && isGuard(other); });
    });
    const bool isMoreExclusive = (edge.held.isShared && !outer.isShared) || (edge.taken.isShared && !lock.isShared);
    if (guardsLost != 0 || isMoreExclusive || isStuck)
      edge = {from, to, outer, lock, thread, ++serial_, edge.hasManyThreads, isStuck, std::move(edge.guards)};
  }
}

/// A lock that is gone keeps its node only if it may lie on a cycle.
void LockOrder::forgetKnown(uint64_t address, uint64_t size) {
  for (auto known = ids_.lower_bound(address); known != ids_.end() && known->first - address < size;) {
    const LockId id = known->second;
    known = ids_.erase(known);
    const Node &node = nodes_[id];
    if (!node.in.empty() && !node.out.empty())
      continue;
    for (const LockId from : node.in)
      nodes_[from].out.erase(id);
    for (const auto &[to, edge] : node.out)
      nodes_[to].in.erase(id);
    nodes_.erase(id);
  }
}

/// Kosaraju's algorithm. Each lock is mapped to one that stands for its strongly connected component.
std::map<LockOrder::LockId, LockOrder::LockId> LockOrder::findComponents() const {
  std::vector<LockId> finished;
  std::set<LockId> visited;
  std::vector<std::pair<LockId, std::map<LockId, Edge>::const_iterator>> path;
  const auto visit = [&](LockId id) {
    if (visited.insert(id).second)
      path.emplace_back(id, nodes_.at(id).out.begin());
  };
  for (const auto &root : nodes_) {
    for (visit(root.first); !path.empty();) {
      if (auto &[id, next] = path.back(); next != nodes_.at(id).out.end()) {
        visit(next++->first);
      } else {
        finished.push_back(id);
        path.pop_back();
      }
    }
  }

  std::map<LockId, LockId> components;
  for (; !finished.empty(); finished.pop_back()) {
    for (std::vector<LockId> pending{finished.back()}; !pending.empty();) {
      const LockId id = pending.back();
      pending.pop_back();
      if (components.emplace(id, finished.back()).second)
        pending.insert(pending.end(), nodes_.at(id).in.begin(), nodes_.at(id).in.end());
    }
  }
  return components;
}

/// Whether a thread in `edge` can wait for one in `next`. A reader does not wait for a reader.
bool LockOrder::canFollow(const Edge &edge, const Edge &next) {
  return !(edge.taken.isShared && next.held.isShared) && !shareOne(edge.guards, next.guards);
}

/// A shortest one, by breadth-first search. Empty if there is none.
LockOrder::Cycle LockOrder::findCycle(const Edge &first, const std::map<LockId, LockId> &components,
                                      uint64_t &stepsLeft) const {
  const LockId component = components.at(first.from);
  std::map<LockId, const Edge *> reachedBy{{first.to, &first}};
  for (std::deque<const Edge *> pending{&first}; !pending.empty(); pending.pop_front()) {
    const Edge &last = *pending.front();
    const auto fits = [&](const Edge &next) { return canFollow(last, next) && !shareOne(first.guards, next.guards); };
    const std::map<LockId, Edge> &out = nodes_.at(last.to).out;
    if (const auto back = out.find(first.from);
        back != out.end() && fits(back->second) && canFollow(back->second, first)) {
      Cycle cycle{&back->second};
      while (cycle.back() != &first)
        cycle.push_back(reachedBy.at(cycle.back()->from));
      return cycle;
    }
    if (out.size() > stepsLeft) {
      stepsLeft = 0;
      return {};
    }
    stepsLeft -= out.size();
    for (const auto &[to, next] : out)
      if (to != first.from && components.at(to) == component && fits(next) && reachedBy.emplace(to, &next).second)
        pending.push_back(&next);
  }
  return {};
}

void LockOrder::reportCycles(const names::Names &names, uint32_t process, Collector &collector) const {
  const std::map<LockId, LockId> components = findComponents();
  uint64_t stepsLeft = kLeastSteps;
  for (const auto &[id, node] : nodes_)
    stepsLeft += kStepsPerEdge * node.out.size();
  std::set<const Edge *> reported;
  for (const auto &[from, node] : nodes_) {
    for (const auto &[to, edge] : node.out) {
      if (components.at(from) != components.at(to) || reported.contains(&edge))
        continue;
      if (Cycle cycle = findCycle(edge, components, stepsLeft); !cycle.empty()) {
        reported.insert(cycle.begin(), cycle.end());
        report(std::move(cycle), names, process, collector);
      }
    }
  }
  if (stepsLeft == 0)
    collector.addGap("the order of locks is too tangled to search in full, so cycles of three or more may be missing");
}

void LockOrder::report(Cycle cycle, const names::Names &names, uint32_t process, Collector &collector) {
  std::ranges::sort(cycle, std::greater(), &Edge::serial);
  const Edge &closing = *cycle.front();
  const bool isOneThread = std::ranges::all_of(
      cycle, [&](const Edge *edge) { return !edge->hasManyThreads && edge->thread == closing.thread; });
  const bool hasDeadlocked = std::ranges::all_of(cycle, &Edge::isStuck);
  // A lock that was never got has no size, but each lock of the cycle is held in one of its edges.
  const auto placeOf = [&](const HeldLock &lock) {
    const auto holder = std::ranges::find(cycle, lock.address, [](const Edge *edge) { return edge->held.address; });
    return names.describe(process, lock.address, (*holder)->held.size, lock.position);
  };
  const auto nameOf = [&](const HeldLock &lock) { return output::placeName(placeOf(lock)); };
  const auto momentOf = [](const HeldLock &lock) { return Moment{lock.position, lock.location}; };

  const Key key{Kind::LockOrder, !isOneThread, closing.taken.location, closing.taken.path, cycle[1]->taken.path};
  collector.report(key, [&](Finding &finding) {
    finding.at = momentOf(closing.taken);
    finding.place = placeOf(closing.taken);
    finding.description =
        fmt::format("{} {} while it holds {}, which closes a cycle of {} locks{}",
                    closing.isStuck ? "waits for" : "takes", output::placeName(*finding.place), nameOf(closing.held),
                    cycle.size(), hasDeadlocked ? ": the threads have deadlocked" : "");
    finding.related.push_back(
        {Role::HeldLock, momentOf(closing.held), "took " + nameOf(closing.held), placeOf(closing.held)});
    for (const Edge *edge : std::span(cycle).subspan(1)) {
      const std::string held = nameOf(edge->held);
      finding.related.push_back(
          {Role::Acquisition, momentOf(edge->taken),
           fmt::format("{} {} while it held {}", edge->isStuck ? "waited for" : "took", nameOf(edge->taken), held),
           placeOf(edge->taken)});
      finding.related.push_back({Role::EarlierHeldLock, momentOf(edge->held), "took " + held, placeOf(edge->held)});
    }
    if (isOneThread)
      finding.doubt = "one thread took all of these locks, so they can deadlock only if another runs the same code";
  });
}

} // namespace memreel::errors
