// Reads a memreel trace.
//
//   memreel::Trace trace("trace.reel");
//   memreel::Cursor cursor = trace.read();
//   while (const memreel::Access *access = cursor.next())
//     if (access->isWrite())
//       ++writesByLine[access->site->location->line];
//
// Whatever cannot be read throws memreel::Error, so a loop that ends has seen everything that the trace holds.
// `Trace::gaps` says what the trace does not hold.
#pragma once

#include "memreel/error.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace memreel {

/// A moment in a trace. A stream is the work of one thread, or of its signal handlers; ticks rise within it.
struct Position {
  uint32_t stream = 0;
  uint64_t tick = 0;

  /// "STREAM:TICK".
  std::string toString() const;
  static std::optional<Position> parse(std::string_view text);
  bool operator==(const Position &) const = default;
};

struct SourceLocation {
  std::string_view function;  // as in the source, with its namespaces and classes
  std::string_view file;      // as given to the compiler; empty without debug information
  std::string_view directory; // the compiler's working directory
  uint32_t line = 0;
  uint32_t column = 0;
  const SourceLocation *inlinedAt = nullptr; // the call that was replaced by this code
};

enum class SiteKind : uint8_t { Read, Write, Call, Return, Other };

/// An operation in the program's code. It lives as long as the Trace, so its address identifies it.
struct Site {
  const SourceLocation *location = nullptr; // never null
  uint32_t size = 0;                        // zero for a copy or fill whose length varies
  SiteKind kind = SiteKind::Other;
  bool atomic = false;
  bool range = false;     // part of a copy or fill
  bool library = false;   // done by the C library for the call at `location`
  bool streaming = false; // a non-temporal store, which goes past the caches
};

struct Access {
  Position position;
  uint64_t address = 0;
  std::span<const uint8_t> value; // as it stands in memory; its length is the access's size
  const Site *site = nullptr;
  uint32_t process = 0; // the id of a Process, and so of an address space
  uint32_t pid = 0;
  uint32_t thread = 0;
  /// IR instructions since the stream's last access in this epoch, this one's included. See Cursor::countInstructions.
  uint32_t instructions = 0;
  /// This may not have happened, and a read may have had another value: the thread stopped near here, or the epoch
  /// fails before its next checkpoint.
  bool uncertain = false;

  bool isWrite() const { return site->kind == SiteKind::Write; }
};

struct CallStack {
  /// Innermost first, starting at the access itself, with one entry for each inlined call too.
  std::vector<const SourceLocation *> frames;
  /// There are outer frames that this part of the trace does not know.
  bool cut = false;
};

/// A chain of calls, with recursion folded: no call is in it twice. Each has one object, which lives as long as the
/// Trace.
struct CallPath {
  const SourceLocation *call = nullptr; // the innermost; null in the empty path
  const CallPath *caller = nullptr;
  uint32_t id = 0; // small, but not the same from one reading to the next; zero for the empty path
};

struct Process {
  uint32_t id = 0; // exec starts a new Process with the same pid
  uint32_t pid = 0;
  uint32_t forkedFrom = 0; // an id, or zero
  std::string architecture;
  std::vector<std::string> arguments;
};

enum class Ending : uint8_t {
  Settled,  // every access is known to have happened
  Abrupt,   // killed or still running, so the last few accesses are uncertain
  Fault,    // an access failed
  Derailed, // the runtime could not follow the thread from here on
  Missing,  // the trace is cut short
};

struct Stream {
  uint32_t id = 0;
  uint32_t process = 0;
  uint32_t pid = 0;
  uint32_t thread = 0; // counts from 1 through the whole trace
  uint32_t systemThreadId = 0;
  Ending ending = Ending::Missing;
  uint32_t signal = 0;
  std::optional<uint64_t> faultAddress;
  uint64_t faultInstruction = 0;
};

/// A part of a stream that replays without any other.
struct Epoch {
  uint32_t stream = 0;
  uint32_t index = 0;
  uint64_t firstTick = 0;
  uint64_t endTick = 0;
};

