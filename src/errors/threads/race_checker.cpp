#include "errors/threads/race_checker.h"

#include "errors/threads/lock_order.h"
#include "errors/threads/race_details.h"
#include "errors/threads/speculated_loads.h"
#include "names/parts.h"
#include "scan/sync_tracker.h"

namespace memreel::errors {
namespace {

using format::Note;
using replay::Record;
using replay::ReplaySite;
using scan::Event;
using scan::SyncEvent;
using scan::Walker;

/// The ids of the processes that have more than one thread.
std::set<uint32_t> threadedProcesses(const Trace &trace) {
  std::map<uint32_t, uint32_t> firstThreads;
  std::set<uint32_t> threaded;
  for (const Stream &stream : trace.streams())
    if (firstThreads.emplace(stream.process, stream.thread).first->second != stream.thread)
      threaded.insert(stream.process);
  return threaded;
}

struct UntracedCall {
  const ReplaySite *site = nullptr;
  uint64_t tick = 0;
  uint64_t firstPointer = 0;
};

/// An acquisition is noted once it has succeeded. For a thread that never gets its lock, the call has to tell.
std::optional<HeldLock> lockAwaitedIn(const UntracedCall &call, uint32_t stream) {
  const std::string_view name = call.site->callee->name;
  const bool isShared = name == "pthread_rwlock_rdlock";
  if (!isShared && name != "pthread_mutex_lock" && name != "pthread_rwlock_wrlock" && name != "pthread_spin_lock" &&
      name != "mtx_lock" && name != "omp_set_lock" && name != "std::__1::mutex::lock")
    return std::nullopt;
  return HeldLock{call.firstPointer, 1, isShared, true, {stream, call.tick}, call.site->location};
}

struct ProcessState {
  std::unique_ptr<AccessHistory> history; // null while no access can be part of a race
  HeldLocks held;
  LockOrder lockOrder;
  bool isThreaded = false;
  uint32_t firstThread = 0;
  size_t streamsLeft = 0;
  std::map<uint64_t, std::vector<Moment>> spawns; // by the new thread's thread pointer
};

struct StreamState {
  const Stream &stream;
  ProcessState &process;
  scan::SyncTracker sync;
  uint64_t threadPointer = 0;
  uint64_t lowestFrame = 0;
  Accessor accessor{};
  UntracedCall lastCall{};
};

class RaceChecker final : public scan::Interleaved {
public:
  RaceChecker(const names::Names &names, const CheckOptions &options, Collector &collector)
      : names_(names), trace_(names.trace()), options_(options), collector_(collector), order_(trace_),
        heap_(names.heap().at(scan::kStart)) {}

  void run(const std::set<uint32_t> &threaded) {
    scan::ScanOptions scanOptions{.jobs = options_.jobs, .advance = options_.advance};
    for (const Process &process : trace_.processes())
      if (threaded.contains(process.id))
        scanOptions.filters.pids.push_back(process.pid);
    for (const Stream &stream : trace_.streams()) {
      ProcessState &process = processes_[stream.process];
      process.isThreaded = threaded.contains(stream.process);
      process.streamsLeft += !trace_.contents().epochsOf(stream.id).empty();
      process.firstThread = process.firstThread != 0 ? process.firstThread : stream.thread;
    }
    if (options_.kinds.has(Kind::Race))
      speculated_ = findSpeculatedLoads(trace_);

    readTrace(scanOptions);
    addRaceDetails(names_, scanOptions, sketches_, matchSpawns(), collector_.findings());
    if (options_.kinds.has(Kind::LockOrder))
      for (const auto &[id, process] : processes_)
        process.lockOrder.reportCycles(names_, id, collector_);
  }

