// Replays one epoch: runs its recipes, amends them from its log, and yields records in batches.
#pragma once

#include "replay/core.h"
#include "replay/evaluate.h"
#include "replay/mirror.h"
#include "replay/stack_snapshots.h"
#include "replay/watcher.h"

namespace memreel::replay {

/// A sifted batch ends at the first checkpoint after it has this many records, or at once when it has
/// kMaxSiftedRecords.
inline constexpr size_t kFewSiftedRecords = 1024;
inline constexpr size_t kMaxSiftedRecords = 16U << 10;
/// It also ends at the first checkpoint after this many ticks.
inline constexpr uint64_t kSiftedBatchTicks = 1U << 20;

class Machine {
public:
  Machine(const TraceFile &file, std::shared_ptr<Program> program, const EpochEntry &epoch, WatchedAddresses watched);
  Machine(const Machine &) = delete;
  Machine &operator=(const Machine &) = delete;

  /// Valid until the next call. If the replay disagrees with the log, the batch ends there, and so does the epoch: see
  /// `failure`. A sifted batch ends at a checkpoint if it can, and may be empty.
  RecordBatch run();
  /// The records of `run`, and none at the end. Throws Error once it has given all that came before a failure.
  std::span<const Record> nextBatch();
  /// Runs to the end, or to a failure. This takes the place of `run` for Yield::Counts.
  EpochSummary summarize();
  const std::optional<EpochFailure> &failure() const { return failure_; }
  const EpochEntry &epoch() const { return epoch_; }
  /// Owns the StackNodes that notices point at.
  std::shared_ptr<const StackSnapshots> snapshots() const { return snapshots_; }
  /// Those of the sieve's counted sites that have run.
  std::vector<SiteCount> siteCounts() const;

  /// Shows `watcher` all that happens from the tick `from` on, which is then interpreted. Call this before a batch.
  void watch(Watcher &watcher, uint64_t from);
  /// The same for the whole epoch. The program's sieve must keep no access, and have `shortcutsOf`.
  void watchInOrder(OrderedWatcher &watcher);
  /// The batch as far as it has come, for a watcher.
  std::span<const Record> batchSoFar() const { return {records_.get(), core_.out}; }
  /// Owns the operations that a watcher sees.
  const std::shared_ptr<Program> &program() const { return program_; }

  /// The next one.
  uint64_t tick() const { return tickOfFirstRecord_ + (core_.out - records_.get()); }
  /// Ticks from this one on may not have happened.
  uint64_t uncertainFrom() const { return failure_ ? std::min(uncertainFrom_, failure_->doubtFrom) : uncertainFrom_; }
  /// A checkpoint has confirmed the ticks before this one.
  uint64_t checkedUntil() const { return checkedUntil_; }

private:
  enum class State : uint8_t {
    Starting,
    Running,
    Calling, // `op_` has taken its tick, and the log will tell whether its callee is traced
    Outside, // in untraced code
    Done,
  };

  // machine.cpp: the loop.
  void start();
  void fail(std::string_view cause);
  void fillBatch();
  bool isBatchLongEnough();
  void restartOut();
  void runUntilEvent();
  void runNative();
  void setNativeLimit();
  bool runAccessForNative(const Op &op) noexcept;
  bool runPiecesForNative(const Op &op);
  bool showForNative(uintptr_t request) noexcept;
  bool hasRoomForWideValue() const;
  bool beginTick();
  void takeInterruptions();
  void announceStamp(uint64_t stamp);
  void finish();
  bool isWatched() const { return watcher_ && tick() >= watchFrom_; }
  void emit(uint64_t address, uint64_t value, const ReplaySite *site) {
    if (onlyCounts_)
      return count(*site);
    if (sifts_)
      return sift(address, value, site);
    *core_.out++ = {address, value, site, core_.instructions};
  }
  void count(const Site &site) {
    core_.writes += site.kind == SiteKind::Write;
    core_.idleTicks += site.kind > SiteKind::Write;
    core_.libraryAccesses += site.library && site.kind <= SiteKind::Write;
    ++core_.out;
  }
  uint64_t accessesCounted() const { return tick() - epoch_.epoch.firstTick - core_.idleTicks; }
  void doubtFromHere();
  void notice(const ReplaySite &site, uint64_t value = 0, uint64_t address = 0);
  const uint64_t *words(format::Operand operand) const { return wordsAt(operand, *op_->function, core_.registers); }

