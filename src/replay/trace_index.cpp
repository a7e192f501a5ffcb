#include "replay/trace_index.h"

#include "format/definition_list.h"
#include "format/gap_text.h"
#include "format/lift.h"
#include "format/section.h"

#include <algorithm>
#include <fmt/core.h>
#include <tuple>

namespace memreel::replay {
namespace {

using namespace format;

constexpr uint64_t kMaxTotalRecipeBytes = 4ULL << 30;

std::string counted(uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

void readWords(std::span<const uint8_t> bytes, std::vector<uint64_t> &words) {
  for (BodyReader reader(bytes); !reader.rest().empty();)
    words.push_back(reader.fixed<uint64_t>());
}

class Indexer {
public:
  Indexer(const ChunkFile &file, const std::string &path) : file_(file), path_(path) {}

  TraceIndex run() {
    index_.recording.formatVersion = file_.header().version;
    index_.recording.fileBytes = file_.size();
    scan();
    linkProcesses();
    linkStreams();
    linkEpochs();
    std::ranges::sort(index_.sharedMappings, {}, &SharedMappingDefinition::stamp);
    for (const GapDefinition &gap : liftGaps(file_.header().version, index_.recording.onlyEnd, end_))
      index_.recordedGaps.push_back({gap, {}});
    describeGaps();
    describeRecordedGaps();
    index_.recording.damaged =
        !started_ || !end_ || moved_ || damagedPlaces_ + lostModules_ + unusableChunks_ + orphans_ != 0;
    return std::move(index_);
  }

private:
  struct StreamLog {
    std::vector<EpochEntry> epochs;
    std::vector<uint64_t> heapChunks;
    std::vector<InterruptionDefinition> interruptions;
    std::optional<StreamEndDefinition> end;
    std::optional<uint64_t> tickBeforeLastLog; // set once the chunk with kLastLog is in `epochs`
  };

  void scan() {
    uint64_t offset = sizeof(FileHeader);
    while (std::optional<ChunkPlace> place = file_.findChunk(offset)) {
      if (place->offset != offset)
        noteDamage(offset);
      if (place->end() > file_.size())
        return;
      try {
        add(*place);
      } catch (const BadChunk &) {
        noteDamage(place->offset);
      }
      offset = place->end();
    }
    if (file_.size() - offset >= sizeof(ChunkHeader) || (end_ && offset != file_.size()))
      noteDamage(offset);
  }

  void noteDamage(uint64_t offset) {
    if (damagedPlaces_++ == 0)
      firstDamage_ = offset;
  }

  BodyReader readBody(const ChunkPlace &place) {
    file_.readChunk(place.offset, body_);
    return BodyReader(body_);
  }

  void add(const ChunkPlace &place) {
    switch (place.header.kind) {
    case ChunkKind::Start:
      return addStart(readBody(place));
    case ChunkKind::End:
      end_ = readBody(place).fixed<EndBody>();
      index_.recording.exitStatus = end_->exitStatus;
      moved_ = end_->offset != place.offset;
      return;
    case ChunkKind::Definitions:
      return addBatch(place.header.batches, readBody(place));
    case ChunkKind::Recipes:
      return addRecipes(readBody(place));
    case ChunkKind::Log:
    case ChunkKind::Heap:
      return addStreamChunk(place);
    }
    if ((place.header.flags & kOptionalChunk) == 0)
      throw Error(fmt::format("{} holds a kind of chunk ({}) that this memreel does not know; use a newer memreel",
                              path_, static_cast<unsigned>(place.header.kind)));
  }

  void addStart(BodyReader body) {
    uint32_t flags = body.fixed<StartBody>().flags;
    index_.recording.startedPaused = (flags & kStartedPaused) != 0;
    index_.recording.onlyEnd = (flags & kOnlyEnd) != 0;
    index_.recording.command = splitArguments(body.rest());
    started_ = true;
  }

  void addRecipes(BodyReader body) {
    uint64_t id = body.varint();
    auto recipes = std::make_shared<std::vector<uint8_t>>();
    readSection(body, std::min<uint64_t>(kMaxModuleBytes, kMaxTotalRecipeBytes - recipeBytes_), *recipes);
    recipeBytes_ += recipes->size();
    recipes_.emplace(id, std::move(recipes));
  }

  void addBatch(uint32_t number, BodyReader body) {
    if (number != batches_ + 1)
      return; // the second copy, or one after a batch that was lost
    readSection(body, kMaxChunkBytes, batch_);
    liftDefinitions(file_.header().version, batch_);
    for (BodyReader list(batch_); !list.rest().empty();)
      define(readDefinition(list));
    batches_ = number;
  }

  void define(const Definition &definition) {
    switch (definition.kind) {
    case DefinitionKind::Process: {
      auto process = definition.as<ProcessDefinition>();
      const char *architecture = process.architecture == Architecture::X86_64    ? "x86-64"
                                 : process.architecture == Architecture::AArch64 ? "aarch64"
                                                                                 : "unknown";
      processes_.emplace(process.id, Process{process.id, process.pid, process.forkedFrom, architecture,
                                             splitArguments(definition.trailing<ProcessDefinition>())});
      index_.startStamps.emplace(process.id, process.stamp);
      break;
    }
    case DefinitionKind::Stream: {
      StreamEntry stream;
      stream.definition = definition.as<StreamDefinition>();
      index_.streams.emplace(stream.definition.id, stream);
      break;
    }
    case DefinitionKind::Module: {
      auto stored = definition.as<StoredModuleDefinition>();
      if (auto recipes = recipes_.find(stored.recipes); recipes != recipes_.end())
        index_.modules.emplace(stored.module.id, recipes->second);
      else
        ++lostModules_;
      break;
    }
    case DefinitionKind::Globals: {
      auto module = definition.as<ModuleDefinition>();
      GlobalsEntry &entry = index_.globals[module.id];
      entry.process = module.process;
      readWords(definition.trailing<ModuleDefinition>(), entry.words);
      break;
    }
    case DefinitionKind::Function: {
      FunctionEntry function{definition.as<FunctionDefinition>(), {}};
      readWords(definition.trailing<FunctionDefinition>(), function.constants);
      index_.functions.emplace(function.definition.id, function);
      break;
    }
    case DefinitionKind::Token:
      index_.tokens.push_back(definition.as<TokenDefinition>());
      break;
    case DefinitionKind::Interruption: {
      auto interruption = definition.as<InterruptionDefinition>();
      logs_[interruption.stream].interruptions.push_back(interruption);
      break;
    }
    case DefinitionKind::Mark: {
      auto mark = definition.as<MarkDefinition>();
      std::span<const uint8_t> name = definition.trailing<MarkDefinition>();
      index_.marks.push_back({{mark.stream, mark.tick}, {name.begin(), name.end()}});
      break;
    }
    case DefinitionKind::StreamEnd: {
      auto end = definition.as<StreamEndDefinition>();
      if (end.stop.kind > StopKind::Derailed || end.stop.access > FaultAccess::NoAddress)
        throw BadChunk("a stream ends in no known way");
      logs_[end.stream].end = end;
      break;
    }
    case DefinitionKind::Gap: {
      std::span<const uint8_t> program = definition.trailing<GapDefinition>();
      index_.recordedGaps.push_back({definition.as<GapDefinition>(), {program.begin(), program.end()}});
      break;
    }
    case DefinitionKind::SharedMapping:
      index_.sharedMappings.push_back(definition.as<SharedMappingDefinition>());
      break;
    }
  }

  void addStreamChunk(const ChunkPlace &place) {
    const ChunkHeader &header = place.header;
    // Replay could take a call of a function whose definition was lost for a call of untraced code.
    if (header.batches > batches_) {
      ++unusableChunks_;
      return;
    }
    if (file_.size() <= kCheckedOnOpenBytes)
      readBody(place);
    StreamLog &log = logs_[header.span.stream];
    if (header.kind == ChunkKind::Heap)
      log.heapChunks.push_back(place.offset);
    else if (!addLog(log, place))
      ++unusableChunks_;
  }

  static bool addLog(StreamLog &log, const ChunkPlace &place) {
    const LogSpan &span = place.header.span;
    const EpochEntry *last = log.epochs.empty() ? nullptr : &log.epochs.back();
    if (log.tickBeforeLastLog || span.endTick < span.firstTick || (last && span.endTick < last->epoch.endTick))
      return false;
    if (span.sequence == 0) {
      if (span.endTick - span.firstTick > kMaxEpochTicks ||
          (last && (span.epoch <= last->epoch.index || span.firstTick < last->epoch.endTick)))
        return false;
      log.epochs.push_back({{span.stream, span.epoch, span.firstTick, span.firstTick}, span.stamp, false, {}});
    } else if (!last || last->whole || span.epoch != last->epoch.index || span.sequence != last->chunks.size() ||
               span.endTick - last->epoch.firstTick > kMaxEpochTicks) {
      return false;
    }
    EpochEntry &entry = log.epochs.back();
    if ((place.header.flags & kLastLog) != 0)
      log.tickBeforeLastLog = entry.epoch.endTick;
    entry.epoch.endTick = span.endTick;
    entry.whole = span.endsEpoch != 0;
    entry.chunks.push_back(place.offset);
    return true;
  }

  void linkProcesses() {
    for (auto entry = processes_.begin(); entry != processes_.end();) {
      const Process &process = entry->second;
      if (process.id == 0 ||
          (process.forkedFrom != 0 && (process.forkedFrom >= process.id || !processes_.contains(process.forkedFrom)))) {
        entry = processes_.erase(entry);
        ++orphans_;
      } else {
        index_.processes.push_back(process);
        ++entry;
      }
    }
  }

  void linkStreams() {
    orphans_ += std::erase_if(index_.streams,
                              [&](const auto &entry) { return !processes_.contains(entry.second.definition.process); });
    orphans_ += std::erase_if(logs_, [&](const auto &entry) { return !index_.streams.contains(entry.first); });
    std::erase_if(index_.marks, [&](const Mark &mark) { return !index_.streams.contains(mark.position.stream); });
    for (auto &[id, log] : logs_) {
      StreamEntry &stream = index_.streams.at(id);
      stream.end = log.end;
      stream.heapChunks = std::move(log.heapChunks);
      stream.interruptions = std::move(log.interruptions);
      std::ranges::sort(stream.interruptions, {}, [](const auto &at) { return std::pair(at.tick, at.stamp); });
    }
  }

  void linkEpochs() {
    for (auto &[id, log] : logs_) {
      if (log.tickBeforeLastLog && !log.end) {
        EpochEntry &last = log.epochs.back();
        last.chunks.pop_back();
        last.epoch.endTick = *log.tickBeforeLastLog;
        last.whole = false;
        if (last.chunks.empty())
          log.epochs.pop_back();
      }
      std::ranges::move(log.epochs, std::back_inserter(index_.epochs));
    }
    std::ranges::sort(index_.epochs, {}, [](const EpochEntry &entry) {
      return std::tuple(entry.stamp, entry.epoch.stream, entry.epoch.index);
    });
  }

  void describeGaps() {
    auto gap = [&](uint64_t count, std::string_view one, std::string_view many, std::string_view sentence) {
      if (count != 0)
        index_.gaps.push_back(fmt::format(fmt::runtime(sentence), counted(count, one, many), firstDamage_));
    };
    gap(damagedPlaces_, "place", "places", "The file is damaged in {}, first at byte {}.");
    if (damagedPlaces_ == 0 && (moved_ || (end_ && !started_)))
      index_.gaps.emplace_back("The file is damaged: whole chunks have been taken out or put in.");
    gap(lostModules_, "module", "modules", "Replay stops wherever it needs the lost recipes of {}.");
    gap(unusableChunks_, "chunk", "chunks", "For want of an earlier part, the reader leaves out {}.");
    gap(orphans_, "thread or process", "threads or processes", "For want of a definition, the reader leaves out {}.");
    gap(std::ranges::count_if(
            logs_,
            [](const auto &entry) { return entry.second.end && entry.second.end->stop.kind == StopKind::Derailed; }),
        "thread", "threads", "The runtime could not follow {} to the end.");
    if (!end_) {
      index_.gaps.emplace_back("The trace is cut short: the recorder was killed or is still running, the disk filled, "
                               "or the end of the file was lost.");
      return;
    }
    if (end_->reason == EndReason::SizeLimit)
      index_.gaps.emplace_back("The trace is cut short: it reached the size given with --max-size.");
    else if (end_->reason != EndReason::Finished)
      index_.gaps.emplace_back("The trace is cut short: the recorder could not write any more.");
    gap(end_->incompatiblePrograms, "program", "programs", "Another version of memreel built {} that went unrecorded.");
    gap(end_->overwrittenStreams, "thread", "threads", "A stray write reached the buffers of {}; the rest is missing.");
    gap(end_->runningProcesses, "process", "processes", "The recording was ended with {} still running.");
  }

  /// A count of zero is only a doubt. --last leaves one gap for each process, and they read the same.
  void describeRecordedGaps() {
    for (const GapEntry &entry : index_.recordedGaps)
      if (std::string sentence = describeGap(entry.definition, entry.program);
          entry.definition.count != 0 && (index_.gaps.empty() || index_.gaps.back() != sentence))
        index_.gaps.push_back(std::move(sentence));
  }

  const ChunkFile &file_;
  const std::string &path_;
  TraceIndex index_;
  std::vector<uint8_t> body_;
  std::vector<uint8_t> batch_;
  std::map<uint32_t, Process> processes_;
  std::map<uint32_t, StreamLog> logs_;
  std::map<uint64_t, std::shared_ptr<const std::vector<uint8_t>>> recipes_;
  uint64_t recipeBytes_ = 0;
  uint32_t batches_ = 0; // read so far, with none missing
  bool started_ = false;
  bool moved_ = false;
  std::optional<EndBody> end_;
  uint64_t damagedPlaces_ = 0;
  uint64_t firstDamage_ = 0;
  uint64_t lostModules_ = 0;
  uint64_t unusableChunks_ = 0;
  uint64_t orphans_ = 0;
};

} // namespace

TraceIndex indexTrace(const ChunkFile &file, const std::string &path) { return Indexer(file, path).run(); }

} // namespace memreel::replay
