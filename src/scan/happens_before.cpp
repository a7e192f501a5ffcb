// Where the trace leaves a choice, these rules order too much rather than too little, so that no race is invented.
#include "scan/happens_before.h"

#include "replay/contents.h"

namespace memreel::scan {
namespace {

using format::MemoryOrder;
using format::Note;
using SharedClock = std::shared_ptr<VectorClock>;

bool acquires(MemoryOrder order) { return order == MemoryOrder::Acquire || order >= MemoryOrder::AcquireRelease; }
bool releases(MemoryOrder order) { return order >= MemoryOrder::Release; }

/// A fast thread may arrive for the next round before a slow one has left this one, so each round has its own clock.
/// No thread leaves until all have arrived, so the first to leave closes the round.
struct Barrier {
  SharedClock openRound;

  SharedClock arrive() { return openRound ? openRound : openRound = std::make_shared<VectorClock>(); }
  void depart(const SharedClock &round) {
    if (round == openRound)
      openRound.reset();
  }
};

/// A lock, semaphore, barrier or atomic variable.
struct Object {
  VectorClock released;
  VectorClock releasedByReaders;
  Barrier barrier;
};

struct Team {
  std::pair<uint64_t, uint64_t> key;
  VectorClock forked;
  VectorClock ended;
  Barrier barrier;
};

struct Task {
  VectorClock spawned;
  bool followsOthers = false;
};

} // namespace

struct HappensBefore::Process {
  std::unordered_map<uint64_t, Object> objects;
  VectorClock untracedCode; // all that may have been released there

  // Threads go by their thread pointers. One may start before the call that spawns it has returned and told which.
  std::vector<Thread *> spawning;
  std::unordered_map<uint64_t, VectorClock> spawned;
  /// The newest thread with each pointer and the one before it, since a stack may be reused before a join has returned.
  std::unordered_map<uint64_t, std::array<Thread *, 2>> byPointer;

  std::vector<std::shared_ptr<Team>> forkedTeams;
  /// For threads whose team was forked before the first event that was seen.
  std::shared_ptr<Team> unknownTeam = std::make_shared<Team>();
  std::unordered_map<uint64_t, Task> tasks;
  VectorClock allSpawnedTasks;
  VectorClock allEndedTasks;
};

struct HappensBefore::Thread {
  uint32_t id = 0;
  Process *process = nullptr;
  uint64_t time = 1;
  VectorClock clock;
  uint64_t startNumber = 0;
  bool hasKnownParent = false;

  VectorClock atReleaseFence;
  VectorClock forAcquireFence;
  std::vector<uint64_t> readLocks;
  std::vector<uint64_t> onceFlags;
  /// Of the barriers that it waits at. It may run tasks meanwhile, which may have barriers of their own.
  std::vector<SharedClock> rounds;

  VectorClock atSpawn;
  uint64_t startedBeforeSpawn = 0;
  std::vector<std::shared_ptr<Team>> forks;
  std::vector<std::shared_ptr<Team>> teams;

