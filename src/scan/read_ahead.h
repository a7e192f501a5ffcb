// Replays the epochs that a reader will want on other threads, and keeps their records until it gets there.
//
// It is for sifted replays, whose records are few. Memory is bounded: a thread sets its epoch aside when too many
// records wait, and the reader replays for itself whatever it needs that nobody is working on.
#pragma once

#include "scan/replayer.h"
#include "support/scheduler.h"

#include <condition_variable>
#include <deque>

namespace memreel::scan {

class ReadAhead {
public:
  using Start = std::function<std::unique_ptr<EpochReplay>(const replay::EpochEntry &)>;

  /// `epochs` are in the order in which the reader will open them. The reader's thread is one of the `threads`.
  ReadAhead(const std::vector<const replay::EpochEntry *> &epochs, Start start, unsigned threads);
  ~ReadAhead();

  /// For the reader's thread. The result must not outlive this.
  std::unique_ptr<EpochReplay> open(const replay::EpochEntry &epoch);

private:
  class Opened;
  using Lock = std::unique_lock<std::mutex>;
  static constexpr unsigned kNobody = UINT32_MAX;
  static constexpr unsigned kReader = 0;

  /// A batch with its own copy of all that it points at.
  struct SavedBatch {
    explicit SavedBatch(const replay::RecordBatch &original);
    size_t bytes() const { return records.size() * sizeof(Record) + wideValues.size(); }

    replay::RecordBatch batch;
    std::vector<Record> records;
    std::vector<uint8_t> wideValues;
    std::vector<replay::SiteCount> siteCounts;
  };
  struct Job {
    const replay::EpochEntry *epoch = nullptr;
    std::unique_ptr<EpochReplay> replay{};
    std::shared_ptr<const void> stacks{};
    std::deque<std::unique_ptr<SavedBatch>> batches{};
    std::exception_ptr failure{};
    unsigned worker = kNobody; // it keeps the job from batch to batch, since the mirror is in its core's cache
    bool isOpened = false;
    bool isDone = false;
  };

  void help(unsigned worker);
  Job *findJob(unsigned worker);
  void runBatch(Lock &lock, Job &job);
  std::unique_ptr<SavedBatch> take(Job &job);
  void close(Job &job);

  Start start_;
  size_t mostStartedAhead_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Job> jobs_;
  std::vector<Job *> unfinished_; // those that have been started or opened, in order
  size_t nextJob_ = 0;            // none before it is left to start
  size_t waitingBytes_ = 0;
  bool isStopping_ = false;
  std::optional<support::Helpers> helpers_;
};

} // namespace memreel::scan