struct Mark {
  Position position;
  std::string name;
};

enum class HeapEventKind : uint8_t { Allocate, Release, Map, Unmap, PoolAllocate, PoolRelease };

struct HeapEvent {
  HeapEventKind kind = HeapEventKind::Allocate;
  Position position; // it happened just before this
  uint32_t process = 0;
  uint64_t address = 0;
  uint64_t size = 0;                      // zero for a Release or PoolRelease
  const SourceLocation *caller = nullptr; // the innermost traced call, if any
};

/// Code that touches memory unseen, in a module that ran.
struct UntracedCode {
  std::string_view reason; // such as "inline assembly"
  const SourceLocation *location = nullptr;
};

/// How the recording was made and how it ended.
struct Recording {
  uint32_t formatVersion = 0;
  uint64_t fileBytes = 0;
  std::vector<std::string> command;
  std::optional<int> exitStatus; // as a shell reports it
  bool startedPaused = false;
  bool onlyEnd = false; // earlier epochs were dropped on request
  bool damaged = false; // opening found bytes of the file wrong or missing, its end included
};

/// What replaying one epoch found.
struct EpochSummary {
  uint64_t reads = 0;
  uint64_t writes = 0;
  uint64_t uncertain = 0;
  uint64_t library = 0; // of the reads and writes
  uint64_t checkpoints = 0;
  uint64_t unchecked = 0; // accesses after the last checkpoint
};

/// Yields accesses one by one. It keeps what it needs of its Trace alive, and belongs to one thread at a time.
class Cursor {
public:
  Cursor(Cursor &&) noexcept;
  Cursor &operator=(Cursor &&) noexcept;
  ~Cursor();

  /// The next access, valid until the next call, or null at the end. Throws Error where an epoch fails; to go on
  /// without the rest of that epoch, call again.
  const Access *next();
  /// The calls that led to the access that `next` last gave.
  CallStack callStack() const;
  /// The same without the access's own position. It is cheap enough to ask at every access.
  const CallPath &callPath() const;

  // Call these before `next`.
  /// Fills in Access::instructions, which slows replay.
  void countInstructions();
  /// Called as a traced function starts, with the calls that led to it and the first position reached in it.
  using CallVisitor = std::function<void(const CallPath &path, const SourceLocation &reached)>;
  void onCall(CallVisitor visit);

  // For memreel's own use.
  class Source;
  explicit Cursor(std::unique_ptr<Source> source);
  Source &source() const { return *source_; }

private:
  std::unique_ptr<Source> source_;
};

/// Any number of threads may use one Trace at once.
class Trace {
public:
  explicit Trace(const std::string &path);

  const Recording &recording() const;
  /// One sentence for each way in which the trace lacks what was meant to be recorded. Empty if it is complete.
  const std::vector<std::string> &gaps() const;
  const std::vector<Process> &processes() const;
  const std::vector<Stream> &streams() const;
  /// In the order in which they started.
  const std::vector<Epoch> &epochs() const;
  const std::vector<Mark> &marks() const;
  std::vector<UntracedCode> untracedCode() const;

  /// Every access of every thread, in an order that respects happens-before.
  Cursor read() const;
  /// The same, from `start` on. Replays at most one epoch of each live stream to get there.
  Cursor read(Position start) const;
  Cursor read(const Epoch &epoch) const;
  /// Replays an epoch as fast as it can be, with every check.
  EpochSummary verify(const Epoch &epoch) const;
  /// Calls `work` once for each epoch, with its index in `epochs`, from `jobs` threads (zero: one for each core).
  /// Epochs start in order. The first exception stops the rest and is thrown from here.
  void forEachEpoch(const std::function<void(size_t)> &work, unsigned jobs = 0) const;
  /// Every allocation and release, in order. Needs no replay.
  void forEachHeapEvent(const std::function<void(const HeapEvent &)> &visit) const;

  // For memreel's own use.
  class Contents;
  const Contents &contents() const { return *contents_; }

private:
  std::shared_ptr<const Contents> contents_;
};

} // namespace memreel
