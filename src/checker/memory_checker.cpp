#include "checker/memory_checker.h"

#include "checker/heap_follower.h"
#include "checker/leaks.h"
#include "checker/shortcuts.h"
#include "scan/scan.h"

namespace memreel::checker {
namespace {

constexpr std::string_view kUnrecordedWriters =
    "The trace has gaps, and code that it lacks may have written the value.";
constexpr std::string_view kUnrecordedPointers =
    "The trace has gaps, and code that it lacks may hold a pointer to the block.";

struct ProcessState {
  ProcessState(const names::Names &names, uint32_t id, const scan::HeapSpace &space, Reporter &reporter)
      : process(names, id, space), heap(process, reporter) {}

  std::shared_ptr<replay::Program> program; // owns the functions that `process` has prepared
  CheckedProcess process;
  HeapFollower heap;
  std::map<uint32_t, std::unique_ptr<ThreadChecker>> threads; // by stream
  std::vector<Tag> inRegisters;                               // of streams that have ended inside a call
  bool hasExited = false;                                     // rather than been killed or replaced
};

class MemoryChecker final : public CheckedRun {
public:
  MemoryChecker(const names::Names &names, const CheckOptions &options, Reporter &reporter)
      : names_(names), contents_(names.trace().contents()), options_(options), reporter_(reporter),
        heap_(names.heap().at(scan::kStart)), hasGaps_(!contents_.index().gaps.empty()),
        applyChange_([this](const scan::HeapChange &change, const scan::Block *block) { apply(change, block); }) {
    for (const Epoch &epoch : contents_.epochs())
      epochsLeft_[contents_.stream(epoch.stream).process] += isWanted(epoch);
    for (const Stream &stream : contents_.streams())
      streamsOf_[stream.process].push_back(&stream);
  }

  void run() {
    const scan::Scan scan(
        names_.trace(),
        {.range = scan::Range{.before = options_.before},
         .wantsEpoch = [this](size_t epoch) { return isWanted(contents_.epochs()[epoch]); },
         .watchers = scan::Watchers{[this](const replay::EpochEntry &epoch) -> replay::OrderedWatcher & {
                                      return threadOf(epoch.epoch.stream);
                                    },
                                    [this](uint32_t process) { return shortcutsFor(stateOf(process).process); }},
         .marksDoubtsLate = true,
         .jobs = 1,
         .advance = options_.advance});
    for (scan::Reader reader = scan.read(); scan::Walker *walker = reader.nextRun();)
      walker->skipTicks();
    if (options_.findsLeaks)
      catchUp(scan::kEnd);
    for (const auto &[process, leaks] : leaks_)
      for (const Leak &leak : leaks)
        if (!releasedLate_.contains({process, leak.block.address}))
          reporter_.leak(process, leak, hasGaps_ ? kUnrecordedPointers : "");
    for (std::string &sentence : scan.failures())
      reporter_.addGap(std::move(sentence));
  }

  Reporter &reporter() override { return reporter_; }
  void catchUp(scan::Instant now) override {
    if (heap_.isBehind(now))
      heap_.advanceTo(now, &applyChange_);
  }
  std::string_view doubtOfInitialisation() const override { return hasGaps_ ? kUnrecordedWriters : ""; }

  void beginEpoch(const replay::Machine &machine) override {
    const replay::EpochEntry &entry = machine.epoch();
    stateOf(contents_.stream(entry.epoch.stream).process).program = machine.program();
    ended_.clear();
    const auto *const place = contents_.onlyEpoch(entry.epoch).data();
    const bool isFirst = place == contents_.epochsOf(entry.epoch.stream).data();
    if (entry.epoch.firstTick != (isFirst ? 0 : place[-1]->epoch.endTick))
      startAgain(entry.epoch.stream);
  }

  void endEpoch(const replay::Machine &machine) override {
    const Epoch &epoch = machine.epoch().epoch;
    const Stream &stream = contents_.stream(epoch.stream);
    ProcessState &state = stateOf(stream.process);
    const auto &end = contents_.index().streams.at(stream.id).end;
    const bool isLast = contents_.epochsOf(stream.id).back() == &machine.epoch();
    if (machine.failure())
      reporter_.noteFailure(*machine.failure());
    if (machine.failure() || (isLast && (!end || end->tick != epoch.endTick || stream.ending == Ending::Derailed)))
      startAgain(stream.id);
    if (isLast)
      endStream(state, stream);
    if (--epochsLeft_[stream.process] == 0)
      endProcess(state);
  }

private:
  bool isWanted(const Epoch &epoch) const {
    return options_.processes.empty() || options_.processes.contains(contents_.stream(epoch.stream).process);
  }

