#include "record/recorder.h"

#include "format/gap_text.h"
#include "record/command.h"
#include "record/core_choice.h"
#include "record/launch_watch.h"
#include "record/process_watch.h"
#include "record/slot_reader.h"
#include "record/stragglers.h"
#include "support/programs.h"

#include <algorithm>
#include <deque>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

namespace memreel::record {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Only the command's own end rings the doorbell. Other deaths are noticed this soon.
constexpr auto kIdleWait = 100ms;
/// How long what the command leaves behind gets to end, or to start a traced program, before anything is said.
constexpr auto kGrace = 250ms;
constexpr auto kGraceStep = 2ms;
/// Ctrl-C this soon before the command ends was meant for all that it started.
constexpr auto kInterruptionLasts = 2s;

/// Keeps messages out of the trace if the recorder was started with a standard descriptor closed.
void occupyStandardDescriptors() {
  for (int number = 0; number <= STDERR_FILENO; ++number)
    if (fcntl(number, F_GETFD) < 0)
      open("/dev/null", O_RDWR | O_CLOEXEC);
}

/// There is one descriptor for each running process. The command, already started, keeps its own limit.
void raiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

struct Gap {
  format::GapDefinition definition;
  std::string program;
};

/// What the programs have reported. Any of it may be garbage.
std::vector<Gap> reportedGaps(const format::Session &session) {
  std::vector<Gap> gaps;
  for (uint32_t kind = 0; kind < format::kGapKinds; ++kind) {
    const format::GapReport &report = session.gaps[kind];
    if (report.count != 0)
      gaps.push_back({{format::GapKind{kind}, report.count, report.process, report.pid, report.stamp},
                      {report.program, strnlen(report.program, sizeof report.program)}});
  }
  if (session.unmappedPrograms != 0)
    gaps.push_back({{.kind = format::GapKind::NoMemory}, {}});
  return gaps;
}

class Recorder {
public:
  Recorder(const Options &options, const std::function<void(const std::string &)> &warn)
      : options_(options), warn_(warn), trace_(options), session_(options), stragglers_(session_),
        launches_(session_.header()), signals_(witness_, [this] { session_.ringDoorbell(); }),
        commandIsInstrumented_(isInstrumented(support::findProgram(options.command.front()).value_or(""))),
        command_(startCommand()) {}

  Outcome run() {
    raiseDescriptorLimit();
    std::optional<int> status;
    while (!status) {
      uint32_t doorbell = session_.header().doorbell;
      status = command_.exitStatus();
      serve();
      if (!status)
        sleep(doorbell, kIdleWait);
    }
    format::EndBody end{.exitStatus = *status};
    end.runningProcesses = waitForDaemons();
    for (SlotReader *slot : slotsInUse())
      slot->cutOff();
    stopPrograms();

    end.incompatiblePrograms = session_.header().incompatiblePrograms;
    for (const SlotReader &slot : slots_)
      end.overwrittenStreams += slot.overwrittenStreams();
    const std::vector<Gap> gaps = findGaps();
    for (const Gap &gap : gaps)
      trace_.defineGap(gap.definition, gap.program);
    trace_.finish(end, session_.header().lastStamp);
    return report(end, gaps);
  }

private:
  /// Watching slows the start of the recording and of each thread, so it is kept for commands that are launchers.
  Command startCommand() {
    if (!commandIsInstrumented_ && !session_.isSandboxed())
      launches_.start();
    session_.header().launchBalance = format::launchKey(options_.command.front().c_str());
    return {options_.command, session_.environmentEntry(), signals_};
  }

  std::vector<Gap> findGaps() {
    std::vector<Gap> gaps = reportedGaps(session_.header());
    launches_.catchUp();
    const bool explainsHidden = std::ranges::any_of(
        gaps, [](const Gap &gap) { return gap.definition.kind == format::GapKind::NestedRecording; });
    const std::map<uint32_t, std::string> hidden = launches_.hiddenPrograms();
    format::GapDefinition gap{format::GapKind::HiddenProgram, static_cast<uint32_t>(hidden.size())};
    if (!hidden.empty() && !explainsHidden) {
      gap.pid = hidden.begin()->first;
      gaps.push_back({gap, hidden.begin()->second});
    } else if (hidden.empty() && !launches_.hasSeenAll() && session_.header().launchBalance != 0) {
      gaps.push_back({gap, {}}); // a count of zero says that there may have been some
    }
    return gaps;
  }

