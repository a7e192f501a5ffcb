#include "names/roots.h"

#include "names/spelling.h"

#include <fmt/core.h>
#include <set>

namespace memreel::names {
namespace {

constexpr std::string_view kSelectors = ".[-+)";

bool endsName(std::string_view rest) {
  return rest.empty() || kSelectors.find(rest[0]) != std::string_view::npos ||
         (rest[0] == ':' && !rest.starts_with("::"));
}

struct Match {
  size_t length = 0;
  bool isWhole = false; // no namespace or function was left out

  auto operator<=>(const Match &) const = default;
};

/// A name may leave out its outer scopes, and may say where it is declared.
Match matchOf(const Variable &variable, std::string_view text) {
  const bool isAnchored = take(text, "::");
  for (size_t start = 0; start != std::string::npos;) {
    std::string_view rest = text;
    if (take(rest, std::string_view(variable.plain).substr(start))) {
      take(rest, variable.where);
      if (endsName(rest))
        return {text.size() - rest.size() + (isAnchored ? 2 : 0), start == 0};
    }
    start = isAnchored ? std::string::npos : variable.plain.find("::", start);
    start += start == std::string::npos ? 0 : 2;
  }
  return {};
}

} // namespace

Roots::Roots(Names::Parts &parts, const When &at, uint32_t pid, uint32_t thread)
    : parts_(parts), trace_(parts.trace), at_(at), thread_(thread) {
  if (const std::optional<Position> &position = at.at())
    current_ = trace_.contents().stream(position->stream).process;
  std::set<uint32_t> withThread;
  for (const Stream &stream : trace_.streams())
    if (stream.thread == thread)
      withThread.insert(stream.process);
  for (const Process &process : trace_.processes())
    if ((pid == 0 || process.pid == pid) && (thread == 0 || withThread.contains(process.id)))
      processes_.push_back(&process);
  if (processes_.empty())
    throw Error(fmt::format("the trace has no {}; `memreel info` lists what it has",
                            thread == 0
                                ? pid == 0 ? "process" : fmt::format("process {}", pid)
                                : fmt::format("thread {}{}", thread, pid ? fmt::format(" in process {}", pid) : "")));
}

uint32_t Roots::defaultProcess() const {
  if (std::ranges::count(processes_, current_, &Process::id) != 0)
    return current_;
  uint32_t last = 0;
  for (const Process *process : processes_)
    last = process->pid == processes_.front()->pid ? process->id : last;
  return last;
}

std::vector<const Process *> Roots::processesWith(const std::vector<uint32_t> &owners) const {
  std::set<uint32_t> having(owners.begin(), owners.end());
  for (const Process &process : trace_.processes())
    if (having.contains(process.forkedFrom))
      having.insert(process.id);
  std::vector<const Process *> found;
  for (const Process *process : processes_)
    if (having.contains(process->id))
      found.insert(process->id == current_ ? found.begin() : found.end(), process);
  return found;
}

/// A parent stands for its children, and a program for those that it replaced by exec.
uint32_t Roots::processFor(const Variable &variable) const {
  const std::vector<const Process *> having = processesWith(parts_.program().ownersOf(variable));
  if (having.front()->id == current_)
    return current_;
  std::set<uint32_t> ids;
  std::map<uint32_t, uint32_t> byPid;
  for (const Process *process : having) {
    ids.insert(process->id);
    if (!ids.contains(process->forkedFrom))
      byPid[process->pid] = process->id;
  }
  if (byPid.size() == 1)
    return byPid.begin()->second;
  std::vector<std::string> choices;
  choices.reserve(byPid.size());
  for (const auto &[pid, id] : byPid)
    choices.push_back(fmt::format("--pid {}", pid));
  throw Error(fmt::format("several processes have {}; add {}", variable.name, listed(choices)));
}

void Roots::refuseUnknown(std::string_view text) const {
  std::vector<std::string> names;
  for (const Variable &variable : parts_.program().variables())
    if (!variable.isUnnamed && !processesWith(parts_.program().ownersOf(variable)).empty())
      names.push_back(variable.name);
  const std::string_view wanted = text.substr(0, std::min(text.find_first_of(kSelectors, 1), text.size()));
  const std::vector<std::string> nearest = nearestTo(wanted, names);
  const bool hasTypes =
      std::ranges::any_of(parts_.program().modules(), [](const auto &it) { return !it.types.empty(); });
  throw Error(fmt::format("the trace has no variable '{}'{}", wanted,
                          !nearest.empty() ? "; did you mean " + listed(nearest) + "?"
                          : hasTypes
                              ? " in memory; if the optimiser keeps it in a register or has removed it, build with -O0"
                              : " and no types; build with -g, or give an address such as 0x1000:8"));
}

const Variable &Roots::takeVariable(std::string_view &text, std::string_view whole) const {
  Match best;
  std::vector<const Variable *> found;
  for (const Variable &variable : parts_.program().variables()) {
    const Match match = matchOf(variable, text);
    if (match.length == 0 || match < best || processesWith(parts_.program().ownersOf(variable)).empty())
      continue;
    if (std::exchange(best, match) != match)
      found.clear();
    found.push_back(&variable);
  }
  if (found.empty())
    refuseUnknown(text);
  if (found.size() > 1) {
    std::vector<std::string> choices;
    choices.reserve(found.size());
    for (const Variable *variable : found)
      choices.push_back(
          fmt::format("{}{}{}", whole.substr(0, whole.size() - text.size()), variable->name, text.substr(best.length)));
    throw Error(
        fmt::format("'{}' names {} variables; choose {}", text.substr(0, best.length), found.size(), listed(choices)));
  }
  text.remove_prefix(best.length);
  return *found.front();
}

const Stream &Roots::threadFor(const Variable &variable, uint32_t process) const {
  if (const std::optional<Position> &position = at_.at(); position && thread_ == 0 && process == current_)
    return trace_.contents().stream(position->stream);
  std::map<uint32_t, const Stream *> threads;
  for (const Stream &stream : trace_.streams())
    if (stream.process == process && (thread_ == 0 || stream.thread == thread_))
      threads.emplace(stream.thread, &stream);
  if (threads.size() == 1)
    return *threads.begin()->second;
  std::vector<std::string> choices;
  choices.reserve(threads.size());
  for (const auto &[thread, stream] : threads)
    choices.push_back(fmt::format("--thread {}", thread));
  throw Error(
      fmt::format("each thread has its own {}; add {}", variable.name, choices.empty() ? "--pid" : listed(choices)));
}

Instance Roots::staticInstance(const Variable &variable, uint32_t process) const {
  const Statics &statics = parts_.program().staticsOf(process);
  const Stream *thread = variable.kind == ObjectKind::ThreadLocal ? &threadFor(variable, process) : nullptr;
  Instance instance;
  std::set<uint64_t> offsets;
  std::vector<std::string> addresses;
  const uint64_t threadPointer = thread ? trace_.contents().index().streams.at(thread->id).definition.threadPointer : 0;
  for (const StaticVariable &each : thread ? statics.threadLocals : statics.globals) {
    if (each.shape->declaration != &variable)
      continue;
    const Object &part =
        instance.parts.emplace_back(objectOf(each, process, threadPointer, thread ? thread->thread : 0));
    offsets.insert(part.offset);
    addresses.push_back(fmt::format("{:#x}:{}", part.address, part.size));
  }
  if (addresses.empty())
    throw Error(
        fmt::format("{} shares its address with another variable, so the trace cannot tell them apart; give an address",
                    variable.name));
  if (offsets.size() < addresses.size())
    throw Error(
        fmt::format("several source files have their own copy of {}; choose {}", variable.name, listed(addresses)));
  return instance;
}

Instance Roots::takeBlock(std::string_view &text) {
  size_t length = text.find('#');
  if (const size_t colon = text.find(':'); length == std::string_view::npos && colon != std::string_view::npos)
    length = text.find_first_not_of("0123456789", colon + 1);
  const std::string site(text.substr(0, length));
  text.remove_prefix(site.size());
  const bool hasSerial = names::take(text, "#");
  const uint64_t serial = hasSerial ? takeNumber(text).value_or(0) : 1;

  std::optional<std::map<std::string, std::vector<uint32_t>>> sites;
  if (processes_.size() > 1)
    sites = listSites(parts_);
  uint64_t count = 0;
  for (const Process *process :
       !sites ? processes_ : processesWith(sites->contains(site) ? sites->at(site) : std::vector<uint32_t>())) {
    const SerialSearch search = findBlock(parts_, process->id, site, serial, at_);
    if (search.block && (hasSerial || search.count == 1))
      return {{*search.block}, std::nullopt};
    count = std::max(count, search.count);
  }
  const char *until = at_.at() ? " by that position" : "";
  if (count == 1)
    throw Error(fmt::format("{0} has allocated one block{1}; choose {0}#1", site, until));
  if (count > 1)
    throw Error(fmt::format("{0} has allocated {1} blocks{2}; choose one from {0}#1 to {0}#{1}", site, count, until));
  std::vector<std::string> names;
  for (const auto &[name, owners] : sites ? *sites : listSites(parts_))
    names.push_back(name);
  if (std::ranges::count(names, site) != 0)
    throw Error(fmt::format("{} has allocated nothing{}; choose a later position or another process", site, until));
  std::vector<std::string> nearest = nearestTo(site, names);
  for (std::string &name : nearest)
    name += "#1";
  throw Error(fmt::format("the trace has no allocation site '{}'; {}", site,
                          nearest.empty() ? "`memreel heap` lists those that it has"
                                          : "did you mean " + listed(nearest) + "?"));
}

Instance Roots::take(std::string_view &text, std::string_view whole) {
  if (text.starts_with("heap@") || text.starts_with("mmap@"))
    return takeBlock(text);
  const Variable &variable = takeVariable(text, whole);
  const uint32_t process = processFor(variable);
  if (variable.kind != ObjectKind::Stack)
    return staticInstance(variable, process);
  std::optional<Instance> instance = findInstance(parts_, variable, process, thread_, at_);
  if (!instance)
    throw Error(fmt::format("the trace shows no use of {}{}{}; choose another position, thread or process",
                            variable.name, thread_ ? fmt::format(" in thread {}", thread_) : "",
                            at_.at() ? " up to that position" : ""));
  return std::move(*instance);
}

} // namespace memreel::names
