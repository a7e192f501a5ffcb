// Plays the program's side of format/session.h, so that tests can stop it or make it misbehave at an exact point.
// Each argument is a step. Every tick has an event, whose payload is the tick.
#include "format/session.h"

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <linux/futex.h>
#include <string>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

using namespace memreel::format;

Session *session;
StreamSlot *slot;
uint32_t slotIndex;
uint32_t process;

void attach() {
  const char *variable = std::getenv(kSessionVariable);
  int file = variable ? open(std::strchr(variable, ':') + 1, O_RDWR) : -1;
  void *memory = mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED)
    std::abort();
  session = static_cast<Session *>(memory);
  close(file);
}

void ring() {
  session->sentDefinitions.add(slotIndex);
  session->rangDoorbell.add(slotIndex);
  ++session->doorbell;
  if (session->recorderAsleep)
    syscall(SYS_futex, &session->doorbell, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

void waitForRecorder(std::atomic<uint32_t> &word, uint32_t seen) {
  timespec patience{1, 0};
  slot->programAsleep = 1;
  syscall(SYS_futex, &word, FUTEX_WAIT, seen, &patience, nullptr, 0);
  slot->programAsleep = 0;
  if (session->stopped)
    _exit(0);
}

template <class T>
void define(DefinitionKind kind, const T &fixed, const std::string &trailing = {}) {
  DefinitionHeader header{kind, static_cast<uint32_t>(sizeof fixed + trailing.size())};
  for (char byte : std::string(reinterpret_cast<const char *>(&header), sizeof header) +
                       std::string(reinterpret_cast<const char *>(&fixed), sizeof fixed) + trailing) {
    for (uint32_t taken = 0;
         slot->definitionBytesSent - (taken = slot->definitionBytesTaken) == kDefinitionRingBytes;) {
      ring();
      waitForRecorder(slot->definitionBytesTaken, taken);
    }
    slot->definitions[slot->definitionBytesSent % kDefinitionRingBytes] = byte;
    ++slot->definitionBytesSent;
  }
  session->sentDefinitions.add(slotIndex);
  ++session->definitionsSent;
  ring();
}

Buffer &currentBuffer() {
  return reinterpret_cast<Buffer *>(slot->ringAddress)[slot->filled % session->settings.buffersPerSlot];
}

/// Each buffer is an epoch.
void openBuffer() {
  Buffer &buffer = currentBuffer();
  buffer.span = {slot->stream, slot->filled, 0, 0, slot->progress, 0, ++session->lastStamp};
  slot->payloadCursor = reinterpret_cast<uint64_t>(buffer.events);
  slot->keyCursor = slot->payloadCursor + kEventBytes;
}

void handOver() {
  Buffer &buffer = currentBuffer();
  buffer.span.endTick = slot->progress;
  buffer.span.endsEpoch = 1;
  buffer.keyCount = slot->progress - buffer.span.firstTick;
  buffer.payloadBytes = buffer.keyCount * sizeof(uint64_t);
  ++slot->filled;
  ring();
  for (uint32_t drained = 0; slot->filled - (drained = slot->drained) == session->settings.buffersPerSlot;)
    waitForRecorder(slot->drained, drained);
}

void openStream() {
  for (uint32_t index = 0;; index = (index + 1) % session->settings.slotCount) {
    slotIndex = index;
    slot = reinterpret_cast<StreamSlot *>(reinterpret_cast<char *>(session) +
                                          slotOffset(index, session->settings.buffersPerSlot));
    if (SlotStatus free = SlotStatus::Free;
        session->slotStatus[slotIndex].compare_exchange_strong(free, SlotStatus::Claimed)) {
      for (uint32_t used = session->slotsUsed;
           used <= index && !session->slotsUsed.compare_exchange_weak(used, index + 1);) {
      }
      break;
    }
  }
  bool isNewProcess = process == 0;
  if (isNewProcess)
    process = ++session->lastProcess;
  slot->pid = getpid();
  slot->process = process;
  slot->stream = ++session->lastStream;
  slot->ringAddress = reinterpret_cast<uint64_t>(slot) + kGranule;
  session->slotStatus[slotIndex] = SlotStatus::Active;
  if (isNewProcess)
    define(DefinitionKind::Process, ProcessDefinition{process, 0, slot->pid, Architecture::X86_64, 0});
  define(DefinitionKind::Stream, StreamDefinition{slot->stream, process, slot->stream, slot->pid});
  openBuffer();
}

void logTicks(uint64_t count) {
  for (uint64_t i = 0; i < count; ++i) {
    if (slot->keyCursor - slot->payloadCursor < sizeof(uint32_t) + sizeof(uint64_t)) {
      handOver();
      openBuffer();
    }
    uint64_t tick = slot->progress++;
    *reinterpret_cast<uint64_t *>(slot->payloadCursor) = tick;
    *(reinterpret_cast<uint32_t *>(slot->keyCursor) - 1) = eventKey(tick, EventCode::Miss8);
    std::atomic_signal_fence(std::memory_order_release);
    slot->payloadCursor += sizeof(uint64_t);
    slot->keyCursor -= sizeof(uint32_t);
  }
}

void finishStream() {
  slot->announced = 1;
  session->slotStatus[slotIndex] = SlotStatus::Finished;
  ring();
}

void runThreads(uint64_t count) {
  for (uint64_t i = 0; i < count; ++i) {
    openStream();
    logTicks(10);
    finishStream();
  }
}

void becomeDaemon() {
  for (int forks = 0; forks < 2; ++forks)
    if (fork() != 0)
      _exit(0);
  setsid();
  process = 0;
}

/// Fills the slot with noise, as a wild store might.
void scribble(uint64_t seed) {
  for (size_t at = 0; at < offsetof(StreamSlot, definitions) + 64; ++at) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    if (seed >> 62 == 0)
      reinterpret_cast<char *>(slot)[at] = static_cast<char>(seed >> 40);
  }
  ring();
}

} // namespace

int main(int argc, char **argv) {
  attach();
  for (int i = 1; i < argc; ++i) {
    std::string step(argv[i], std::strcspn(argv[i], "="));
    uint64_t number = argv[i][step.size()] ? std::strtoull(argv[i] + step.size() + 1, nullptr, 10) : 0;
    if (step == "open")
      openStream();
    else if (step == "ticks")
      logTicks(number);
    else if (step == "hand-over")
      handOver();
    else if (step == "finish")
      finishStream();
    else if (step == "threads")
      runThreads(number);
    else if (step == "module")
      define(DefinitionKind::Module, ModuleDefinition{++session->lastModule, process}, std::string(number, 'r'));
    else if (step == "daemon")
      becomeDaemon();
    else if (step == "scribble")
      scribble(number);
    else if (step == "sleep")
      usleep(number * 1000);
    else if (step == "signal")
      raise(static_cast<int>(number));
    else if (step == "interrupt")
      kill(static_cast<pid_t>(number), SIGINT);
    else if (step == "exec")
      execvp(argv[i + 1], argv + i + 1);
    else
      std::abort();
  }
}