  /// A copy, since taking a buffer may find new slots.
  std::vector<SlotReader *> slotsInUse() {
    std::vector<SlotReader *> used;
    for (SlotReader &slot : slots_)
      if (slot.owner())
        used.push_back(&slot);
    return used;
  }

  /// Those that have rung. After a death, and now and then in case a stray write has hit the set, all that are in use.
  std::vector<SlotReader *> slotsToServe(bool all) {
    const std::vector<uint32_t> rung = takeSlots(session_.header().rangDoorbell);
    takeDefinitions();
    if (all || Clock::now() >= nextSweep_) {
      nextSweep_ = Clock::now() + kIdleWait;
      launches_.catchUp();
      return slotsInUse();
    }
    std::vector<SlotReader *> slots;
    for (const uint32_t index : rung)
      if (index < slots_.size() && slots_[index].owner())
        slots.push_back(&slots_[index]);
    return slots;
  }

  bool isRunning(SlotReader &slot) { return processes_.isRunning(slot.owner()->process, slot.owner()->pid); }

  /// One round over the slots.
  void serve(bool all = false) {
    if (signals_.takeInterruption())
      interruptedAt_ = Clock::now();
    all |= processes_.refresh();
    cores_.avoid(processes_);
    std::vector<SlotReader *> ended;
    for (SlotReader *slot : slotsToServe(all)) {
      if (!isRunning(*slot) || slot->isFinished())
        ended.push_back(slot);
      else
        slot->takeBuffers();
    }
    // --last keeps what was written last, and a thread that crashed matters more than those it took with it.
    std::ranges::partition(ended, [](const SlotReader *slot) { return !slot->hasFaulted(); });
    if (!ended.empty())
      takeDefinitions();
    for (SlotReader *slot : ended)
      slot->retire(isRunning(*slot));
    if (!trace_.isPublished())
      trace_.flush();
    if (trace_.wantsTrim())
      trim();
    if (!trace_.chunks().isOpen())
      stopPrograms();
  }

  void takeDefinitions() {
    definitionsSeen_ = session_.header().definitionsSent;
    const std::vector<uint32_t> senders = takeSlots(session_.header().sentDefinitions);
    uint32_t used = std::min(session_.header().slotsUsed.load(), session_.slotCount());
    try {
      while (slots_.size() < used)
        slots_.emplace_back(session_, slots_.size(), trace_, [this] {
          if (definitionsSeen_ != session_.header().definitionsSent)
            takeDefinitions();
        });
    } catch (const Error &) {
      trace_.chunks().fail(ENOMEM);
    }
    for (const uint32_t index : senders)
      if (index < slots_.size())
        slots_[index].takeDefinitions();
  }

  void trim() {
    // A block's release must not be judged while its allocation still lies in the buffer of an idle thread.
    for (SlotReader *slot : slotsInUse())
      slot->takeAllNotes();
    trace_.trim(processes_.runningProcesses(), session_.header().lastStamp);
  }

  void sleep(uint32_t doorbell, std::chrono::milliseconds limit) {
    if (doorbell != session_.header().doorbell)
      return;
    trace_.flush();
    session_.wait(doorbell, limit);
  }

  void stopPrograms() {
    if (std::exchange(stopped_, true))
      return;
    session_.header().stopped = 1;
    for (SlotReader *slot : slotsInUse())
      slot->wakeProgram();
  }

  /// Records on while traced processes outlive the command. Returns how many are left when told to stop.
  uint32_t waitForDaemons() {
    Clock::time_point start = Clock::now();
    Clock::time_point lastTraced = start;
    Clock::time_point nextLook = start;
    bool announced = false;
    while (!stopped_) {
      uint32_t doorbell = session_.header().doorbell;
      Clock::time_point now = Clock::now();
      bool inGrace = now < start + kGrace;
      bool giveUp = !inGrace && interruptedAt_ && *interruptedAt_ + kInterruptionLasts > start;
      if (now >= nextLook || giveUp) {
        nextLook = now + (inGrace ? kGraceStep : kIdleWait);
        Stragglers left = stragglers_.find();
        processes_.dropUnmapped(session_.name());
        serve(true);
        left.traced.merge(processes_.runningPids());
        if (giveUp || (left.traced.empty() && (!left.mayStartMore || now >= lastTraced + kGrace)))
          return left.traced.size();
        if (!left.traced.empty())
          lastTraced = now;
        if (!left.traced.empty() && !inGrace && !std::exchange(announced, true))
          warn_(fmt::format("the command has ended; waiting for the traced processes it left running (pid {}); "
                            "press Ctrl-C to end the recording",
                            fmt::join(left.traced, ", ")));
      }
      serve();
      sleep(doorbell, inGrace ? kGraceStep : kIdleWait);
    }
    return 0;
  }

