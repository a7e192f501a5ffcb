#include "names/scene.h"

#include "names/heap.h"
#include "names/parts.h"
#include "names/paths.h"
#include "names/stack_finder.h"
#include "replay/cursor_source.h"

namespace memreel::names {

class Scene::State : public replay::HeapObserver {
public:
  explicit State(const Names &names)
      : parts_(names.parts()), program_(parts_.program()), feed_(program_.contents(), *this),
        heap_(std::make_unique<Heap>(program_, parts_.sites())), stack_(program_) {}

  void follow(Cursor &cursor) {
    source_ = &cursor.source();
    source_->extras().heap = &feed_;
  }
  void onHeapEvent(HeapVisitor visit) { visit_ = std::move(visit); }

  Target resolve(const Access &access) {
    Answer &answer = answers_[hintFor(access) % answers_.size()];
    if (!stillHolds(answer, access) && !renew(answer, access))
      return {};
    if (answer.layout && answer.memberAddress != access.address) {
      answer.memberAddress = access.address;
      answer.target = {&answer.object};
      answer.layout->findMember(access.address, access.address - answer.object.address + answer.object.offset,
                                answer.isArray, answer.target);
    }
    return answer.target;
  }

  const Object *objectAt(uint32_t process, uint64_t address) {
    return find(process, address, address / 16, asked_) ? &asked_ : nullptr;
  }

  Place place(uint32_t process, uint64_t address, uint64_t size, size_t hint) {
    if (Object object; find(process, address, hint, object))
      return placeIn(object, address, size, program_.types());
    return {process, address, size, {}, nullptr, 0, 0, std::nullopt};
  }

private:
  /// A global, or a block that says itself when it has gone.
  struct Recent {
    const Extent *extent = nullptr;
    uint32_t process = 0;
  };

  /// What a site touched last, which it is likely to touch again.
  struct Answer {
    uint32_t stream = 0;   // zero if it cannot be used again
    uint32_t function = 0; // of a stack variable, as are the next three
    size_t depth = 0;
    uint64_t frameAddress = 0;
    const SourceLocation *where = nullptr; // only if its bytes are shared
    const Extent *extent = nullptr;        // of anything else
    const Layout *layout = nullptr;        // null if it has no members
    bool isArray = false;
    uint64_t memberAddress = 0;
    Target target;
    Object object;
  };

  bool stillHolds(Answer &answer, const Access &access) const {
    Object &object = answer.object;
    if (answer.stream != access.position.stream || access.address - object.address >= object.size ||
        !source_->running())
      return false;
    const replay::StreamReader &reader = *source_->running();
    const std::span<const replay::Frame> frames = reader.calls().frames();
    // A fiber's variables lie inside another object.
    if (const Extent *extent = answer.extent)
      return extent->size == object.size && extent->serial == object.serial &&
             extent->shape->declaration == object.declaration &&
             (frames.empty() || !extent->contains(frames.back().address));
    if (answer.depth >= frames.size())
      return false;
    const replay::Frame &frame = frames[answer.depth];
    if (frame.address != answer.frameAddress || frame.function != answer.function ||
        frame.isListed == object.born.has_value() || (answer.where && answer.where != positionOf(frame, reader)))
      return false;
    if (object.born)
      object.born->tick = frame.enteredTick;
    return true;
  }

  [[gnu::noinline]] bool renew(Answer &answer, const Access &access) {
    answer.stream = 0;
    lasting_ = nullptr;
    ownVariable_ = {};
    const Shape *shape = find(access.process, access.address, hintFor(access), answer.object);
    if (!shape)
      return false;
    answer.extent = lasting_;
    if (const replay::Frame *frame = ownVariable_.frame) {
      const replay::StreamReader &reader = *source_->running();
      answer.function = frame->function;
      answer.depth = frame - reader.calls().frames().data();
      answer.frameAddress = frame->address;
      answer.where = ownVariable_.slot->isShared ? positionOf(*frame, reader) : nullptr;
    }
    if (source_ && (lasting_ || (ownVariable_.slot && (answer.where || !ownVariable_.slot->isShared))))
      answer.stream = access.position.stream;
    const Layout *layout = shape->layout.load(std::memory_order_acquire);
    if (!layout) [[unlikely]]
      shape->layout.store(layout = &parts_.layouts.of(shape->type), std::memory_order_release);
    answer.layout = layout->spans.empty() ? nullptr : layout;
    answer.isArray = answer.layout && (answer.object.count > 1 || shape->type->kind == TypeKind::Array);
    answer.memberAddress = ~access.address;
    answer.target = {&answer.object};
    return true;
  }

  void forgetRecent() {
    recent_ = {};
    for (Answer &answer : answers_)
      answer.stream = 0;
  }