  uint64_t catchUp(scan::Instant now, Walker * /*walker*/) override {
    if (heap_.isBehind(now))
      heap_.advanceTo(now, &onHeapChange_);
    const scan::Instant next = heap_.next();
    return next.stream == now.stream ? next.tick : replay::kNever;
  }

private:
  void readTrace(const scan::ScanOptions &options) {
    const scan::Scan scan(trace_, options);
    scan::Reader reader = scan.read();
    reader.interleave(this);
    reader.onEvent([this](Walker &walker, Event event) { takeEvent(walker, event); });
    for (uint64_t gaps = 0; Walker *walker = reader.nextRun();) {
      StreamState &state = stateOf(walker->stream());
      if (std::exchange(gaps, reader.gapCount()) != reader.gapCount()) [[unlikely]]
        startAfresh(state.process);
      takeTicks(state, *walker);
    }
    for (std::string &failure : scan.failures())
      collector_.addGap(std::move(failure));
  }

  StreamState &stateOf(const Stream &stream) {
    if (running_ && &running_->stream == &stream) [[likely]]
      return *running_;
    std::unique_ptr<StreamState> &state = streams_[stream.id];
    if (!state) {
      const uint64_t threadPointer = trace_.contents().index().streams.at(stream.id).definition.threadPointer;
      const auto see = [this, &stream](const SyncEvent &event, scan::Instant) { order_.see(stream, event); };
      state = std::make_unique<StreamState>(stream, processes_[stream.process], scan::SyncTracker(trace_, see, true),
                                            threadPointer, threadPointer);
      if (stream.thread != state->process.firstThread || trace_.recording().startedPaused || trace_.recording().onlyEnd)
        expectCompany(state->process);
    }
    return *(running_ = state.get());
  }

  /// Until a process may have started a second thread, its accesses come before all that the others do.
  void expectCompany(ProcessState &process) {
    if (!process.history && process.isThreaded && options_.kinds.has(Kind::Race))
      process.history = std::make_unique<AccessHistory>(speculated_);
  }

  /// After a gap, the trace may lack what ordered the accesses before it, and the releases of locks.
  void startAfresh(ProcessState &process) {
    process.history.reset();
    process.held.clear();
    expectCompany(process);
  }

  const Accessor &accessorOf(StreamState &state) {
    Accessor &accessor = state.accessor;
    if (const scan::ThreadTime now = order_.timeOf(state.stream); now.time != accessor.now.time)
      accessor = {now, &order_.clockOf(state.stream), ++intervals_};
    return accessor;
  }

  /// Takes the next tick, and the plain accesses that follow it.
  void takeTicks(StreamState &state, Walker &walker) {
    const Record &record = walker.takeRecord();
    const ReplaySite &site = *record.site;
    if (site.kind > SiteKind::Write)
      return takeOperation(state, walker, record);
    state.sync.flush();
    if (site.atomic)
      return takeAtomic(state, walker, record);
    const Accessor &accessor = accessorOf(state);
    const Record *next = nullptr;
    do
      checkAccess(state, accessor, walker);
    while ((next = walker.nextRecord()) && !next->site->atomic && walker.takeAccessIfNext());
  }

  /// The copy that realloc makes is left to the check of its release, since the old block may be another's by now.
  [[gnu::always_inline]] void checkAccess(StreamState &state, const Accessor &accessor, Walker &walker) {
    const Access &access = walker.access();
    const ReplaySite &site = replay::replaySite(*access.site);
    AccessHistory *history = state.process.history.get();
    if (history && !site.defines && !access.uncertain &&
        history->add(accessor, site, access.address, access.value.size())) [[unlikely]]
      reportRaces(*history, {0, walker.instant(), access.address, access.value.size(), &site, {}},
                  &walker.calls().path());
  }

  /// A load comes after what it acquires, and a store before what it releases.
  void takeAtomic(StreamState &state, Walker &walker, const Record &record) {
    const bool isLoad = record.site->kind == SiteKind::Read;
    if (!isLoad)
      checkAccess(state, accessorOf(state), walker);
    state.sync.takeTick(walker, record);
    if (isLoad)
      checkAccess(state, accessorOf(state), walker);
  }

