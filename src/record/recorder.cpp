#include "record/recorder.h"

#include "record/command.h"
#include "record/core_choice.h"
#include "record/process_watch.h"
#include "record/slot_reader.h"
#include "record/stragglers.h"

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

class Recorder {
public:
  Recorder(const Options &options, const std::function<void(const std::string &)> &warn)
      : options_(options), warn_(warn), trace_(options), session_(options), stragglers_(session_),
        command_(options.command, session_.environmentEntry(), session_.header().doorbell) {}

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

    end.lostStreams = session_.header().lostStreams;
    end.incompatiblePrograms = session_.header().incompatiblePrograms;
    for (const SlotReader &slot : slots_)
      end.overwrittenStreams += slot.overwrittenStreams();
    trace_.finish(end);
    return report(end);
  }

private:
  /// A copy, since taking a buffer may find new slots.
  std::vector<SlotReader *> slotsInUse() {
    std::vector<SlotReader *> used;
    for (SlotReader &slot : slots_)
      if (slot.owner())
        used.push_back(&slot);
    return used;
  }

  /// One round over the slots.
  void serve() {
    if (command_.takeInterruption())
      interruptedAt_ = Clock::now();
    processes_.refresh();
    cores_.avoid(processes_);
    takeDefinitions();
    std::vector<SlotReader *> ended;
    for (SlotReader *slot : slotsInUse()) {
      if (!processes_.isRunning(slot->owner()->process, slot->owner()->pid) || slot->isFinished())
        ended.push_back(slot);
      else
        slot->takeBuffers();
    }
    // --last keeps what was written last, and a thread that crashed matters more than those it took with it.
    std::ranges::partition(ended, [](const SlotReader *slot) { return !slot->hasFaulted(); });
    if (!ended.empty())
      takeDefinitions();
    for (SlotReader *slot : ended)
      slot->retire();
    if (!trace_.isPublished())
      trace_.flush();
    if (trace_.wantsTrim())
      trim();
    if (!trace_.chunks().isOpen())
      stopPrograms();
  }

  void takeDefinitions() {
    definitionsSeen_ = session_.header().definitionsSent;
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
    for (SlotReader &slot : slots_)
      slot.takeDefinitions();
  }

  void trim() {
    // A block's release must not be judged while its allocation still lies in the buffer of an idle thread.
    for (SlotReader *slot : slotsInUse())
      slot->takeAllNotes();
    trace_.trim(processes_.runningProcesses());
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
        serve();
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

  Outcome report(const format::EndBody &end) {
    const ChunkWriter &chunks = trace_.chunks();
    Outcome outcome{end.exitStatus, chunks.size(), {}};
    if (!trace_.hasProcesses()) {
      outcome.failure = "nothing was recorded: ";
      if (end.incompatiblePrograms != 0)
        outcome.failure += "another version of memreel built the program; rebuild it with this one's memreel-cc";
      else if (end.lostStreams != 0)
        outcome.failure += "the program could not map its buffers; check `ulimit -v` and free memory";
      else
        outcome.failure += fmt::format("{} ran no instrumented code; build it with memreel-cc or memreel-c++",
                                       options_.command.front());
      return outcome;
    }
    if (chunks.error() != 0)
      outcome.failure =
          fmt::format("cannot write {}: {}; {}, so make room, choose another path with -o, or keep less with --last",
                      options_.output, std::strerror(chunks.error()),
                      trace_.isPublished() ? "the trace is cut short" : "nothing was recorded");
    if (chunks.state() == format::EndReason::SizeLimit)
      warn_("the trace reached --max-size and is cut short; to keep the end of the run instead, use --last");
    if (end.lostStreams != 0)
      warn_(fmt::format("for lack of memory, or because over {} ran at once, threads went unrecorded: {}",
                        session_.slotCount(), end.lostStreams));
    if (end.incompatiblePrograms != 0)
      warn_("programs built by another version of memreel went unrecorded; rebuild them with this one's memreel-cc");
    if (end.overwrittenStreams != 0)
      warn_("a stray write of the program reached its trace buffers, so the trace lacks the rest of that thread");
    return outcome;
  }

  const Options &options_;
  const std::function<void(const std::string &)> &warn_;
  TraceWriter trace_;
  SharedSession session_;
  StragglerSearch stragglers_;
  ProcessWatch processes_;
  Command command_;
  CoreChoice cores_;
  std::deque<SlotReader> slots_;
  uint32_t definitionsSeen_ = 0;
  std::optional<Clock::time_point> interruptedAt_;
  bool stopped_ = false;
};

} // namespace

Outcome record(const Options &options, const std::function<void(const std::string &)> &warn) {
  occupyStandardDescriptors();
  return Recorder(options, warn).run();
}

} // namespace memreel::record
