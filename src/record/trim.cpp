#include "record/trim.h"

#include "format/session.h"

#include <algorithm>

namespace memreel::record {

using namespace format;

namespace {

bool isDroppedGap(const Definition &definition) {
  return definition.kind == DefinitionKind::Gap && definition.as<GapDefinition>().kind == GapKind::Dropped;
}

} // namespace

template <class Visit>
void Trim::forEachDefinition(const Visit &visit) const {
  std::vector<uint8_t> body;
  std::vector<uint8_t> batch;
  for (uint64_t offset : batchChunks_) {
    file_.readChunk(offset, body);
    BodyReader reader(body);
    readSection(reader, kMaxChunkBytes, batch);
    for (BodyReader list(batch); !list.rest().empty();)
      visit(readDefinition(list));
  }
}

Trim::Trim(const std::string &path, uint64_t budget, const std::set<uint32_t> &liveProcesses, uint64_t lastStamp)
    : file_(path) {
  for (auto place = file_.findChunk(sizeof(FileHeader)); place; place = file_.findChunk(place->end()))
    addChunk(*place);
  std::vector<GapDefinition> droppedEarlier;
  forEachDefinition([&](const Definition &definition) {
    if (definition.kind == DefinitionKind::Process)
      processes_[definition.as<ProcessDefinition>().id] = definition.as<ProcessDefinition>();
    else if (definition.kind == DefinitionKind::Stream)
      streams_[definition.as<StreamDefinition>().id].process = definition.as<StreamDefinition>().process;
    else if (definition.kind == DefinitionKind::StreamEnd)
      streams_[definition.as<StreamEndDefinition>().stream].end(definition.as<StreamEndDefinition>().stamp);
    else if (isDroppedGap(definition))
      droppedEarlier.push_back(definition.as<GapDefinition>());
  });
  chooseParts(budget - std::min(fixedBytes_, budget / 2));
  chooseProcesses(liveProcesses);
  for (const GapDefinition &gap : droppedEarlier)
    noteDropped(gap.process, gap.stamp);
  for (const auto &[id, stream] : streams_)
    if (stream.firstKept > 0)
      noteDropped(stream.process, std::min(stream.cutStamp(), lastStamp));
}

void Trim::noteDropped(uint32_t process, uint64_t stamp) {
  uint64_t &upTo = droppedUpTo_[keptProcesses_.contains(process) ? process : 0];
  upTo = std::max(upTo, stamp);
}

void Trim::addChunk(const ChunkPlace &place) {
  const ChunkHeader &header = place.header;
  uint64_t bytes = place.end() - place.offset;
  if (header.kind != ChunkKind::Log && header.kind != ChunkKind::Heap) {
    fixedBytes_ += bytes;
    if (header.kind == ChunkKind::Recipes)
      recipeChunks_.push_back(place.offset);
    else if (header.kind == ChunkKind::Definitions && header.batches > batchChunks_.size())
      batchChunks_.push_back(place.offset);
    return;
  }
  std::vector<Part> &parts = streams_[header.span.stream].parts;
  if (parts.empty() || parts.back().epoch != header.span.epoch || header.span.epoch == kOutsideEpoch)
    parts.emplace_back().epoch = header.span.epoch;
  Part &part = parts.back();
  part.bytes += bytes;
  part.chunks.push_back(place.offset);
  part.endTick = std::max(part.endTick, header.span.endTick);
  part.ended |= header.span.endsEpoch != 0 || header.span.epoch == kOutsideEpoch;
  if (header.kind == ChunkKind::Heap)
    part.heapChunks.push_back(place.offset);
  else if (part.firstStamp == 0)
    part.firstStamp = header.span.stamp;
}

void Trim::chooseParts(uint64_t budget) {
  std::vector<std::pair<uint64_t, StreamParts *>> byAge; // one entry for each part, under its last offset
  for (auto &[id, stream] : streams_) {
    stream.firstKept = stream.parts.size();
    // An open epoch stays whatever its age, or the rest of it would be of no use. It does not count against the
    // budget, since it may well be dropped later while newer ones stay.
    if (!stream.ended && !stream.parts.empty() && !stream.parts.back().ended)
      --stream.firstKept;
    for (size_t i = 0; i < stream.firstKept; ++i)
      byAge.emplace_back(stream.parts[i].chunks.back(), &stream);
  }
  std::ranges::sort(byAge, std::greater{});
  uint64_t kept = 0;
  for (auto [offset, stream] : byAge) {
    uint64_t bytes = stream->parts[stream->firstKept - 1].bytes;
    if (kept != 0 && kept + bytes > budget) {
      dropsAnything_ = true;
      return;
    }
    kept += bytes;
    --stream->firstKept;
  }
}

void Trim::chooseProcesses(const std::set<uint32_t> &liveProcesses) {
  auto keep = [&](uint32_t id) {
    while (processes_.contains(id) && keptProcesses_.insert(id).second)
      id = processes_.at(id).forkedFrom;
  };
  for (uint32_t id : liveProcesses)
    keep(id);
  for (const auto &[id, stream] : streams_)
    if (!stream.ended || stream.firstKept < stream.parts.size())
      keep(stream.process);
}

uint64_t Trim::StreamParts::cutTick() const {
  uint64_t tick = 0;
  for (size_t i = 0; i < firstKept; ++i)
    tick = std::max(tick, parts[i].endTick);
  return tick;
}

uint64_t Trim::StreamParts::cutStamp() const {
  const auto kept = parts.begin() + static_cast<ptrdiff_t>(firstKept);
  const auto hasLog = [](const Part &part) { return part.firstStamp != 0; };
  if (std::none_of(parts.begin(), kept, hasLog))
    return 0;
  const auto next = std::find_if(kept, parts.end(), hasLog);
  return next != parts.end() ? next->firstStamp - 1 : lastStamp;
}

NotesByStream Trim::liveBlocks() const {
  std::map<uint32_t, HeapHistory> histories;
  for (const auto &[id, stream] : streams_) {
    if (!keptProcesses_.contains(stream.process))
      continue;
    StreamNotes &notes = histories[stream.process].streams.emplace_back();
    notes.stream = id;
    for (size_t i = 0; i < stream.parts.size(); ++i) {
      std::ranges::copy(stream.parts[i].heapChunks, std::back_inserter(notes.chunks));
      if (i < stream.firstKept)
        notes.droppedChunks = notes.chunks.size();
    }
  }
  for (uint32_t id : keptProcesses_) {
    const ProcessDefinition &process = processes_.at(id);
    histories[id].inheritsBlocks = process.forkedFrom != 0;
    histories[process.forkedFrom].forkStamps.insert(process.stamp);
  }
  NotesByStream blocks;
  for (const auto &[id, history] : histories)
    blocks.merge(notesThatStillMatter(file_, history));
  return blocks;
}

bool Trim::isNeeded(const Definition &definition, const NotesByStream &blocks) const {
  auto streamStays = [&](uint32_t id, uint64_t tick = UINT64_MAX) {
    auto found = streams_.find(id);
    if (found == streams_.end())
      return true; // its definition is yet to come
    const StreamParts &stream = found->second;
    return (!stream.ended || stream.firstKept < stream.parts.size() || blocks.contains(id)) &&
           (tick == UINT64_MAX || tick >= stream.cutTick());
  };
  auto processStays = [&](uint32_t id) { return keptProcesses_.contains(id) || !processes_.contains(id); };
  switch (definition.kind) {
  case DefinitionKind::Process:
    return processStays(definition.as<ProcessDefinition>().id);
  case DefinitionKind::Module:
  case DefinitionKind::Globals:
    return processStays(definition.as<ModuleDefinition>().process);
  case DefinitionKind::Function:
    return processStays(definition.as<FunctionDefinition>().process);
  case DefinitionKind::Token:
    return processStays(definition.as<TokenDefinition>().process);
  case DefinitionKind::Stream:
    return streamStays(definition.as<StreamDefinition>().id);
  case DefinitionKind::StreamEnd:
    return streamStays(definition.as<StreamEndDefinition>().stream);
  case DefinitionKind::Interruption:
    return streamStays(definition.as<InterruptionDefinition>().stream, definition.as<InterruptionDefinition>().tick);
  case DefinitionKind::Mark:
    return streamStays(definition.as<MarkDefinition>().stream, definition.as<MarkDefinition>().tick);
  case DefinitionKind::SharedMapping:
    return processStays(definition.as<SharedMappingDefinition>().process);
  case DefinitionKind::Gap:
    return !isDroppedGap(definition);
  }
  return true;
}

void Trim::copyTo(ChunkWriter &out) const {
  std::vector<uint8_t> body;
  auto copy = [&](const std::vector<uint64_t> &offsets) {
    for (uint64_t offset : offsets) {
      ChunkHeader header = file_.readChunk(offset, body);
      out.write(header, body);
    }
  };
  copy(recipeChunks_);

  NotesByStream blocks = liveBlocks();
  forEachDefinition([&](const Definition &definition) {
    if (isNeeded(definition, blocks))
      out.define(definition);
  });
  for (const auto &[process, stamp] : droppedUpTo_)
    out.define({DefinitionKind::Gap, bytesOf(GapDefinition{GapKind::Dropped, 1, process, 0, stamp})});
  for (const auto &[stream, notes] : blocks)
    for (size_t first = 0; first < notes.size(); first += kNotesPerBuffer)
      out.writeHeapNotes(stream, kOutsideEpoch,
                         std::span(notes).subspan(first, std::min<size_t>(kNotesPerBuffer, notes.size() - first)),
                         Effort::Normal);

  std::vector<uint64_t> kept;
  for (const auto &[id, stream] : streams_)
    for (size_t i = stream.firstKept; i < stream.parts.size(); ++i)
      std::ranges::copy(stream.parts[i].chunks, std::back_inserter(kept));
  std::ranges::sort(kept);
  copy(kept);
}

} // namespace memreel::record