  void takeOperation(StreamState &state, Walker &walker, const Record &record) {
    const ReplaySite &site = *record.site;
    state.sync.takeTick(walker, record);
    if (site.givesFrame) {
      enterFrame(state, record.address, record.value);
    } else if (site.note != Note::None) {
      takeNote(state, walker, record);
    } else if (site.callsUntraced && site.callee) {
      const format::Callee &callee = *site.callee;
      state.lastCall = {&site, walker.tickOf(record), callee.pointers.empty() ? 0 : record.pointerArgument(0)};
      if (callee.ordering == format::kAnyOrdering)
        expectCompany(state.process);
      if (callee.allocatorRoles & format::kReleasesBlock)
        releasePath_ = &walker.calls().path();
    }
  }

  void takeNote(StreamState &state, Walker &walker, const Record &record) {
    ProcessState &process = state.process;
    const Note note = record.site->note;
    if (note == Note::Spawning || note == Note::TeamFork || note == Note::TaskSpawn)
      expectCompany(process);
    else if (note == Note::Spawned && record.address != 0)
      process.spawns[record.address].push_back({walker.instant().position(), record.site->location});
    else if (note == Note::Reset)
      process.lockOrder.forget(record.address, record.value);
    else if (note == Note::TaskCreate || note == Note::TaskBegin || note == Note::TaskEnd)
      forget(process, record.address, record.value); // OpenMP's runtime has its own allocator
    else if (const std::optional<HeldLock> lock = HeldLock::of(walker, record))
      process.lockOrder.acquire(state.stream.thread, process.held.of(state.stream.thread), *lock);
    process.held.see(walker, record);
  }

  static void forget(ProcessState &process, uint64_t address, uint64_t size) {
    if (process.history)
      process.history->forget(address, size);
    process.lockOrder.forget(address, size);
  }

  void enterFrame(StreamState &state, uint32_t function, uint64_t address) {
    // A frame much further down is on another stack, that of a fiber or a signal handler.
    constexpr uint64_t kLargestFrame = uint64_t{16} << 20;
    if (state.lowestFrame - address < kLargestFrame)
      state.lowestFrame = address;
    auto &[knownFunction, layout] = layouts_[function % layouts_.size()];
    if (std::exchange(knownFunction, function) != function)
      layout = names_.parts().program().frameOf(function);
    if (layout)
      forget(state.process, address + layout->low, layout->size);
  }

  void takeEvent(Walker &walker, Event event) {
    StreamState &state = stateOf(walker.stream());
    state.sync.takeEvent(walker, event);
    if (event == Event::End)
      endStream(state, walker);
  }

  /// The C library gives the stack and the thread-locals of a thread that has ended to a new one.
  void endStream(StreamState &state, const Walker &walker) {
    constexpr uint64_t kRoomAboveThreadPointer = 4096; // where AArch64 keeps thread-locals
    ProcessState &process = state.process;
    const uint32_t thread = state.stream.thread;
    if (state.lastCall.site && state.lastCall.tick + 1 == walker.instant().tick)
      if (const std::optional<HeldLock> lock = lockAwaitedIn(state.lastCall, state.stream.id))
        process.lockOrder.acquire(thread, process.held.of(thread), *lock, true);
    if (!walker.leavesFrames() && thread != process.firstThread && isFirstOfThread(state.stream)) {
      forget(process, state.lowestFrame, state.threadPointer + kRoomAboveThreadPointer - state.lowestFrame);
      if (process.history)
        process.history->forgetBelow(state.lowestFrame);
      process.held.endThread(thread);
    }
    if (--process.streamsLeft == 0)
      process.history.reset();
  }

  /// As opposed to a stream of its signal handlers.
  bool isFirstOfThread(const Stream &stream) {
    if (firstStreams_.empty())
      for (const Stream &each : trace_.streams())
        firstStreams_.emplace(each.thread, each.id);
    return firstStreams_.at(stream.thread) == stream.id;
  }