  ProcessState &stateOf(uint32_t process) {
    std::unique_ptr<ProcessState> &state = processes_[process];
    if (!state)
      state = std::make_unique<ProcessState>(names_, process, heap_.spaceOf(process), reporter_);
    return *state;
  }

  ThreadChecker &threadOf(uint32_t id) {
    const Stream &stream = contents_.stream(id);
    ProcessState &state = stateOf(stream.process);
    std::unique_ptr<ThreadChecker> &thread = state.threads[id];
    if (!thread)
      thread = std::make_unique<ThreadChecker>(*this, state.process, stream);
    return *thread;
  }

  void apply(const scan::HeapChange &change, const scan::Block *block) {
    const uint32_t process = change.event.process;
    if (epochsLeft_[process] == 0) {
      // The C library's own clean-up comes after the last tick.
      if (!change.allocates() && leaks_.contains(process))
        releasedLate_.emplace(process, change.event.address);
      return;
    }
    ProcessState &state = stateOf(process);
    const auto thread = state.threads.find(change.instant.stream);
    state.heap.apply(change, block, thread == state.threads.end() ? nullptr : thread->second.get());
  }

  void startAgain(uint32_t stream) {
    ProcessState &state = stateOf(contents_.stream(stream).process);
    state.process.startAgain();
    for (const auto &[id, thread] : state.threads)
      thread->stack().dropAll();
    state.threads.at(stream)->stack().forgetFrom(0);
    reporter_.addGap("Part of the run is missing. Pointers and uninitialised values were not followed across it, and "
                     "leaks were not looked for in that process.");
  }

  void endStream(ProcessState &state, const Stream &stream) {
    std::unique_ptr<ThreadChecker> thread = std::move(state.threads.extract(stream.id).mapped());
    CheckedStack &stack = thread->stack();
    const bool isMain = stream.id == streamsOf_[stream.process].front()->id;
    state.hasExited |= thread->hasCalledExit() || (isMain && stack.empty());
    for (const CheckedFrame &frame : stack.frames())
      for (const Shadow &shadow : std::span(stack.shadowsOf(frame), frame.code->function.recipe->firstLocal))
        if (regionOf(shadow.tag) == Region::Heap)
          state.inRegisters.push_back(shadow.tag);
    stack.abandon();
    ended_.emplace_back(std::move(thread));
  }

  void endProcess(ProcessState &state) {
    const uint32_t id = state.process.id();
    const bool hasCrashed =
        std::ranges::any_of(streamsOf_[id], [](const Stream *stream) { return stream->signal != 0; });
    if (options_.findsLeaks && !state.process.hasGaps()) {
      if (state.hasExited && !hasCrashed)
        leaks_[id] = findLeaks(state.process, state.inRegisters);
      else if (id == contents_.streams().front().process)
        reporter_.addGap("The program did not end by exit or by returning from main, so leaks were not looked for.");
    }
    if (state.process.hasOwnAllocator)
      reporter_.addGap("The program has an allocator of its own, whose blocks were not checked; annotate it with "
                       "memreel_allocated and memreel_released.");
    ended_.emplace_back(std::move(processes_.extract(id).mapped()));
  }

  const names::Names &names_;
  const Trace::Contents &contents_;
  const CheckOptions &options_;
  Reporter &reporter_;
  scan::HeapCursor heap_;
  bool hasGaps_;
  scan::HeapCursor::Visitor applyChange_;
  std::unordered_map<uint32_t, size_t> epochsLeft_; // by process, as are the next three
  std::unordered_map<uint32_t, std::vector<const Stream *>> streamsOf_;
  std::unordered_map<uint32_t, std::unique_ptr<ProcessState>> processes_;
  std::map<uint32_t, std::vector<Leak>> leaks_;
  std::set<std::pair<uint32_t, uint64_t>> releasedLate_;
  std::vector<std::shared_ptr<void>>
      ended_; // a checker is still running as it ends, so it goes when the next one begins
};

} // namespace

void checkMemory(const names::Names &names, const CheckOptions &options, Reporter &reporter) {
  MemoryChecker(names, options, reporter).run();
}

} // namespace memreel::checker