  std::string whyNothingWasRecorded(const format::EndBody &end, const std::vector<Gap> &gaps) const {
    const std::string command = support::visible(options_.command.front());
    if (end.incompatiblePrograms != 0)
      return "another version of memreel built the program; rebuild it with this one's memreel-cc";
    if (gaps.empty() && commandIsInstrumented_)
      return command + " ended before it ran any traced code, or gained privileges as it started; try it on its own";
    if (gaps.empty())
      return fmt::format("{} ran no instrumented code; build it with memreel-cc or memreel-c++{}", command,
                         launches_.hasSeenAll() ? "" : ", and have any launcher pass on MEMREEL_SESSION");
    switch (const Gap &gap = gaps.front(); gap.definition.kind) {
    case format::GapKind::NoMemory:
      return "the program could not map the memory to be recorded in; raise `ulimit -v` to 400000 or more";
    case format::GapKind::HiddenProgram:
      return support::visible(gap.program) + " never reached the recorder; have its launcher pass on MEMREEL_SESSION";
    case format::GapKind::NestedRecording:
      return "the command ran another `memreel record`; see the trace that was written there";
    default:
      return "the program's sandbox kept it from mapping its buffers; allow openat and mmap";
    }
  }

  Outcome report(const format::EndBody &end, std::vector<Gap> gaps) {
    std::erase_if(gaps, [](const Gap &gap) { return gap.definition.count == 0; });
    const ChunkWriter &chunks = trace_.chunks();
    Outcome outcome{end.exitStatus, chunks.size(), trace_.otherPath().value_or(options_.output), {}};
    if (!trace_.hasProcesses()) {
      outcome.failure = "nothing was recorded: " + whyNothingWasRecorded(end, gaps);
      outcome.foundNoInstrumentedCode = gaps.empty() && end.incompatiblePrograms == 0 && !commandIsInstrumented_;
      return outcome;
    }
    if (chunks.error() != 0)
      outcome.failure =
          fmt::format("cannot write {}: {}; {}, so make room, choose another path with -o, or keep less with --last",
                      options_.output, std::strerror(chunks.error()),
                      trace_.isPublished() ? "the trace is cut short" : "nothing was recorded");
    if (chunks.state() == format::EndReason::SizeLimit)
      warn_("the trace reached --max-size and is cut short; to keep the end of the run instead, use --last");
    if (trace_.otherPath())
      warn_(fmt::format("{} was deleted or taken by another file during the recording, so the trace is in {}",
                        support::visible(options_.output), support::visible(outcome.tracePath)));
    for (const Gap &gap : gaps)
      warn_(format::describeGap(gap.definition, gap.program));
    if (end.incompatiblePrograms != 0)
      warn_("programs built by another version of memreel went unrecorded; rebuild them with this one's memreel-cc");
    if (end.overwrittenStreams != 0)
      warn_("a stray write of the program reached its trace buffers, so the trace lacks the rest of that thread");
    return outcome;
  }

  const Options &options_;
  const std::function<void(const std::string &)> &warn_;
  GroupWitness witness_;
  TraceWriter trace_;
  SharedSession session_;
  StragglerSearch stragglers_;
  ProcessWatch processes_;
  LaunchWatch launches_;
  SignalRelay signals_;
  bool commandIsInstrumented_;
  Command command_;
  CoreChoice cores_;
  std::deque<SlotReader> slots_;
  uint32_t definitionsSeen_ = 0;
  Clock::time_point nextSweep_;
  std::optional<Clock::time_point> interruptedAt_;
  bool stopped_ = false;
};

} // namespace

Outcome record(const Options &options, const std::function<void(const std::string &)> &warn) {
  occupyStandardDescriptors();
  refuseToReplaceProgram(options);
  tellOuterRecorder();
  return Recorder(options, warn).run();
}

} // namespace memreel::record
