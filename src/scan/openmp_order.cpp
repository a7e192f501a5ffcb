#include "scan/openmp_order.h"

#include "scan/happens_before.h"

namespace memreel::scan {
namespace {

using format::Note;

// The runtime's flags for a dependence.
constexpr uint64_t kIn = 1;
constexpr uint64_t kInOutSet = 8;
constexpr uint64_t kAllMemory = 0x80;

/// The tasks that have ended, by the way in which they named one variable.
struct Variable {
  VectorClock readers;
  VectorClock writers; // and those of `mutexinoutset`, which run one at a time
  VectorClock set;

  VectorClock &of(uint64_t flags) { return flags == kIn ? readers : flags == kInOutSet ? set : writers; }
};

/// The children of one task. Only these can depend on each other.
struct Family {
  VectorClock ended;
  VectorClock endedOnAllMemory;
  std::unordered_map<uint64_t, Variable> variables;

  void awaitDependence(VectorClock &clock, uint64_t address, uint64_t flags) {
    clock.join(flags & kAllMemory ? ended : endedOnAllMemory);
    Variable &variable = variables[address];
    clock.join(variable.writers);
    if (flags != kIn)
      clock.join(variable.readers);
    if (flags != kInOutSet)
      clock.join(variable.set);
  }
};

} // namespace

struct OpenMpOrder::Team {
  std::pair<uint64_t, uint64_t> key;
  bool isAlone = false;
  VectorClock forked;
  VectorClock ended;
  /// A fast thread may reach the next barrier before a slow one has left this one, but never the one after that.
  std::array<VectorClock, 2> barriers;
};

struct OpenMpOrder::Task {
  std::shared_ptr<Team> team;
  uint64_t barriersPassed = 0;
  uint64_t address = 0;
  VectorClock spawned{};
  std::vector<Dependence> dependences{};
  std::shared_ptr<Family> siblings{};
  std::shared_ptr<Family> children{};
  /// The task group that waits for it, which may be null, and then those that it has opened.
  std::vector<std::shared_ptr<VectorClock>> groups{nullptr};
  std::vector<std::shared_ptr<Task>> patterns{}; // of a task that the runtime made

  VectorClock &nextBarrier() const { return team->barriers[barriersPassed % 2]; }
  Family &family() { return *(children ? children : children = std::make_shared<Family>()); }

  std::shared_ptr<Task> makeChild(uint64_t at) {
    family();
    return std::make_shared<Task>(Task{.team = team,
                                       .barriersPassed = barriersPassed,
                                       .address = at,
                                       .siblings = children,
                                       .groups = {groups.back()}});
  }

