// The objects that are live as a cursor moves.
#pragma once

#include "names/names.h"

namespace memreel::names {

/// One thread at a time. It may follow one cursor after another, which is cheap if each starts after the last one
/// ended. It must not outlive its Names, and a cursor must not be moved on once its Scene is gone.
class Scene {
public:
  explicit Scene(const Names &names);
  Scene(Scene &&) noexcept;
  Scene &operator=(Scene &&) noexcept;
  ~Scene();

  /// Before its first `next`.
  void follow(Cursor &cursor);
  /// For the cursor's current access; a few nanoseconds.
  Target resolve(const Access &access);
  /// The live object at any address, or null. Valid until the next call.
  const Object *objectAt(uint32_t process, uint64_t address);
  /// With the full name, such as conn.buffer[16]; slower.
  Place place(const Access &access);
  /// Any address, as of the cursor's place.
  Place place(uint32_t process, uint64_t address, uint64_t size);

  /// Called inside Cursor::next. The object is null for a release of an unknown block, and valid during the call.
  using HeapVisitor = std::function<void(const HeapEvent &, const Object *)>;
  void onHeapEvent(HeapVisitor visit);

  // For this folder's own use.
  class State;
  State &state() const { return *state_; }

private:
  std::unique_ptr<State> state_;
};

} // namespace memreel::names
