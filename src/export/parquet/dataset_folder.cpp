#include "export/parquet/dataset_folder.h"

#include <array>
#include <csignal>
#include <fmt/core.h>
#include <fstream>
#include <sys/stat.h>
#include <thread>

namespace memreel::exporting {
namespace {

namespace fs = std::filesystem;

constexpr const char *kDescription = "_dataset.json";
constexpr const char *kAccesses = "accesses";
constexpr const char *kSites = "sites.parquet";
constexpr const char *kObjects = "objects.parquet";
constexpr const char *kBlocks = "blocks.parquet";
constexpr const char *kStacks = "stacks";
/// Until a file is published it ends in this, so that no pattern for Parquet files finds it.
constexpr const char *kUnfinished = ".unfinished";
constexpr int kRemovalAttempts = 10;

fs::filesystem_error lastError() { return {"", std::error_code(errno, std::generic_category())}; }

std::string contentsOf(const fs::path &path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator(file), {}};
}

void writeText(const fs::path &path, const std::string &text) {
  std::ofstream file(path);
  file << text;
  file.close();
  if (!file)
    throw lastError();
}

bool isTaken(const fs::path &path) { return fs::exists(fs::symlink_status(path)); }

void onEndingSignal(std::function<void(int)> handle) {
  sigset_t signals;
  sigemptyset(&signals);
  for (int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    if (struct sigaction action{}; sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals, handle = std::move(handle)] {
    int number = 0;
    sigwait(&signals, &number);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    handle(number);
  }).detach();
}

} // namespace

void DatasetFolder::Leftovers::remove() {
  std::error_code error;
  // Other threads may still be adding files.
  for (int attempt = 0; !staging.empty() && attempt < kRemovalAttempts && (attempt == 0 || error); ++attempt)
    fs::remove_all(staging, error);
  if (!madeFolder.empty())
    fs::remove(madeFolder, error); // only if it is empty
}

DatasetFolder::DatasetFolder(Path folder, scan::Shard shard, std::string description)
    : folder_(std::move(folder)), shard_(shard), description_(std::move(description)),
      shardName_(fmt::format("{:0{}}-of-{}", shard.number, std::to_string(shard.count).size(), shard.count)) {
  umask(S_IRWXG | S_IRWXO);
  std::signal(SIGXFSZ, SIG_IGN); // so that a limit on file sizes is reported like a full disk
  onEndingSignal([leftovers = leftovers_](int number) {
    const std::scoped_lock lock(leftovers->mutex);
    leftovers->remove();
    raise(number);
  });
  const std::scoped_lock lock(leftovers_->mutex);
  try {
    joins_ = checkContents();
    stage();
  } catch (const fs::filesystem_error &error) {
    leftovers_->remove();
    throw unwritable(error.code());
  }
}

DatasetFolder::~DatasetFolder() {
  const std::scoped_lock lock(leftovers_->mutex);
  leftovers_->remove();
}

bool DatasetFolder::checkContents() const {
  if (isTaken(folder_) && !fs::is_directory(folder_))
    throw Error(
        fmt::format("{} is a file, but a Parquet dataset is a folder; choose another path with -o", folder_.string()));
  const bool hasAccesses = isTaken(folder_ / kAccesses); // first, as it appears last
  const bool isDataset = isTaken(folder_ / kDescription);
  // Shards that end together each put their tables there just before the description.
  const bool hasTables = shard_.isWhole() && (isTaken(folder_ / kSites) || isTaken(folder_ / kObjects) ||
                                              isTaken(folder_ / kBlocks) || isTaken(folder_ / kStacks));
  if (!isDataset && (hasAccesses || hasTables))
    throw Error(fmt::format("{} has files that memreel did not write, under names that a dataset needs; choose another "
                            "folder with -o",
                            folder_.string()));
  if (!isDataset || shard_.isWhole())
    return false;
  if (contentsOf(folder_ / kDescription) != description_)
    throw Error(fmt::format("{} holds an export of another trace, with other options or in another number of shards; "
                            "remove it, or choose another folder with -o",
                            folder_.string()));
  return true;
}

void DatasetFolder::stage() {
  // Another shard may be about to use the folder.
  if (fs::create_directory(folder_) && shard_.isWhole())
    leftovers_->madeFolder = folder_;
  const std::string prefix = fmt::format("{}-{}-", kUnfinished, shardName_);
  for (const fs::directory_entry &entry : fs::directory_iterator(folder_))
    if (std::error_code ignored; entry.path().filename().string().starts_with(prefix))
      fs::remove_all(entry, ignored); // an earlier attempt was killed
  std::string name = folder_ / (prefix + "XXXXXX");
  if (!mkdtemp(name.data()))
    throw lastError();
  leftovers_->staging = staging_ = name;
  fs::create_directory(staging_ / shardName_);
}

std::string DatasetFolder::sitesPath() const { return (staging_ / kSites) += kUnfinished; }
std::string DatasetFolder::objectsPath() const { return (staging_ / kObjects) += kUnfinished; }
std::string DatasetFolder::blocksPath() const { return (staging_ / kBlocks) += kUnfinished; }
std::string DatasetFolder::stacksPath() const { return (staging_ / kStacks).concat(".parquet") += kUnfinished; }

std::string DatasetFolder::partPath(size_t part, size_t file) const {
  return staging_ / shardName_ / fmt::format("part-{:06}-{:04}.parquet{}", part, file, kUnfinished);
}

bool DatasetFolder::hasParts() const { return !fs::is_empty(staging_ / shardName_); }

uint64_t DatasetFolder::publish(const std::string &shardSummary) {
  const std::scoped_lock lock(leftovers_->mutex);
  try {
    std::vector<Path> files;
    uint64_t bytes = 0;
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(staging_)) {
      if (entry.is_regular_file()) {
        files.push_back(entry);
        bytes += entry.file_size();
      }
    }
    writeText(staging_ / shardName_ / "_shard.json", shardSummary);
    writeText(staging_ / kDescription, description_);
    checkContents();
    for (const Path &file : files)
      fs::rename(file, Path(file).replace_extension());
    moveOut();
    return bytes;
  } catch (const fs::filesystem_error &error) {
    throw unwritable(error.code());
  }
}

/// The accesses go first and come last, so that they are never beside the tables of another export.
void DatasetFolder::moveOut() {
  const Path accesses = folder_ / kAccesses;
  if (const Path earlier = shard_.isWhole() ? accesses : accesses / shardName_; isTaken(earlier))
    fs::rename(earlier, staging_ / "earlier");
  if (!joins_)
    for (const char *name : {kSites, kObjects, kBlocks, kDescription})
      fs::rename(staging_ / name, folder_ / name);
  if (shard_.isWhole() && isTaken(folder_ / kStacks))
    fs::rename(folder_ / kStacks, staging_ / "earlier-stacks");
  fs::create_directory(folder_ / kStacks);
  fs::rename((staging_ / kStacks).concat(".parquet"), (folder_ / kStacks / shardName_).concat(".parquet"));
  fs::create_directory(accesses);
  fs::rename(staging_ / shardName_, accesses / shardName_);
}

Error DatasetFolder::unwritable(const std::error_code &cause) const {
  return Error(fmt::format("cannot write {}: {}; choose another folder with -o", folder_.string(), cause.message()));
}

} // namespace memreel::exporting