  // machine_sieve.cpp
  void prepareSieve();
  /// Each of these takes the tick.
  void sift(uint64_t address, uint64_t value, const ReplaySite *site);
  bool siftsOut(uint64_t address, std::span<const uint8_t> value, const ReplaySite *site);
  void keep(uint64_t address, uint64_t value, const ReplaySite *site, bool isNeeded);

  // machine_accesses.cpp
  void access(const Op &op);
  void predict(const Op &op);
  void previewResult(const Op &op);
  void rangePiece(const Op &op);
  void wholeRange(const Op &op, uint64_t length);
  void emitPiece(uint64_t address, const uint8_t *place, uint64_t size, const ReplaySite *site);
  void applyMisses(uint8_t *place, uint32_t size);
  bool faultsAt(const Op &op, uint64_t address);

  // machine_calls.cpp
  void call(const Op &op);
  bool isTraced(const Op &call);
  void emitUntracedCall(const Op &op);
  void resolveCall();
  const Function &calleeOf(const Op &op);
  void enter(const Function &function);
  void leave(const Op &op);
  void returnTo(const Op &call, const void *result, uint32_t resultWords);
  void showCall(const Op &call, const Function &callee);
  void showReturn(const Op &op, const Op &call);
  void pushCall(const Op *call);
  const Op *popCall();
  void reserveRegisters(uint32_t count);

  // machine_events.cpp
  bool nextIs(format::EventCode code) const { return events_.tick() == tick() && events_.code() == code; }
  bool takeSideEvent();
  const Function &functionById(uint32_t id);
  void takeControlEvent();
  void takeEntry(bool isCheckpoint);
  void takeStack();
  void takeCheck();
  void takeMirrorSum();
  void passCheckpoint();

  const EpochEntry &epoch_;
  std::shared_ptr<Program> program_;
  bool onlyCounts_;
  bool sifts_;
  WatchedAddresses watched_;
  std::optional<format::Stop> stop_; // if the stream ends with this epoch
  uint64_t endTick_;
  uint64_t carefulFrom_; // from this tick on, the last segment may have begun
  uint64_t nativeUntil_; // from this tick on, only the interpreter runs
  std::span<const format::InterruptionDefinition> interruptionsLeft_;
  uint64_t nextInterruption_ = kNever; // the tick of the first of them
  Watcher *watcher_ = nullptr;
  OrderedWatcher *orderedWatcher_ = nullptr; // the same one, if it is of that kind
  uint64_t watchFrom_ = kNever;

  Core core_;
  EventReader events_;
  std::optional<Mirror> mirror_;
  std::shared_ptr<StackSnapshots> snapshots_;
  std::unique_ptr<Record[]> records_;
  const Record *batchEnd_;
  std::unique_ptr<Record[]> kept_;
  const Record *capacityEnd_ = nullptr; // of whichever of the two holds the batch
  std::unique_ptr<uint8_t[]> wideValues_;
  const uint8_t *wideEnd_ = nullptr;
  std::unique_ptr<uint64_t, decltype(&std::free)> siteCounts_{nullptr, &std::free};
  std::vector<uint64_t> registers_;
  std::vector<const Op *> calls_;
  std::array<std::pair<uint32_t, const Function *>, 64> recentFunctions_{};

  State state_ = State::Starting;
  const Op *op_ = nullptr;
  uint64_t rangePiecesDone_ = 0;
  uint64_t calledAddress_ = 0;
  uint64_t tickOfFirstRecord_; // less one for each notice so far in the batch
  uint64_t batchFirstTick_ = 0;
  bool batchIsFull_ = false;
  std::exception_ptr nativeFailure_; // cannot be thrown through compiled code
  uint64_t loggedStamp_;             // which the log's next Stamp event adds to
  uint64_t announcedStamp_;          // higher after a signal handler
  uint32_t floatMode_ = 0;

  uint64_t uncertainFrom_ = kNever;
  bool doubtsLoad_ = false; // a load may have been what faulted
  uint64_t checkpoints_ = 0;
  uint64_t checkedUntil_;
  uint64_t certainAccesses_ = 0;
  uint64_t checkedAccesses_ = 0;
  bool failedMirrorSum_ = false;
  std::optional<EpochFailure> failure_;
};

} // namespace memreel::replay
