#include "scan/read_ahead.h"

#include <algorithm>

namespace memreel::scan {
namespace {

constexpr size_t kMostWaitingBytes = 64U << 20;

bool hasWideValue(const Record &record) {
  return record.site->kind <= SiteKind::Write && record.site->size - 1 >= sizeof record.value;
}

} // namespace

ReadAhead::SavedBatch::SavedBatch(const replay::RecordBatch &original)
    : batch(original), records(original.records.begin(), original.records.end()),
      siteCounts(original.siteCounts.begin(), original.siteCounts.end()) {
  size_t total = 0;
  for (const Record &record : records)
    total += hasWideValue(record) ? sizeof(uint64_t) + record.bytes().size() : 0;
  wideValues.resize(total);
  uint8_t *out = wideValues.data();
  for (Record &record : records) {
    if (!hasWideValue(record))
      continue;
    const std::span<const uint8_t> value = record.bytes();
    const uint64_t size = value.size();
    std::memcpy(out, &size, sizeof size);
    record.value = reinterpret_cast<uint64_t>(std::memcpy(out + sizeof size, value.data(), size));
    out += sizeof size + size;
  }
  batch.records = records;
  batch.siteCounts = siteCounts;
}

class ReadAhead::Opened : public EpochReplay {
public:
  Opened(ReadAhead &owner, Job &job) : owner_(owner), job_(job) {}
  Opened(const Opened &) = delete;
  Opened &operator=(const Opened &) = delete;
  ~Opened() override { owner_.close(job_); }

  const replay::RecordBatch &next() override {
    current_ = owner_.take(job_);
    return current_->batch;
  }
  std::shared_ptr<const void> stacks() const override { return job_.stacks; }

private:
  ReadAhead &owner_;
  Job &job_;
  std::unique_ptr<SavedBatch> current_;
};

ReadAhead::ReadAhead(const std::vector<const replay::EpochEntry *> &epochs, Start start, unsigned threads)
    : start_(std::move(start)), mostStartedAhead_(threads), jobs_(epochs.size()) {
  for (size_t i = 0; i < epochs.size(); ++i)
    jobs_[i].epoch = epochs[i];
  // The first epoch is left to the reader, which has nothing else to do.
  nextJob_ = 1;
  helpers_.emplace(std::min<size_t>(threads, epochs.size()) - 1, [this](unsigned helper) { help(helper + 1); });
}

ReadAhead::~ReadAhead() {
  {
    const Lock lock(mutex_);
    isStopping_ = true;
  }
  changed_.notify_all();
  helpers_.reset();
}

std::unique_ptr<EpochReplay> ReadAhead::open(const replay::EpochEntry &epoch) {
  const Lock lock(mutex_);
  Job &job = *std::ranges::lower_bound(jobs_, &epoch, {}, &Job::epoch);
  job.isOpened = true;
  if (const auto place = std::ranges::lower_bound(unfinished_, &job);
      !job.isDone && (place == unfinished_.end() || *place != &job))
    unfinished_.insert(place, &job);
  return std::make_unique<Opened>(*this, job);
}

/// Goes on with the worker's own job, or else with the earliest that nobody has, or else starts one.
ReadAhead::Job *ReadAhead::findJob(unsigned worker) {
  const auto own = std::ranges::find(unfinished_, worker, &Job::worker);
  if (waitingBytes_ >= kMostWaitingBytes) {
    if (own != unfinished_.end())
      (*own)->worker = kNobody;
    return nullptr;
  }
  if (own != unfinished_.end())
    return *own;
  if (const auto free = std::ranges::find(unfinished_, kNobody, &Job::worker); free != unfinished_.end()) {
    (*free)->worker = worker;
    return *free;
  }
  while (nextJob_ < jobs_.size() && jobs_[nextJob_].isOpened)
    ++nextJob_;
  if (nextJob_ >= jobs_.size() ||
      static_cast<size_t>(std::ranges::count(unfinished_, false, &Job::isOpened)) >= mostStartedAhead_)
    return nullptr;
  Job &job = jobs_[nextJob_++];
  job.worker = worker;
  unfinished_.insert(std::ranges::lower_bound(unfinished_, &job), &job);
  return &job;
}

void ReadAhead::runBatch(Lock &lock, Job &job) {
  lock.unlock();
  std::unique_ptr<SavedBatch> saved;
  std::exception_ptr failure;
  try {
    if (!job.replay) {
      job.replay = start_(*job.epoch);
      job.stacks = job.replay->stacks();
    }
    saved = std::make_unique<SavedBatch>(job.replay->next());
  } catch (...) {
    failure = std::current_exception();
  }
  const bool isDone = failure || saved->batch.endsEpoch;
  if (isDone)
    job.replay.reset();
  lock.lock();
  job.failure = failure;
  if (saved) {
    waitingBytes_ += sizeof *saved + saved->bytes();
    job.batches.push_back(std::move(saved));
  }
  if (isDone) {
    job.isDone = true;
    std::erase(unfinished_, &job);
  }
  changed_.notify_all();
}

void ReadAhead::help(unsigned worker) {
  Lock lock(mutex_);
  while (!isStopping_) {
    if (Job *job = findJob(worker))
      runBatch(lock, *job);
    else
      changed_.wait(lock);
  }
}

std::unique_ptr<ReadAhead::SavedBatch> ReadAhead::take(Job &job) {
  Lock lock(mutex_);
  while (job.batches.empty()) {
    if (job.failure)
      std::rethrow_exception(job.failure);
    if (job.worker == kNobody || job.worker == kReader) {
      for (Job *other : unfinished_)
        other->worker = other->worker == kReader ? kNobody : other->worker;
      job.worker = kReader;
      runBatch(lock, job);
    } else if (Job *other = findJob(kReader)) {
      runBatch(lock, *other);
    } else {
      changed_.wait(lock);
    }
  }
  std::unique_ptr<SavedBatch> batch = std::move(job.batches.front());
  job.batches.pop_front();
  if (std::exchange(waitingBytes_, waitingBytes_ - sizeof *batch - batch->bytes()) >= kMostWaitingBytes)
    changed_.notify_all();
  return batch;
}

/// A reader closes an epoch at its end, or else when it is about to stop altogether.
void ReadAhead::close(Job &job) {
  const Lock lock(mutex_);
  if (job.isDone)
    job.stacks.reset();
}

} // namespace memreel::scan
