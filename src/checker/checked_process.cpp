#include "checker/checked_process.h"

namespace memreel::checker {
namespace {

constexpr size_t kRecentlyEnded = 16U << 10;

} // namespace

uint32_t blockDetail(Position call, bool isPooled) {
  return support::hashToBits(call.tick + (uint64_t{call.stream} << 40), pointer_tag::kDetailBits - 1) << 1 | isPooled;
}

CheckedProcess::CheckedProcess(const names::Names &names, uint32_t id, const scan::HeapSpace &heap)
    : names_(names), id_(id), heap_(heap), statics_(program().staticsOf(id)) {}

const CheckedFunction &CheckedProcess::prepare(const replay::Function &function) {
  if (const auto known = functions_.find(function.id); known != functions_.end())
    return *known->second;
  return *functions_.emplace(function.id, std::make_unique<CheckedFunction>(function, *this)).first->second;
}

StackVariable &CheckedProcess::addVariable(StackVariable variable) {
  variable.index = (variables_.size() + 1) >> pointer_tag::kDetailBits == 0 ? variables_.size() + 1 : 0;
  return variables_.emplace_back(variable);
}

std::optional<names::Object> CheckedProcess::describe(const TrackedObject &object) {
  if (regionOf(object.tag) == Region::Stack) {
    const StackVariable *variable = variableOf(detailOf(object.tag));
    return variable && variable->shape
               ? std::optional(names::objectOf(*variable->shape, id_, object.start, variable->size))
               : std::nullopt;
  }
  if (regionOf(object.tag) == Region::Static) {
    const names::StaticVariable *variable = names::Statics::find(statics_.globals, object.start);
    return variable ? std::optional(names::objectOf(*variable, id_)) : std::nullopt;
  }
  scan::Block block;
  if (!heap_.find(object.start, block) || slotOfBlock(block) != slotOf(object.tag))
    return std::nullopt;
  return names::objectOf(block, names_.parts().sites().shapeOf(block.site), id_);
}

void CheckedProcess::endVariable(uint32_t slot, Position when) {
  const EndedVariable ended{objects[slot].tag, objects[slot].start, PackedPosition(when)};
  if (const StackVariable *variable = variableOf(detailOf(ended.tag)))
    variable->lastEnded = ended;
  if (endedCount_ < kRecentlyEnded)
    recentlyEnded_.emplace_back();
  recentlyEnded_[endedCount_++ % kRecentlyEnded] = ended;
  objects.end(slot);
}

std::optional<EndedVariable> CheckedProcess::endOf(Tag tag) {
  if (const TrackedObject *outOfScope = objects.find(tag))
    return EndedVariable{tag, outOfScope->start, outOfScope->lastLoss};
  if (const StackVariable *variable = variableOf(detailOf(tag)); variable && variable->lastEnded.tag == tag)
    return variable->lastEnded;
  const auto recent = std::ranges::find(recentlyEnded_, tag, &EndedVariable::tag);
  return recent == recentlyEnded_.end() ? std::nullopt : std::optional(*recent);
}

Tag CheckedProcess::tagOfStatic(uint64_t address, uint64_t size) {
  Tag &tag = staticTags_[{address, size}];
  if (tag == 0)
    tag = objects.add(Region::Static, 0, address, size).tag;
  return tag;
}

Tag CheckedProcess::tagOfGlobal(uint64_t address, uint64_t size) {
  if (const names::StaticVariable *variable = names::Statics::find(statics_.globals, address);
      variable && variable->address == address)
    size = std::max(size, variable->size);
  return size != 0 && address != 0 ? tagOfStatic(address, size) : 0;
}

Tag CheckedProcess::tagOfThreadLocal(uint64_t address, uint64_t threadPointer) {
  const names::StaticVariable *variable = names::Statics::find(statics_.threadLocals, address - threadPointer);
  return variable && variable->address == address - threadPointer ? tagOfStatic(address, variable->size) : 0;
}

uint32_t &CheckedProcess::slotOfBlock(const scan::Block &block) {
  if (block.slot >= slotsByBlock_.size())
    slotsByBlock_.resize(2 * size_t{block.slot}, ObjectTable::kUnknownSlot);
  return slotsByBlock_[block.slot];
}

TrackedObject &CheckedProcess::addBlock(const scan::Block &block, bool isPooled) {
  const Position call = callOf(block.born.position());
  TrackedObject &object = objects.add(Region::Heap, blockDetail(call, isPooled), block.address, block.size);
  object.born = PackedPosition(call);
  slotOfBlock(block) = slotOf(object.tag);
  return object;
}

/// Other variables may be walked as one, as those of a linker's section are.
Tag CheckedProcess::adoptArrayAt(uint64_t address) {
  const names::StaticVariable *variable = names::Statics::find(statics_.globals, address);
  const names::Type *type = variable ? variable->shape->type : nullptr;
  if (!type || type->kind != names::TypeKind::Array || type->size != variable->size)
    return 0;
  const names::StaticVariable *before = names::Statics::find(statics_.globals, address - 1);
  const bool mayEndAnother =
      before && before != variable && before->shape->type && before->shape->type->kind == names::TypeKind::Array;
  return mayEndAnother ? 0 : tagOfStatic(variable->address, variable->size);
}

Tag CheckedProcess::adoptBlockAt(uint64_t address) {
  scan::Block block;
  if (!heap_.find(address, block))
    return adoptArrayAt(address);
  // Some allocators leave no room between blocks, and then the start of one is also the end of another.
  if (scan::Block before; address == block.address && heap_.find(address - 1, before) && !before.contains(address))
    return 0;
  if (const uint32_t slot = slotOfBlock(block); slot != ObjectTable::kUnknownSlot) {
    objects[slot].isSeen = true;
    return isPooled(objects[slot].tag) ? 0 : objects[slot].tag; // a pool's bookkeeping has pointers to its blocks too
  }
  const names::Declaration *site = names_.parts().sites().shapeOf(block.site).declaration;
  if (site->kind != names::ObjectKind::Heap)
    return 0;
  TrackedObject &inherited = addBlock(block, false);
  inherited.exposure = kFullyExposed;
  return inherited.tag;
}

void CheckedProcess::exposeAll(Tag first, uint8_t exposure) {
  std::vector<Tag> pending{first};
  const ShadowMemory::PointerVisitor follow = [&](Tag tag) {
    if (const TrackedObject *object = objects.find(tag); object && (exposure & ~object->exposure))
      pending.push_back(tag);
  };
  while (!pending.empty()) {
    TrackedObject &object = objects[slotOf(pending.back())];
    pending.pop_back();
    if (!(exposure & ~object.exposure))
      continue;
    object.exposure |= exposure;
    if (exposure & kMayBeWritten)
      memory.define(object.start, object.size, &follow);
    else
      memory.forEachWord(object.start, object.size, [&](uint64_t, const Shadow &word) { follow(word.tag); });
  }
}

void CheckedProcess::exposeContents(uint64_t address, uint64_t size, uint8_t exposure) {
  if (exposure & kMayBeWritten)
    memory.define(address, size);
  memory.forEachWord(address, size, [&](uint64_t, const Shadow &word) { expose(word.tag, exposure); });
}

bool CheckedProcess::isPoolCode(const SourceLocation *location) const {
  for (; location; location = location->inlinedAt)
    if (poolFunctions_.contains(location->function))
      return true;
  return false;
}

void CheckedProcess::startAgain() {
  hasGaps_ = true;
  memory.clear();
  slotsByBlock_.clear();
  for (TrackedObject &object : objects.all()) {
    if (regionOf(object.tag) == Region::Static)
      object.exposure = 0;
    else if (isPointer(object.tag))
      objects.forget(slotOf(object.tag));
  }
}

} // namespace memreel::checker
