// What the memory checker knows of one address space: its shadow memory, its objects, and what untraced code can reach.
//
// It may start, or start again, in the middle of a run: after a fork, or after a part that was not recorded. Whatever
// exists by then counts as initialised and as reachable.
#pragma once

#include "checker/checked_function.h"
#include "checker/copied_origins.h"
#include "checker/object_table.h"
#include "checker/shadow_memory.h"
#include "names/parts.h"

#include <deque>
#include <set>

namespace memreel::checker {

/// Tells the block that a call allocated from the others that have had its address, once its object has ended.
uint32_t blockDetail(Position call, bool isPooled);
inline bool isPooled(Tag tag) { return regionOf(tag) == Region::Heap && detailOf(tag) % 2 != 0; }

/// The tick of the call that made a heap note.
inline Position callOf(Position note) { return {note.stream, note.tick - (note.tick != 0)}; }

class CheckedProcess {
public:
  CheckedProcess(const names::Names &names, uint32_t id, const scan::HeapSpace &heap);

  uint32_t id() const { return id_; }
  const names::Names &names() const { return names_; }
  const names::Program &program() const { return names_.parts().program(); }
  const scan::HeapSpace &heap() const { return heap_; }

  ShadowMemory memory;
  ObjectTable objects;
  CopiedOrigins copies;
  /// `malloc` has returned a block that no heap note shows.
  bool hasOwnAllocator = false;

  const CheckedFunction &prepared(const replay::Function &function) {
    const CheckedFunction *&recent = recentFunctions_[function.id % recentFunctions_.size()];
    return recent && &recent->function == &function ? *recent : *(recent = &prepare(function));
  }
  StackVariable &addVariable(StackVariable variable);
  /// Null if the process has too many for a tag to say which.
  const StackVariable *variableOf(uint64_t index) const {
    return index - 1 < variables_.size() ? &variables_[index - 1] : nullptr;
  }
  /// What a live object is, as far as the trace's symbols say.
  std::optional<names::Object> describe(const TrackedObject &object);
  void endVariable(uint32_t slot, Position when);
  /// Where and when a stack variable's function or scope ended. It is known for the latest instance of each variable,
  /// and for the last few thousand of all.
  std::optional<EndedVariable> endOf(Tag tag);
  /// Zero unless a variable starts there. `size` is zero if only the variable's own module knows it.
  Tag tagOfGlobal(uint64_t address, uint64_t size);
  Tag tagOfThreadLocal(uint64_t address, uint64_t threadPointer);

  /// The provenance of a value that untraced code made, as far as the heap and the global arrays tell it.
  Tag adopt(uint64_t value) { return value >> 16 != 0 && value >> 48 == 0 ? adoptBlockAt(value) : 0; }
  /// The slot of the block's object. It is the unknown one's if none has been made.
  uint32_t &slotOfBlock(const scan::Block &block);
  TrackedObject &addBlock(const scan::Block &block, bool isPooled);

  /// Untraced code now has a pointer to the object, and so to all that the object leads to, now or later.
  void expose(Tag tag, uint8_t exposure) {
    if (const TrackedObject *object = objects.find(tag); object && (exposure & ~object->exposure))
      exposeAll(tag, exposure);
  }
  /// The bytes have been copied into an exposed object.
  void exposeContents(uint64_t address, uint64_t size, uint8_t exposure);
  /// A pointer to the object is gone from memory, and may have been the last.
  void noteLoss(Tag tag, Position when) {
    if (TrackedObject *object = regionOf(tag) == Region::Heap ? objects.find(tag) : nullptr)
      object->lastLoss = PackedPosition(when);
  }

  /// A pool's own code may reach beyond its blocks, and into those that it has taken back.
  void notePoolFunction(std::string_view name) { poolFunctions_.insert(name); }
  bool isPoolCode(const SourceLocation *location) const;

  /// Forgets all that it knows of the memory, since some of the run is missing.
  void startAgain();
  bool hasGaps() const { return hasGaps_; }

private:
  const CheckedFunction &prepare(const replay::Function &function);
  Tag adoptArrayAt(uint64_t address);
  Tag adoptBlockAt(uint64_t address);
  void exposeAll(Tag first, uint8_t exposure);
  Tag tagOfStatic(uint64_t address, uint64_t size);

  const names::Names &names_;
  uint32_t id_;
  const scan::HeapSpace &heap_;
  const names::Statics &statics_;
  tsl::robin_map<uint32_t, std::unique_ptr<CheckedFunction>, support::NumberHash> functions_; // by id
  std::array<const CheckedFunction *, 1024> recentFunctions_{};
  std::deque<StackVariable> variables_;
  std::vector<EndedVariable> recentlyEnded_; // a ring
  size_t endedCount_ = 0;
  std::map<std::pair<uint64_t, uint64_t>, Tag> staticTags_; // by address and size
  std::vector<uint32_t> slotsByBlock_;
  std::set<std::string_view> poolFunctions_;
  bool hasGaps_ = false;
};

} // namespace memreel::checker