  /// A release counts as a write only if traced code asked for it. A library that frees a block has its own reasons
  /// to know that all threads are done with it.
  void takeHeapChange(const scan::HeapChange &change, const scan::Block *block) {
    ProcessState &process = processes_[change.event.process];
    const bool isUnmap = change.event.kind == HeapEventKind::Unmap;
    const uint64_t size = isUnmap || change.allocates() ? change.event.size : block ? block->size : 0;
    if (process.history && !change.allocates() && running_ && running_->stream.id == change.instant.stream) {
      const UntracedCall &call = running_->lastCall;
      if (call.site && call.tick + 1 == change.instant.tick &&
          (call.site->callee->allocatorRoles & format::kReleasesBlock) &&
          process.history->release(accessorOf(*running_), change.event.address, size))
        reportRaces(
            *process.history,
            {0, {change.instant.stamp, change.instant.stream, call.tick}, change.event.address, size, call.site, {}},
            releasePath_);
    }
    forget(process, change.event.address, size);
  }

  bool isSpeculated(const ReplaySite &site) const { return site.id < speculated_.size() && speculated_[site.id]; }

  [[gnu::noinline]] void reportRaces(AccessHistory &history, RaceSketch sketch, const CallPath *path) {
    for (const Conflict &conflict : history.conflicts()) {
      const char *doubt = conflict.order == scan::Order::PerhapsOrdered
                              ? "both threads ran untraced code in between, which may have ordered the accesses"
                          : isSpeculated(*sketch.site) || isSpeculated(*conflict.earlierSite)
                              ? "the optimiser may have added the read, and ignore its value; a build with -O0 tells"
                              : "";
      const Key key{Kind::Race, *doubt == 0, sketch.site->location, path, conflict.earlierSite};
      collector_.report(key, [&](Finding &finding) {
        finding.at = {sketch.later.position(), sketch.site->location};
        finding.doubt = doubt;
        sketch.finding = &finding - collector_.findings().data();
        sketch.conflict = conflict;
        sketches_.push_back(sketch);
      });
    }
    history.conflicts().clear();
  }

  /// Threads that had one thread pointer in turn are paired with the calls that gave it, if each has a call.
  Spawns matchSpawns() {
    std::map<std::pair<uint32_t, uint64_t>, std::vector<uint32_t>> threads;
    for (const auto &[id, entry] : trace_.contents().index().streams)
      if (isFirstOfThread(trace_.contents().stream(id)))
        threads[{entry.definition.process, entry.definition.threadPointer}].push_back(entry.definition.thread);
    Spawns spawns;
    for (const auto &[key, inTurn] : threads)
      if (const std::vector<Moment> &calls = processes_[key.first].spawns[key.second]; calls.size() == inTurn.size())
        for (size_t i = 0; i < calls.size(); ++i)
          spawns[inTurn[i]] = calls[i];
    return spawns;
  }

  const names::Names &names_;
  const Trace &trace_;
  const CheckOptions &options_;
  Collector &collector_;
  scan::HappensBefore order_;
  scan::HeapCursor heap_;
  const scan::HeapCursor::Visitor onHeapChange_ = [this](const scan::HeapChange &change, const scan::Block *block) {
    takeHeapChange(change, block);
  };
  std::vector<bool> speculated_;
  std::map<uint32_t, ProcessState> processes_;
  std::unordered_map<uint32_t, std::unique_ptr<StreamState>> streams_;
  std::unordered_map<uint32_t, uint32_t> firstStreams_; // by thread
  StreamState *running_ = nullptr;
  const CallPath *releasePath_ = nullptr; // of the latest call that may release a block
  uint64_t intervals_ = 0;
  std::array<std::pair<uint32_t, const names::FrameLayout *>, 1024> layouts_{}; // recent ones, by function
  std::vector<RaceSketch> sketches_;
};

} // namespace

void checkThreads(const names::Names &names, const CheckOptions &options, Collector &collector) {
  const Trace &trace = names.trace();
  if (options.kinds.has(Kind::Race) && trace.processes().size() > 1 && !trace.contents().index().sharedMappings.empty())
    collector.addGap("races between processes, in memory that they share, are not looked for");
  if (const std::set<uint32_t> threaded = threadedProcesses(trace); !threaded.empty())
    std::make_unique<RaceChecker>(names, options, collector)->run(threaded);
}

} // namespace memreel::errors
