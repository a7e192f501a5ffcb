// The folder of a dataset. An export writes in a hidden folder inside it, and moves its files out once all are whole.
//
//   _dataset.json  sites.parquet  objects.parquet  accesses/2-of-4/{_shard.json, part-000000-0000.parquet, ...}
#pragma once

#include "scan/shard.h"

#include <filesystem>
#include <mutex>

namespace memreel::exporting {

class DatasetFolder {
public:
  using Path = std::filesystem::path;

  /// `description` is the same for all shards of one export. Throws Error if the folder cannot be written, or holds
  /// something that this export may neither join nor replace. Make it before any thread starts, so that it can clear up
  /// when a signal ends the program.
  DatasetFolder(Path folder, scan::Shard shard, std::string description);
  ~DatasetFolder();

  /// Not if another shard has written the sites and objects.
  bool needsLookupTables() const { return !joins_; }
  std::string sitesPath() const;
  std::string objectsPath() const;
  std::string blocksPath() const;
  /// Each shard lists the stacks of its own accesses.
  std::string stacksPath() const;
  std::string partPath(size_t part, size_t file) const;
  bool hasParts() const;

  /// Returns the size of the files that it added.
  uint64_t publish(const std::string &shardSummary);

private:
  /// What must be removed unless the export succeeds. It is shared with the thread that waits for signals.
  struct Leftovers {
    std::mutex mutex;
    Path staging;
    Path madeFolder;

    void remove();
  };

  /// Whether the folder has other shards of this export.
  bool checkContents() const;
  void stage();
  void moveOut();
  Error unwritable(const std::error_code &cause) const;

  Path folder_;
  scan::Shard shard_;
  std::string description_;
  std::string shardName_;
  Path staging_;
  bool joins_ = false;
  std::shared_ptr<Leftovers> leftovers_ = std::make_shared<Leftovers>();
};

} // namespace memreel::exporting