  void end(const VectorClock &clock) const {
    nextBarrier().join(clock);
    if (groups.front())
      groups.front()->join(clock);
    if (siblings)
      siblings->ended.join(clock);
    for (const Dependence &each : dependences)
      (each.flags & kAllMemory ? siblings->endedOnAllMemory : siblings->variables[each.address].of(each.flags))
          .join(clock);
    for (const std::shared_ptr<Task> &pattern : patterns) {
      pattern->end(clock);
      if (address == 0) // it has only copied a pattern
        pattern->spawned.join(clock);
    }
  }
};

OpenMpOrder::OpenMpOrder() : unknownTeam_(std::make_shared<Team>()) {}

OpenMpOrder::Task &OpenMpOrder::runningTask(Thread &thread) {
  if (thread.tasks.empty())
    thread.tasks.push_back(std::make_shared<Task>(unknownTeam_));
  return *thread.tasks.back();
}

bool OpenMpOrder::see(Thread &thread, VectorClock &clock, const SyncEvent &event) {
  thread.lastEnded.reset();
  Task &task = runningTask(thread);
  switch (event.note) {
  case Note::TaskCreate:
    waitingTasks_[event.address] = task.makeChild(event.address);
    return false;
  case Note::TaskDepend:
    thread.dependences.push_back({event.address, event.value});
    return false;
  case Note::TaskSpawn:
    spawn(thread, clock, event);
    return true;
  case Note::TaskBegin:
    begin(thread, clock, event.address);
    return false;
  case Note::TaskEnd:
    task.end(clock);
    thread.lastEnded = std::move(thread.tasks.back());
    thread.tasks.pop_back();
    return true;
  case Note::TaskWait:
    if (event.value == 0)
      clock.join(task.family().ended);
    for (const Dependence &each : std::exchange(thread.dependences, {}))
      task.family().awaitDependence(clock, each.address, each.flags);
    break;
  case Note::TaskGroupBegin:
    task.groups.push_back(std::make_shared<VectorClock>());
    return false;
  case Note::TaskGroupEnd:
    if (task.groups.size() > 1) {
      clock.join(*task.groups.back());
      std::erase_if(patterns_, [&](const auto &pattern) { return pattern->groups.front() == task.groups.back(); });
      task.groups.pop_back();
    }
    break;
  default:
    return seeTeam(thread, clock, event);
  }
  clock.join(unknownTeam_->ended); // which has the tasks whose making was not seen
  return false;
}

bool OpenMpOrder::seeReturn(Thread &thread, const VectorClock &clock) {
  if (thread.lastEnded)
    thread.lastEnded->end(clock);
  return thread.lastEnded != nullptr;
}

void OpenMpOrder::spawn(Thread &thread, const VectorClock &clock, const SyncEvent &event) {
  std::shared_ptr<Task> &task = waitingTasks_[event.address];
  // An untied task spawns itself again to go on.
  if (runningTask(thread).address == event.address)
    task = thread.tasks.back();
  else if (!task)
    task = runningTask(thread).makeChild(event.address);
  task->spawned.join(clock);
  if (!thread.dependences.empty() && task->siblings)
    task->dependences = std::exchange(thread.dependences, {});
  if (event.value != 0)
    patterns_.push_back(std::move(waitingTasks_.extract(event.address).mapped()));
}

void OpenMpOrder::begin(Thread &thread, VectorClock &clock, uint64_t address) {
  std::shared_ptr<Task> task;
  if (auto waiting = waitingTasks_.extract(address)) {
    task = std::move(waiting.mapped());
  } else if (address != 0 && runningTask(thread).address == address) {
    task = thread.tasks.back(); // an undeferred task is noted both around its call and inside it
  } else {
    const Task &model = patterns_.empty() ? runningTask(thread) : *patterns_.back();
    task = std::make_shared<Task>(Task{.team = model.team,
                                       .barriersPassed = model.barriersPassed,
                                       .address = address,
                                       .groups = {model.groups.front()},
                                       .patterns = patterns_});
    if (patterns_.empty())
      task->groups = {std::shared_ptr<VectorClock>(unknownTeam_, &unknownTeam_->ended)};
  }
  clock.join(task->spawned);
  for (const std::shared_ptr<Task> &pattern : task->patterns)
    clock.join(pattern->spawned);
  for (const Dependence &each : task->dependences)
    task->siblings->awaitDependence(clock, each.address, each.flags);
  thread.tasks.push_back(std::move(task));
}

std::shared_ptr<OpenMpOrder::Team> OpenMpOrder::findTeam(const SyncEvent &event) const {
  const auto found = std::ranges::find_if(
      forkedTeams_, [&](const auto &team) { return team->key == std::pair(event.address, event.value); });
  return found == forkedTeams_.end() ? nullptr : *found;
}

/// Members of the unknown team may be of any, and their barriers cannot be counted.
void OpenMpOrder::passBarrier(Task &member, VectorClock &clock) {
  clock.join(member.nextBarrier());
  if (member.team->isAlone)
    return;
  clock.join(unknownTeam_->barriers[0]);
  if (!patterns_.empty() && std::ranges::count(forkedTeams_, member.team) == 1)
    std::erase_if(patterns_, [&](const auto &pattern) {
      return pattern->team == member.team && pattern->barriersPassed <= member.barriersPassed;
    });
  if (member.team != unknownTeam_)
    ++member.barriersPassed;
  else
    for (const std::shared_ptr<Team> &team : forkedTeams_)
      for (const VectorClock &barrier : team->barriers)
        clock.join(barrier);
}

bool OpenMpOrder::seeTeam(Thread &thread, VectorClock &clock, const SyncEvent &event) {
  Task &task = runningTask(thread);
  switch (event.note) {
  case Note::TeamFork: {
    std::shared_ptr<Team> team = findTeam(event); // two that cannot be told apart count as one
    if (!team)
      (team = std::make_shared<Team>())->key = {event.address, event.value};
    forkedTeams_.push_back(thread.forks.emplace_back(team));
    team->forked.join(clock);
    return true;
  }
  case Note::TeamBegin: {
    // A region whose `if` is false is noted with no key, and then once more by its function.
    std::shared_ptr<Team> team = event.value != 0 ? findTeam(event) : nullptr;
    if (event.value == 0 || (task.team->isAlone && (thread.forks.empty() || thread.forks.back() != team)))
      (team = std::make_shared<Team>())->isAlone = true;
    clock.join(thread.tasks.emplace_back(std::make_shared<Task>(team ? team : unknownTeam_))->team->forked);
    return false;
  }
  case Note::TeamEnd:
    task.team->ended.join(clock);
    thread.tasks.pop_back();
    return true;
  case Note::TeamJoin: {
    const std::shared_ptr<Team> team = thread.forks.empty() ? unknownTeam_ : thread.forks.back();
    for (const Team *each : {team.get(), unknownTeam_.get()}) {
      clock.join(each->ended);
      for (const VectorClock &barrier : each->barriers)
        clock.join(barrier);
    }
    if (!thread.forks.empty()) {
      thread.forks.pop_back();
      forkedTeams_.erase(std::ranges::find(forkedTeams_, team));
    }
    if (std::ranges::find(forkedTeams_, team) == forkedTeams_.end())
      std::erase_if(patterns_, [&](const auto &pattern) { return pattern->team == team; });
    return false;
  }
  case Note::TeamArrive:
    task.nextBarrier().join(clock);
    return true;
  case Note::TeamDepart:
    passBarrier(task, clock);
    return false;
  default:
    return false;
  }
}

} // namespace memreel::scan