  Team &team() { return teams.empty() ? *process->unknownTeam : *teams.back(); }
  bool departFrom(Barrier &barrier) {
    if (rounds.empty())
      return barrier.openRound && clock.join(*barrier.openRound);
    const SharedClock round = std::move(rounds.back());
    rounds.pop_back();
    barrier.depart(round);
    return clock.join(*round);
  }
};

SyncEvent SyncEvent::of(const replay::Record &record) {
  const replay::ReplaySite &site = *record.site;
  if (site.kind > SiteKind::Write)
    return {Noted, site.note, MemoryOrder::Unknown, record.address, record.value};
  const Kind kind = site.kind == SiteKind::Read ? AtomicLoad : site.updates ? AtomicUpdate : AtomicStore;
  return {kind, Note::None, site.order, record.address};
}

HappensBefore::HappensBefore(const Trace &trace, Edges edges) : trace_(trace), edges_(edges) {}

HappensBefore::~HappensBefore() = default;

void HappensBefore::followOnly(const Stream *stream) {
  followsAll_ = false;
  if (stream)
    threadOf(*stream).clock.set(timeOf(*stream));
}

const VectorClock &HappensBefore::clockOf(const Stream &stream) { return threadOf(stream).clock; }

ThreadTime HappensBefore::timeOf(const Stream &stream) { return {stream.thread, threadOf(stream).time}; }

HappensBefore::Thread &HappensBefore::threadOf(const Stream &stream) {
  if (!recent_ || recent_->id != stream.thread) {
    std::unique_ptr<Thread> &known = threads_[stream.thread];
    if (!known)
      start(*(known = std::make_unique<Thread>()), stream);
    recent_ = known.get();
  }
  return *recent_;
}

void HappensBefore::start(Thread &thread, const Stream &stream) {
  std::unique_ptr<Process> &process = processes_[stream.process];
  if (!process)
    process = std::make_unique<Process>();
  thread.id = stream.thread;
  thread.process = process.get();
  thread.startNumber = ++threadsStarted_;
  if (followsAll_)
    thread.clock.set({thread.id, thread.time});

  const uint64_t pointer = trace_.contents().index().streams.at(stream.id).definition.threadPointer;
  std::array<Thread *, 2> &owners = process->byPointer[pointer];
  owners = {&thread, owners[0]};
  if (const auto spawned = process->spawned.extract(pointer)) {
    thread.clock.join(spawned.mapped());
    thread.hasKnownParent = true;
    return;
  }
  for (const Thread *parent : process->spawning)
    thread.clock.join(parent->atSpawn);
  thread.hasKnownParent = !process->spawning.empty();
}

bool HappensBefore::release(Thread &thread, VectorClock &to) {
  to.join(thread.clock);
  if (followsAll_)
    thread.clock.set({thread.id, ++thread.time});
  return true;
}

bool HappensBefore::see(const Stream &stream, const SyncEvent &event) {
  Thread &thread = threadOf(stream);
  if (event.isStructure())
    return seeStructure(thread, event);
  if (edges_ == Edges::Structure)
    return false;
  switch (event.kind) {
  case SyncEvent::Noted:
    return event.note == Note::Fence ? seeAtomic(thread, event) : seeObject(thread, event);
  case SyncEvent::Started:
    return !thread.hasKnownParent && thread.clock.join(thread.process->untracedCode, Order::PerhapsOrdered);
  case SyncEvent::MayAcquire:
    return thread.clock.join(thread.process->untracedCode, Order::PerhapsOrdered);
  case SyncEvent::MayRelease:
    return release(thread, thread.process->untracedCode);
  case SyncEvent::Returned:
    // Threads that wait for a once routine may go on before the call that ran it has returned.
    for (const uint64_t flag : thread.onceFlags)
      release(thread, thread.process->objects[flag].released);
    return !thread.onceFlags.empty();
  default:
    return seeAtomic(thread, event);
  }
}

/// The rules of C++20: a store starts a release sequence, an update continues it, and fences lend their order to the
/// relaxed operations beside them.
bool HappensBefore::seeAtomic(Thread &thread, const SyncEvent &event) {
  auto &objects = thread.process->objects;
  if (event.kind == SyncEvent::Noted) {
    const auto order = static_cast<MemoryOrder>(event.value);
    const bool hasAcquired = acquires(order) && thread.clock.join(thread.forAcquireFence);
    return releases(order) ? release(thread, thread.atReleaseFence) : hasAcquired;
  }
  if (event.order == MemoryOrder::Unknown)
    return event.kind == SyncEvent::AtomicLoad ? thread.clock.join(thread.process->untracedCode, Order::PerhapsOrdered)
                                               : release(thread, thread.process->untracedCode);
  const auto found = objects.find(event.address);
  if (event.kind == SyncEvent::AtomicLoad) {
    VectorClock &to = acquires(event.order) ? thread.clock : thread.forAcquireFence;
    return found != objects.end() && to.join(found->second.released) && acquires(event.order);
  }
  if (event.kind == SyncEvent::AtomicStore && found != objects.end())
    found->second.released.clear();
  if (releases(event.order))
    return !thread.clock.empty() && release(thread, objects[event.address].released);
  if (!thread.atReleaseFence.empty())
    objects[event.address].released.join(thread.atReleaseFence);
  return false;
}

/// A condition variable orders nothing by itself, since a wait may end at any time. Its mutex does.
bool HappensBefore::seeObject(Thread &thread, const SyncEvent &event) {
  auto &objects = thread.process->objects;
  const auto acquire = [&](VectorClock Object::*clock) {
    const auto found = objects.find(event.address);
    return found != objects.end() && thread.clock.join(found->second.*clock);
  };
  const auto releaseTo = [&](VectorClock Object::*clock) {
    return !thread.clock.empty() && release(thread, objects[event.address].*clock);
  };
  const auto forget = [&](std::vector<uint64_t> &addresses) {
    const auto found = std::ranges::find(addresses, event.address);
    return found != addresses.end() && (addresses.erase(found), true);
  };
  switch (event.note) {
  case Note::Lock:
  case Note::TryLock: {
    const bool followsReaders = acquire(&Object::releasedByReaders);
    return acquire(&Object::released) || followsReaders;
  }
  case Note::LockShared:
  case Note::TryLockShared:
    thread.readLocks.push_back(event.address);
    return acquire(&Object::released);
  case Note::Unlock:
    return releaseTo(forget(thread.readLocks) ? &Object::releasedByReaders : &Object::released);
  case Note::Acquire:
    return acquire(&Object::released);
  case Note::Release:
    return releaseTo(&Object::released);
  case Note::OnceBegin:
    thread.onceFlags.push_back(event.address);
    return false;
  case Note::OnceEnd:
    forget(thread.onceFlags);
    return acquire(&Object::released);
  case Note::Reset:
    objects.erase(event.address);
    return false;
  default:
    return false;
  }
}

bool HappensBefore::seeStructure(Thread &thread, const SyncEvent &event) {
  Process &process = *thread.process;
  switch (event.note) {
  case Note::BarrierArrive:
    return release(thread, *thread.rounds.emplace_back(process.objects[event.address].barrier.arrive()));
  case Note::BarrierDepart:
    return thread.departFrom(process.objects[event.address].barrier);
  case Note::Spawning:
    std::erase(process.spawning, &thread); // a call that threw has no Spawned
    process.spawning.push_back(&thread);
    thread.startedBeforeSpawn = threadsStarted_;
    return release(thread, thread.atSpawn);
  case Note::Spawned:
    std::erase(process.spawning, &thread);
    if (const Thread *child = process.byPointer[event.address][0];
        event.address != 0 && !(child && child->startNumber > thread.startedBeforeSpawn))
      process.spawned[event.address] = thread.atSpawn;
    return false;
  case Note::Joined:
    process.spawned.erase(event.address); // it may have run no traced code
    for (const Thread *owner : process.byPointer[event.address])
      if (owner && owner != &thread)
        thread.clock.join(owner->clock);
    return true;
  default:
    return seeOpenMp(thread, event);
  }
}

/// Whatever waits for some tasks is taken to wait for all that have ended.
bool HappensBefore::seeOpenMp(Thread &thread, const SyncEvent &event) {
  Process &process = *thread.process;
  const std::pair key(event.address, event.value);
  const auto forkedTeam = [&] {
    const auto found = std::ranges::find_if(process.forkedTeams, [&](const auto &team) { return team->key == key; });
    return found == process.forkedTeams.end() ? nullptr : *found;
  };
  switch (event.note) {
  case Note::TeamFork: {
    std::shared_ptr<Team> team = forkedTeam(); // two that cannot be told apart count as one
    if (!team)
      (team = std::make_shared<Team>())->key = key;
    process.forkedTeams.push_back(thread.forks.emplace_back(team));
    return release(thread, team->forked);
  }
  case Note::TeamBegin: {
    const bool isAlone = event.value == 0;
    const std::shared_ptr<Team> team = isAlone ? std::make_shared<Team>() : forkedTeam();
    return thread.clock.join(thread.teams.emplace_back(team ? team : process.unknownTeam)->forked);
  }
  case Note::TeamEnd:
    release(thread, thread.team().ended);
    if (!thread.teams.empty())
      thread.teams.pop_back();
    return true;
  case Note::TeamJoin:
    thread.clock.join(process.unknownTeam->ended);
    if (!thread.forks.empty()) {
      thread.clock.join(thread.forks.back()->ended);
      process.forkedTeams.erase(std::ranges::find(process.forkedTeams, thread.forks.back()));
      thread.forks.pop_back();
    }
    break;
  case Note::TeamArrive:
    return release(thread, *thread.rounds.emplace_back(thread.team().barrier.arrive()));
  case Note::TeamDepart:
    thread.departFrom(thread.team().barrier);
    break;
  case Note::TaskSpawn:
    process.allSpawnedTasks.join(thread.clock);
    return release(thread, (process.tasks[event.address] = {{}, event.value != 0}).spawned);
  case Note::TaskBegin: {
    // The tasks of a task loop are made inside the runtime.
    const auto task = process.tasks.extract(event.address);
    thread.clock.join(task ? task.mapped().spawned : process.allSpawnedTasks);
    if (task && !task.mapped().followsOthers)
      return true;
    break;
  }
  case Note::TaskEnd:
    return release(thread, process.allEndedTasks);
  case Note::TaskWait:
    break;
  default:
    return false;
  }
  thread.clock.join(process.allEndedTasks);
  return true;
}

} // namespace memreel::scan