  [[gnu::always_inline]] const Shape *find(uint32_t process, uint64_t address, size_t hint, Object &object) {
    if (const replay::StreamReader *reader = source_ ? source_->running() : nullptr;
        reader && reader->lastAccess().process == process)
      if (const Shape *shape = findOnStack(*reader, address, hint, object))
        return shape;
    Recent &recent = recent_[hint % recent_.size()];
    if (recent.process != process || !recent.extent || !recent.extent->contains(address))
      return search(process, address, hint, object);
    lasting_ = recent.extent;
    fill(object, *recent.extent, process);
    return recent.extent->shape;
  }

  [[gnu::always_inline]] const Shape *findOnStack(const replay::StreamReader &reader, uint64_t address, size_t hint,
                                                  Object &object) {
    const StackFinder::Found found = stack_.find(reader, address, hint);
    if (!found.slot)
      return nullptr;
    if (&reader == source_->running())
      ownVariable_ = found;
    const Access &owner = reader.lastAccess();
    fill(object, found.layout->extentOf(*found.slot, *found.frame, owner.position.stream), owner.process, owner.thread);
    return found.slot->shape;
  }

  const Shape *search(uint32_t process, uint64_t address, size_t hint, Object &object) {
    if (!space_ || process != process_) [[unlikely]] {
      process_ = process;
      space_ = &heap_->spaceOf(process);
      statics_ = &program_.staticsOf(process);
    }
    const Extent *block = space_->find(address);
    const Extent *extent = block ? block : Statics::find(statics_->globals, address);
    if (!extent)
      return searchThreads(process, address, hint, object);
    if (!block || space_->isLasting(*block))
      recent_[hint % recent_.size()] = {lasting_ = extent, process};
    fill(object, *extent, process);
    return extent->shape;
  }

  /// The running thread comes first, since it may have the memory of one that has ended.
  const Shape *searchThreads(uint32_t process, uint64_t address, size_t hint, Object &object) {
    const replay::StreamReader *running = source_ ? source_->running() : nullptr;
    if (const Shape *shape = running ? findThreadLocal(*running, process, address, object) : nullptr)
      return shape;
    if (!source_)
      return nullptr;
    for (const replay::StreamReader *reader : source_->extras().started) {
      if (reader == running || reader->lastAccess().process != process)
        continue;
      if (const Shape *shape = findOnStack(*reader, address, hint, object))
        return shape;
      if (const Shape *shape = findThreadLocal(*reader, process, address, object))
        return shape;
    }
    return nullptr;
  }

  const Shape *findThreadLocal(const replay::StreamReader &reader, uint32_t process, uint64_t address,
                               Object &object) const {
    if (statics_->threadLocals.empty() || reader.lastAccess().process != process)
      return nullptr;
    const Extent *variable = Statics::find(statics_->threadLocals, address - reader.threadPointer());
    if (!variable)
      return nullptr;
    fill(object, *variable, process, reader.lastAccess().thread);
    object.address += reader.threadPointer();
    return variable->shape;
  }

  void observe(const HeapEvent &event, const format::HeapNote &note, const CallPath *path) override {
    // From now on, a block may have others inside it.
    if (event.kind == HeapEventKind::PoolAllocate && heap_->spaceOf(event.process).keepsNoPools())
      forgetRecent();
    const std::optional<Extent> block = heap_->take(event, note, path);
    if (!visit_)
      return;
    Object object;
    if (block)
      fill(object, *block, event.process);
    visit_(event, block ? &object : nullptr);
  }

  void restart() override {
    heap_ = std::make_unique<Heap>(program_, parts_.sites());
    space_ = nullptr;
    forgetRecent();
  }

  Names::Parts &parts_;
  const Program &program_;
  replay::HeapFeed feed_;
  std::unique_ptr<Heap> heap_;
  Cursor::Source *source_ = nullptr;
  HeapVisitor visit_;

  uint32_t process_ = 0; // whose these two are
  Heap::Space *space_ = nullptr;
  const Statics *statics_ = nullptr;

  // What `find` found, if it was of these kinds.
  const Extent *lasting_ = nullptr;
  StackFinder::Found ownVariable_;

  std::array<Answer, 2048> answers_{};
  Object asked_;
  StackFinder stack_;
  std::array<Recent, 2048> recent_{};
};

Scene::Scene(const Names &names) : state_(std::make_unique<State>(names)) {}
Scene::Scene(Scene &&) noexcept = default;
Scene &Scene::operator=(Scene &&) noexcept = default;
Scene::~Scene() = default;

void Scene::follow(Cursor &cursor) { state_->follow(cursor); }
Target Scene::resolve(const Access &access) { return state_->resolve(access); }
const Object *Scene::objectAt(uint32_t process, uint64_t address) { return state_->objectAt(process, address); }

Place Scene::place(const Access &access) {
  return state_->place(access.process, access.address, access.value.size(), hintFor(access));
}

Place Scene::place(uint32_t process, uint64_t address, uint64_t size) {
  return state_->place(process, address, size, address / 16);
}

void Scene::onHeapEvent(HeapVisitor visit) { state_->onHeapEvent(std::move(visit)); }

} // namespace memreel::names
