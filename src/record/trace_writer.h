// The trace being recorded: its file, its recipes, and the limits on its size.
#pragma once

#include "record/chunk_writer.h"
#include "record/options.h"
#include "record/trace_path.h"
#include "support/output_file.h"

#include <map>
#include <memory>
#include <set>

namespace memreel::record {

class TraceWriter {
public:
  explicit TraceWriter(const Options &options);

  ChunkWriter &chunks() { return *chunks_; }
  /// Takes a definition as the runtime sends it.
  void define(const format::Definition &definition);
  void defineGap(const format::GapDefinition &gap, std::string_view program);
  bool hasProcesses() const { return hasProcesses_; }
  /// Whether the trace has taken the place of whatever was at its path.
  bool isPublished() const { return file_->isPublished(); }
  /// Where it is instead, if its path was deleted or taken by another file during the recording.
  std::optional<std::string> otherPath() const;
  void flush();

  /// With --last: whether the file has grown enough to be worth rewriting.
  bool wantsTrim() const { return options_.lastBytes != 0 && chunks_->isOpen() && chunks_->size() >= trimAt_; }
  /// Replaces the file with one that holds only the newest epochs.
  void trim(const std::set<uint32_t> &liveProcesses, uint64_t lastStamp = UINT64_MAX);
  void finish(const format::EndBody &end, uint64_t lastStamp = UINT64_MAX);

private:
  void publish();
  void moveAside();

  const Options &options_;
  std::unique_ptr<support::OutputFile> file_;
  std::string wantedPath_;
  std::optional<FileIdentity> replaced_; // what was there at the start
  std::unique_ptr<ChunkWriter> chunks_;
  std::map<std::pair<uint64_t, uint64_t>, uint32_t> recipeIds_; // by 128-bit hash
  uint64_t trimAt_;
  bool hasProcesses_ = false;
};

} // namespace memreel::record
