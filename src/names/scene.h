// Names the memory that accesses touch, as a reader moves on.
//
//   Scene scene(names);
//   scene.follow(reader);
//   while (const Access *access = reader.next())
//     if (const Member *member = scene.resolve(*access).member)
//       ++counts[member];
//
// A name depends only on the trace and the access: not on the filters, the range or the part that the reader has.
#pragma once

#include "names/names.h"

namespace memreel::replay {
struct Record;
} // namespace memreel::replay

namespace memreel::scan {
struct HeapChange;
class Reader;
class Walker;
} // namespace memreel::scan

namespace memreel::names {

/// Belongs to one thread at a time. It may follow one reader after another. It must not outlive its Names, and a reader
/// must not be moved on once its Scene is gone or follows another.
class Scene {
public:
  explicit Scene(const Names &names);
  Scene(Scene &&) noexcept;
  Scene &operator=(Scene &&) noexcept;
  ~Scene();

  // Call one of these before the first access is read.
  void follow(scan::Reader &reader);
  void follow(Cursor &cursor);
  void follow(scan::Walker &walker);

  /// For the current access; a few nanoseconds, since most sites touch the object that they touched last.
  Target resolve(const Access &access);
  /// The same for a record of Walker::takeTicks, in a run that Reader::nextRun gave.
  Target resolve(const replay::Record &record);
  struct BlockAnswer {
    const Object *object;
    // The answer is the same for these bytes, if any, until the heap changes.
    uint64_t first;
    uint64_t bytes;
  };
  /// The same and faster, but it finds only blocks and mappings, and no members. A scene takes either this or
  /// `resolve`.
  BlockAnswer resolveBlock(const replay::Record &record);
  /// The live object at any address, or null. Valid until the next call.
  const Object *objectAt(uint32_t process, uint64_t address);
  /// With the full name, such as conn.buffer[16]; slower.
  Place place(const Access &access);
  /// Any address, as of the current access.
  Place place(uint32_t process, uint64_t address, uint64_t size);
  /// Whether the current access, which has no object, lies in a heap block that has been released and not yet reused.
  bool isFreed(const Access &access);

  /// Called as the reader passes each change. The object is null for the release of a block that is not live, and is
  /// valid during the call. Only an allocation's has Object::allocatedBy, and only with ScanOptions::seesEveryCall.
  using HeapVisitor = std::function<void(const scan::HeapChange &, const Object *)>;
  /// Call this before `follow`. With `fromStart`, the changes before the reader's range come too.
  void onHeapChange(HeapVisitor visit, bool fromStart);
  void onHeapEvent(const std::function<void(const HeapEvent &, const Object *)> &visit);

private:
  class State;
  std::unique_ptr<State> state_;
};

} // namespace memreel::names
