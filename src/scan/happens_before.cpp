// Where the trace leaves a choice, these rules order too much rather than too little, so that no race is invented.
#include "scan/happens_before.h"

#include "replay/contents.h"
#include "scan/openmp_order.h"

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

} // namespace

struct HappensBefore::Process {
  std::unordered_map<uint64_t, Object> objects;
  VectorClock untracedCode; // all that may have been released there
  VectorClock unknownCode;  // the part of that which any acquisition may get
  VectorClock allObjects;   // all that has been released to any of the objects

  // Threads go by their thread pointers. One may start before the call that spawns it has returned and told which.
  std::vector<Thread *> spawning;
  std::unordered_map<uint64_t, VectorClock> spawned;
  /// The newest thread with each pointer and the one before it, since a stack may be reused before a join has returned.
  std::unordered_map<uint64_t, std::array<Thread *, 2>> byPointer;

  OpenMpOrder openMp;
};

struct HappensBefore::Thread {
  uint32_t id = 0;
  Process *process = nullptr;
  uint64_t time = 1;
  VectorClock clock;
  uint64_t startNumber = 0;
  /// Its start and end are noted, by its parent or by OpenMP. Otherwise it may serve a library's pool of threads.
  bool hasKnownOwner = false;
  bool hasFinished = false; // a function at its top has returned

  VectorClock atReleaseFence;
  VectorClock forAcquireFence;
  std::vector<uint64_t> readLocks;
  std::vector<uint64_t> onceFlags;
  /// Of the barriers that it waits at. A signal handler may wait at another meanwhile.
  std::vector<SharedClock> rounds;

  VectorClock atSpawn;
  uint64_t startedBeforeSpawn = 0;
  OpenMpOrder::Thread openMp;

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
  return {kind, Note::None, site.order, record.address, site.size};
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

void HappensBefore::raiseTime(const Stream &stream, uint64_t time) {
  Thread &thread = threadOf(stream);
  thread.time = std::max(thread.time, time);
  thread.clock.set({thread.id, thread.time});
}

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
  const bool isFirstOfProcess = !process;
  if (isFirstOfProcess)
    process = std::make_unique<Process>();
  thread.id = stream.thread;
  thread.process = process.get();
  thread.startNumber = ++threadsStarted_;
  if (followsAll_)
    thread.clock.set({thread.id, thread.time});

  const uint64_t pointer = trace_.contents().index().streams.at(stream.id).definition.threadPointer;
  std::array<Thread *, 2> &owners = process->byPointer[pointer];
  // Nothing can join this one any more, and the clocks of all threads that ever ran would grow with their square.
  if (Thread *gone = owners[1]; gone && std::ranges::find(process->spawning, gone) == process->spawning.end())
    for (VectorClock *clock : {&gone->clock, &gone->atReleaseFence, &gone->forAcquireFence, &gone->atSpawn})
      *clock = VectorClock();
  owners = {&thread, owners[0]};
  if (const auto spawned = process->spawned.extract(pointer)) {
    thread.clock.join(spawned.mapped());
    thread.hasKnownOwner = true;
    return;
  }
  for (const Thread *parent : process->spawning)
    thread.clock.join(parent->atSpawn);
  thread.hasKnownOwner = !process->spawning.empty() || isFirstOfProcess;
}

bool HappensBefore::advance(Thread &thread) {
  if (followsAll_)
    thread.clock.set({thread.id, ++thread.time});
  return true;
}

bool HappensBefore::release(Thread &thread, VectorClock &to) {
  to.join(thread.clock);
  return advance(thread);
}

/// A release to a lock or an atomic variable, where unknown code may acquire it too.
bool HappensBefore::publish(Thread &thread, VectorClock &to) {
  thread.process->allObjects.join(thread.clock);
  return release(thread, to);
}

bool HappensBefore::see(const Stream &stream, const SyncEvent &event) {
  Thread &thread = threadOf(stream);
  if (event.isStructure())
    return seeStructure(thread, event);
  if (event.kind == SyncEvent::Returned && OpenMpOrder::seeReturn(thread.openMp, thread.clock))
    return advance(thread);
  if (edges_ == Edges::Structure)
    return false;
  if (event.kind == SyncEvent::Noted && event.note != Note::Fence)
    return seeObject(thread, event);
  return event.kind <= SyncEvent::AtomicUpdate ? seeAtomic(thread, event) : seeUntraced(thread, event);
}

