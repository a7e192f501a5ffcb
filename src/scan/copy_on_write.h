// Lets copies of a large structure share the parts that none of them has changed. A snapshot of the heap then costs
// only what changes after it.
#pragma once

#include <atomic>
#include <memory>

namespace memreel::scan {

/// Says which copy of a structure may change a part in place. Copying it makes both the copy and the original new
/// owners, so neither changes the parts that they now share. Hence two threads must not copy one at the same time.
class Owner {
public:
  Owner() = default;
  Owner(const Owner &other) { other.id_ = newId(); } // NOLINT(bugprone-copy-constructor-mutates-argument): see above
  Owner(Owner &&) = default;
  Owner &operator=(const Owner &other) { return *this = Owner(other); }
  Owner &operator=(Owner &&) = default;
  ~Owner() = default;

  uint64_t id() const { return id_; }

private:
  static uint64_t newId() {
    static std::atomic<uint64_t> last = 0;
    return ++last;
  }

  mutable uint64_t id_ = newId();
};

template <class Part>
class CopyOnWrite {
public:
  /// Null until it is first edited.
  const Part *get() const { return shared_ ? &shared_->part : nullptr; }
  Part &edit(const Owner &owner) {
    if (!shared_ || shared_->owner != owner.id()) [[unlikely]]
      claim(owner);
    return shared_->part;
  }

private:
  struct Shared {
    uint64_t owner = 0;
    Part part{};
  };

  [[gnu::noinline]] void claim(const Owner &owner) {
    shared_ = shared_ ? std::make_shared<Shared>(*shared_) : std::make_shared<Shared>();
    shared_->owner = owner.id();
  }

  std::shared_ptr<Shared> shared_;
};

} // namespace memreel::scan
