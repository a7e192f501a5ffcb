#include "record/trace_writer.h"

#include "memreel/trace.h"
#include "record/trim.h"

#include <algorithm>
#include <cerrno>
#include <fmt/core.h>
#include <xxhash.h>

namespace memreel::record {

using namespace format;

namespace {

/// Rewriting more often than this would cost more time than the disk space is worth.
constexpr uint64_t kLeastTrimStep = 256U << 10;

uint32_t startFlags(const Options &options) { return options.paused ? uint32_t{kStartedPaused} : 0; }

} // namespace

TraceWriter::TraceWriter(const Options &options)
    : options_(options), file_(std::make_unique<support::OutputFile>(options.output)), wantedPath_(file_->target()),
      replaced_(identityOf(wantedPath_)),
      chunks_(std::make_unique<ChunkWriter>(file_->descriptor(), options.maxBytes ? options.maxBytes : UINT64_MAX)),
      trimAt_(options.lastBytes + std::max(options.lastBytes, kLeastTrimStep)) {
  if (options.lastBytes != 0 && !file_->isRegular())
    throw Error(fmt::format("--last rewrites the trace, and {} is not a regular file; choose another path with -o",
                            options.output));
  chunks_->writeStart(startFlags(options), options.command);
}

void TraceWriter::define(const Definition &definition) {
  hasProcesses_ |= definition.kind == DefinitionKind::Process;
  if (definition.kind != DefinitionKind::Module)
    return chunks_->define(definition);
  std::span<const uint8_t> recipes = definition.trailing<ModuleDefinition>();
  XXH128_hash_t hash = XXH3_128bits(recipes.data(), recipes.size());
  auto [known, isNew] = recipeIds_.try_emplace({hash.high64, hash.low64}, recipeIds_.size() + 1);
  if (isNew)
    chunks_->writeRecipes(known->second, recipes);
  StoredModuleDefinition stored{definition.as<ModuleDefinition>(), known->second};
  chunks_->define({DefinitionKind::Module, bytesOf(stored)});
}

void TraceWriter::defineGap(const GapDefinition &gap, std::string_view program) {
  std::vector<uint8_t> bytes;
  appendBytes(bytes, bytesOf(gap));
  bytes.insert(bytes.end(), program.begin(), program.end());
  chunks_->define({DefinitionKind::Gap, bytes});
}

void TraceWriter::flush() {
  if (!hasProcesses_)
    return;
  chunks_->flush();
  if (chunks_->error() == 0 && !isPublished())
    publish();
}

void TraceWriter::publish() {
  if (const std::optional<FileIdentity> found = identityOf(wantedPath_); found && found != replaced_)
    return moveAside();
  removeIndexOf(wantedPath_);
  if (file_->publish())
    return;
  if (errno == ENOENT) // its folder is gone
    moveAside();
  else
    chunks_->fail(errno);
}

void TraceWriter::moveAside() {
  try {
    file_ = copyBeside(*file_, wantedPath_);
    chunks_->continueIn(file_->descriptor());
  } catch (const Error &) {
    chunks_->fail(errno != 0 ? errno : EIO);
  }
}

std::optional<std::string> TraceWriter::otherPath() const {
  return file_->target() != wantedPath_ ? std::optional(file_->target()) : std::nullopt;
}

void TraceWriter::trim(const std::set<uint32_t> &liveProcesses, uint64_t lastStamp) {
  flush();
  if (!chunks_->isOpen())
    return;
  try {
    Trim trim(file_->pathForReading(), options_.lastBytes, liveProcesses, lastStamp);
    if (trim.dropsAnything()) {
      auto file =
          isAtItsPath(*file_) ? std::make_unique<support::OutputFile>(file_->target()) : openBeside(wantedPath_);
      auto chunks = std::make_unique<ChunkWriter>(file->descriptor());
      chunks->writeStart(startFlags(options_) | kOnlyEnd, options_.command);
      trim.copyTo(*chunks);
      chunks->flush();
      if (!chunks->isOpen())
        return chunks_->fail(chunks->error());
      if (!file->publish())
        return chunks_->fail(errno);
      file_ = std::move(file);
      chunks_ = std::move(chunks);
    }
  } catch (const std::runtime_error &) {
    // The file at the path is still whole, and the program must not be disturbed.
    return chunks_->fail(EIO);
  }
  trimAt_ = chunks_->size() + std::max({chunks_->size(), options_.lastBytes, kLeastTrimStep});
}

void TraceWriter::finish(const EndBody &end, uint64_t lastStamp) {
  flush();
  if (options_.lastBytes != 0 && chunks_->size() > options_.lastBytes)
    trim({}, lastStamp);
  if (!isPublished())
    return;
  chunks_->writeEnd(end);
  if (!isAtItsPath(*file_))
    moveAside();
}

} // namespace memreel::record