bool HappensBefore::seeUntraced(Thread &thread, const SyncEvent &event) {
  Process &process = *thread.process;
  if (event.kind == SyncEvent::Returned) {
    // Threads that wait for a once routine may go on before the call that ran it has returned.
    for (const uint64_t flag : thread.onceFlags)
      publish(thread, process.objects[flag].released);
    return !thread.onceFlags.empty();
  }
  const bool isAtTop = event.kind == SyncEvent::Started || event.kind == SyncEvent::Finished;
  const bool isUnknown = isAtTop ? !thread.hasKnownOwner : event.isUnknownCode;
  if (event.kind == SyncEvent::MayRelease || event.kind == SyncEvent::Finished) {
    if (isUnknown)
      process.unknownCode.join(thread.clock);
    thread.hasFinished |= isAtTop;
    return release(thread, process.untracedCode);
  }
  // Later functions at the top, such as destructors at exit, may come after a library has waited for its threads.
  if (isAtTop && !isUnknown && !thread.hasFinished)
    return false;
  const bool followsObjects = isUnknown && thread.clock.join(process.allObjects, Order::PerhapsOrdered);
  return thread.clock.join(process.untracedCode, Order::PerhapsOrdered) || followsObjects;
}

/// The rules of C++20: a store starts a release sequence, an update continues it, and fences lend their order to the
/// relaxed operations beside them.
bool HappensBefore::seeAtomic(Thread &thread, const SyncEvent &event) {
  auto &objects = thread.process->objects;
  if (event.kind == SyncEvent::Noted) {
    const auto order = static_cast<MemoryOrder>(event.value);
    const bool hasAcquired = acquires(order) && thread.clock.join(thread.forAcquireFence);
    return releases(order) ? publish(thread, thread.atReleaseFence) : hasAcquired;
  }
  if (event.order == MemoryOrder::Unknown)
    return event.kind == SyncEvent::AtomicLoad ? thread.clock.join(thread.process->untracedCode, Order::PerhapsOrdered)
                                               : release(thread, thread.process->untracedCode);
  if (event.kind == SyncEvent::AtomicLoad) {
    VectorClock &to = acquires(event.order) ? thread.clock : thread.forAcquireFence;
    bool isChanged = to.join(thread.process->unknownCode, Order::PerhapsOrdered);
    // libstdc++ reads both counts of a shared_ptr with one load.
    for (uint64_t offset = 0; offset < std::max<uint64_t>(event.value, 1); offset += sizeof(uint32_t))
      if (const auto found = objects.find(event.address + offset); found != objects.end())
        isChanged |= to.join(found->second.released);
    return isChanged && acquires(event.order);
  }
  if (const auto found = objects.find(event.address); event.kind == SyncEvent::AtomicStore && found != objects.end())
    found->second.released.clear();
  if (releases(event.order))
    return !thread.clock.empty() && publish(thread, objects[event.address].released);
  if (!thread.atReleaseFence.empty())
    objects[event.address].released.join(thread.atReleaseFence);
  return false;
}

/// A condition variable orders nothing by itself, since a wait may end at any time. Its mutex does.
bool HappensBefore::seeObject(Thread &thread, const SyncEvent &event) {
  auto &objects = thread.process->objects;
  const auto acquire = [&](VectorClock Object::*clock) {
    const auto found = objects.find(event.address);
    const bool followsUnknownCode = thread.clock.join(thread.process->unknownCode, Order::PerhapsOrdered);
    return (found != objects.end() && thread.clock.join(found->second.*clock)) || followsUnknownCode;
  };
  const auto releaseTo = [&](VectorClock Object::*clock) {
    return !thread.clock.empty() && publish(thread, objects[event.address].*clock);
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
    thread.hasKnownOwner |= event.note == Note::TeamBegin;
    return !process.openMp.see(thread.openMp, thread.clock, event) || advance(thread);
  }
}

} // namespace memreel::scan
