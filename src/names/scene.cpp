#include "names/scene.h"

#include "names/parts.h"
#include "names/paths.h"
#include "names/stack_finder.h"
#include "scan/cursor.h"
#include "scan/stacks.h"

namespace memreel::names {

using scan::Instant;
using scan::Walker;

class Scene::State : public scan::Interleaved {
public:
  explicit State(const Names &names)
      : parts_(names.parts()), program_(parts_.program()), stack_(program_), otherStacks_(parts_.trace) {}

  void follow(scan::Reader *reader, Walker *walker) {
    reader_ = reader;
    walker_ = walker;
    stream_ = 0;
    // Where few accesses come, it is cheaper to read the heap's notes only when a name is asked for.
    isLazy_ = !reader || (reader->sifts() && !visit_);
    if (!isLazy_)
      reader->interleave(this);
    isHeapInPlace_ = false;
  }

  void onHeapChange(HeapVisitor visit, bool fromStart) {
    visit_ = [this, visit = std::move(visit)](const scan::HeapChange &change, const scan::Block *block) {
      Object object;
      if (block)
        setBlock(object, *block, change.event.process);
      // The path of an allocation is known if the walker has replayed its way there.
      if (change.allocates() && walker_ && walker_->epoch() && change.instant.stream == walker_->stream().id &&
          change.instant.tick > walker_->epoch()->epoch.firstTick)
        object.allocatedBy = &walker_->calls().extend(walker_->calls().path(), change.event.caller);
      visit(change, block ? &object : nullptr);
    };
    visitsFromStart_ = fromStart;
  }

  uint64_t catchUp(Instant now, Walker *walker) override {
    walker_ = walker;
    if (!isHeapInPlace_) [[unlikely]]
      placeHeap(now);
    if (heap().isBehind(now))
      advanceHeap(now);
    if (walker && walker->stream().id != stream_)
      enterStream();
    const Instant next = heap().next();
    return next.stream == now.stream ? next.tick : replay::kNever;
  }

  /// Has the heap and the running stream stand where the reader does.
  void prepare() {
    Walker *walker = reader_ ? reader_->running() : walker_;
    if (!isLazy_ && isHeapInPlace_ && walker == walker_)
      return;
    catchUp(walker ? walker->instant() : reader_ ? reader_->instant() : scan::kStart, walker);
  }

  void prepare(const replay::Record &record) {
    if (isLazy_) [[unlikely]] {
      (reader_ ? reader_->running() : walker_)->describe(record);
      prepare();
    }
  }

  [[gnu::always_inline]] Target resolve(const replay::ReplaySite &site, uint64_t address) {
    Answer &answer = answerOf(site);
    if (!stillHolds(answer, address) && !renewSmallBlock(answer, address) && !renew(answer, site, address))
      return {};
    if (!answer.layout)
      return {&answer.object};
    const uint64_t offset = address - answer.object.address;
    if (offset != answer.memberOffset)
      findMember(answer, address);
    return {&answer.object, answer.member, answer.member ? address - answer.offsetInRecord : 0};
  }

  [[gnu::always_inline]] BlockAnswer resolveBlock(const replay::ReplaySite &site, uint64_t address) {
    Answer &answer = answerOf(site);
    const bool holds = address - answer.object.address < answer.object.size && *answer.version == answer.seenVersion;
    if (!holds && !renewSmallBlock(answer, address) && !renewOutsideStacks(answer, address))
      return {};
    const Object &object = answer.object;
    return {object.slot != 0 ? &object : nullptr, object.address, answer.version == &kNoVersion ? 0 : object.size};
  }

  const Object *objectAt(uint32_t process, uint64_t address) {
    return find(asked_, process, address, address / 16) ? &asked_.object : nullptr;
  }

  Place place(const Object *object, uint32_t process, uint64_t address, uint64_t size) const {
    return object ? placeIn(*object, address, size, program_.types())
                  : Place{process, address, size, {}, nullptr, 0, 0, std::nullopt};
  }

  bool isFreed(const Access &access) {
    if (!walker_ || !heap().spaceOf(access.process).isFreed(access.address))
      return false;
    // The system may have put a thread's stack where a large block was.
    const std::span<const replay::Frame> frames = walker_->calls().frames();
    if (!frames.empty() && access.address + program_.frameReach() >= frames.back().address &&
        access.address <= frames.front().address + program_.frameReach())
      return false;
    // `realloc` reads the old block as it releases it.
    const format::HeapNote *resize = heap().lastResize(access.position.stream);
    return !(access.site->library && resize && access.site->location == parts_.heap().callerOf(*resize));
  }

private:
  /// The object that a site touched last. It holds while `*version` equals `seenVersion` or, for a stack variable,
  /// while its frame is there.
  struct Answer {
    const uint64_t *version = &kNoVersion;
    uint64_t seenVersion = 0;
    const Layout *layout = nullptr; // null if it has no members
    uint64_t memberOffset = 0;      // in the object, of the byte that the next two describe
    const Member *member = nullptr;
    uint64_t offsetInRecord = 0;
    uint32_t blockSite = kNoSite; // of a heap block
    bool isArray = false;
    Object object;

    // Of a variable on the running stream's stack. The stream is zero for anything else.
    uint32_t stream = 0;
    uint32_t function = 0;
    size_t depth = 0;
    uint64_t frameAddress = 0;
    bool isShared = false;                 // its bytes are another variable's at other points of the function
    const SourceLocation *where = nullptr; // the call that its frame waited in, if any
    const Shape *shape = nullptr;
  };
  static constexpr uint64_t kNoVersion = 1;
  static constexpr uint32_t kNoSite = UINT32_MAX;

  scan::HeapCursor &heap() { return *heap_; }

  Answer &answerOf(const replay::ReplaySite &site) {
    if (site.id >= answers_.size()) [[unlikely]]
      answers_.resize(std::max<size_t>(site.id + 1, 2 * answers_.size()));
    Answer *&answer = answers_[site.id];
    if (!answer) [[unlikely]]
      answer = &answerStore_.emplace_back();
    return *answer;
  }

  /// Keeps the cursor if the new reader starts where the last one ended. Otherwise a snapshot is nearer.
  void placeHeap(Instant now) {
    isHeapInPlace_ = true;
    const Instant start = visit_ && visitsFromStart_ ? scan::kStart : reader_ ? reader_->range().from : now;
    const bool isBefore = heap_ && (heap().last().stream == 0 || scan::hasHappened(heap().last(), start));
    if (isBefore && (!reader_ || !heap().isBehind(start)))
      return;
    heap_.reset();
    heap_ = std::make_unique<scan::HeapCursor>(parts_.heap().at(start));
    process_ = 0;
    stream_ = 0;
  }

  void advanceHeap(Instant now) {
    heap().advanceTo(now, visit_ ? &visit_ : nullptr);
    ++blockVersion_;
    if (process_ != 0 && seenLayout_ != space_->layoutVersion()) {
      seenLayout_ = space_->layoutVersion();
      ++layoutVersion_;
    }
    if (reader_ && parts_.heap().hasFailed()) [[unlikely]]
      for (const std::string &sentence : parts_.heap().failures())
        reader_->addFailure(sentence);
  }

  void enterStream() {
    const Stream &stream = walker_->stream();
    stream_ = stream.id;
    ++streamVersion_;
    if (std::exchange(process_, stream.process) == stream.process)
      return;
    space_ = &heap().spaceOf(process_);
    statics_ = &program_.staticsOf(process_);
    seenLayout_ = space_->layoutVersion();
    ++blockVersion_;
    ++layoutVersion_;
  }

  /// A fiber's variables lie inside another object.
  bool holdsRunningStack(const Object &object) const {
    const std::span<const replay::Frame> frames = walker_->calls().frames();
    return !frames.empty() && frames.back().address - object.address < object.size;
  }

  [[gnu::always_inline]] bool stillHolds(Answer &answer, uint64_t address) const {
    Object &object = answer.object;
    if (address - object.address >= object.size)
      return false;
    if (*answer.version == answer.seenVersion)
      return !holdsRunningStack(object);
    const std::span<const replay::Frame> frames = walker_->calls().frames();
    if (answer.stream != stream_ || answer.depth >= frames.size())
      return false;
    const replay::Frame &frame = frames[answer.depth];
    if (frame.address != answer.frameAddress || frame.function != answer.function ||
        frame.isListed == object.born.has_value() ||
        (answer.isShared && answer.where != walker_->calls().waitingAt(frame)))
      return false;
    if (object.born)
      object.born->tick = frame.enteredTick;
    return true;
  }

  /// Most sites that leave their block go on to another from the same allocation site.
  [[gnu::always_inline]] bool renewSmallBlock(Answer &answer, uint64_t address) {
    scan::Block block;
    if (answer.blockSite == kNoSite || !space_->findSmall(address, block))
      return false;
    if (block.site != answer.blockSite || block.size != answer.object.size || answer.object.process != process_) {
      setBlock(answer, block, process_);
    } else {
      answer.object.address = block.address;
      answer.object.serial = block.serial;
      answer.object.slot = block.slot;
      answer.object.born = block.born.position();
    }
    answer.version = &blockVersion_;
    answer.seenVersion = blockVersion_;
    return !holdsRunningStack(answer.object);
  }

  [[gnu::noinline]] bool renew(Answer &answer, const replay::ReplaySite &site, uint64_t address) {
    walker_->standAt(site);
    return find(answer, process_, address, site.id);
  }

  [[gnu::noinline]] bool renewOutsideStacks(Answer &answer, uint64_t address) {
    answer.version = &kNoVersion;
    answer.seenVersion = 0;
    answer.stream = 0;
    return findBlock(answer, process_, address) || findEmptyPage(answer, address);
  }

  /// Gives the answer an object with no slot, which stands for memory that has no block.
  bool findEmptyPage(Answer &answer, uint64_t address) {
    constexpr uint64_t kPageBytes = 4096;
    constexpr uint32_t kSlotOfPages = UINT32_MAX;
    const uint64_t page = address - address % kPageBytes;
    if (!isLasting(page, kSlotOfPages, [&] { return space_->isEmpty(page, kPageBytes); }))
      return false;
    answer.object.address = page;
    answer.object.size = kPageBytes;
    answer.object.slot = 0;
    answer.blockSite = kNoSite;
    holdWhile(answer, layoutVersion_);
    return true;
  }

  static void findMember(Answer &answer, uint64_t address) {
    answer.memberOffset = address - answer.object.address;
    Target target;
    answer.layout->findMember(address, answer.memberOffset + answer.object.offset, answer.isArray, target);
    answer.member = target.member;
    answer.offsetInRecord = address - target.recordAddress;
  }

  const Shape &setBlock(Object &object, const scan::Block &block, uint32_t process) {
    if (block.site >= blockShapes_.size())
      blockShapes_.resize(block.site + 1);
    const Shape *&shape = blockShapes_[block.site];
    if (!shape)
      shape = &parts_.sites().shapeOf(block.site);
    object = objectOf(block, *shape, process);
    return *shape;
  }

  void setBlock(Answer &answer, const scan::Block &block, uint32_t process) {
    setShape(answer, setBlock(answer.object, block, process));
    answer.blockSite = block.site;
  }

  /// For the object that the answer has just been given.
  void setShape(Answer &answer, const Shape &shape) const {
    const Layout *layout = shape.layout.load(std::memory_order_acquire);
    if (!layout) [[unlikely]]
      shape.layout.store(layout = &parts_.layouts.of(shape.type), std::memory_order_release);
    const bool isArray = !layout->spans.empty() && (answer.object.count > 1 || shape.type->kind == TypeKind::Array);
    if (std::exchange(answer.shape, &shape) != &shape || isArray != answer.isArray)
      answer.memberOffset = UINT64_MAX;
    answer.layout = layout->spans.empty() ? nullptr : layout;
    answer.isArray = isArray;
    answer.blockSite = kNoSite;
  }

  void holdWhile(Answer &answer, const uint64_t &version) const {
    answer.version = &version;
    answer.seenVersion = version;
  }

  bool find(Answer &answer, uint32_t process, uint64_t address, size_t hint) {
    answer.version = &kNoVersion;
    answer.seenVersion = 0;
    answer.stream = 0;
    const bool isOwn = walker_ && process == process_;
    return (isOwn && findOnStack(answer, *walker_, address, hint)) || findBlock(answer, process, address) ||
           findGlobal(answer, process, address) || findThreadLocal(answer, process, address) ||
           findOnOtherStacks(answer, process, address, hint);
  }

  bool findOnStack(Answer &answer, const Walker &walker, uint64_t address, size_t hint) {
    const StackFinder::Found found = stack_.find(walker, address, hint);
    if (!found.slot)
      return false;
    const Stream &stream = walker.stream();
    answer.object = found.layout->objectOf(*found.slot, *found.frame, stream);
    setShape(answer, *found.slot->shape);
    if (&walker != walker_)
      return true;
    answer.stream = stream.id;
    answer.function = found.frame->function;
    answer.depth = found.frame - walker.calls().frames().data();
    answer.frameAddress = found.frame->address;
    answer.isShared = found.slot->isShared;
    answer.where = walker.calls().waitingAt(*found.frame);
    return true;
  }

  bool findBlock(Answer &answer, uint32_t process, uint64_t address) {
    const scan::HeapSpace &space = process == process_ ? *space_ : heap().spaceOf(process);
    scan::Block block;
    if (!space.find(address, block))
      return false;
    setBlock(answer, block, process);
    if (process != process_)
      return true;
    if (scan::Block small; space.findSmall(address, small))
      holdWhile(answer, blockVersion_);
    else if (isLasting(block.address, block.slot, [&] { return space.isLasting(block); }))
      holdWhile(answer, layoutVersion_);
    return true;
  }

  bool findGlobal(Answer &answer, uint32_t process, uint64_t address) {
    const Statics &statics = process == process_ ? *statics_ : program_.staticsOf(process);
    const StaticVariable *global = Statics::find(statics.globals, address);
    if (!global)
      return false;
    answer.object = objectOf(*global, process);
    setShape(answer, *global->shape);
    if (process == process_ &&
        isLasting(global->address, 0, [&] { return space_->isEmpty(global->address, global->size); }))
      holdWhile(answer, layoutVersion_);
    return true;
  }

  /// Remembers whether an object has no block inside it, which may take a while to tell.
  template <class Decide>
  bool isLasting(uint64_t address, uint32_t slot, const Decide &decide) {
    KnownObject &known = knownObjects_[support::NumberHash()(address) % knownObjects_.size()];
    if (known.address != address || known.slot != slot || known.layoutVersion != layoutVersion_)
      known = {address, layoutVersion_, slot, decide()};
    return known.isLasting;
  }

  bool findThreadLocal(Answer &answer, uint32_t process, uint64_t address) {
    const Statics &statics = process == process_ ? *statics_ : program_.staticsOf(process);
    if (statics.threadLocals.empty() || !walker_)
      return false;
    for (const ThreadMemory::Owner *owner : parts_.threads().nearestThreads(process, address, walker_->instant())) {
      const StaticVariable *variable =
          owner ? Statics::find(statics.threadLocals, address - owner->threadPointer) : nullptr;
      if (!variable)
        continue;
      answer.object = objectOf(*variable, process, owner->threadPointer, owner->stream->thread);
      setShape(answer, *variable->shape);
      if (process == process_ && owner->stream->thread == walker_->stream().thread)
        holdWhile(answer, streamVersion_);
      return true;
    }
    return false;
  }

  /// A stream that the reader leaves out is replayed here, as far as it is needed.
  bool findOnOtherStacks(Answer &answer, uint32_t process, uint64_t address, size_t hint) {
    if (!walker_)
      return false;
    for (const uint32_t stream : parts_.threads().stackOwners(process, address, walker_->instant())) {
      if (stream == stream_)
        continue;
      const std::optional<const Walker *> followed = reader_ ? reader_->waiting(stream) : std::nullopt;
      const Walker *other = followed ? *followed : otherStacks_.waitingAt(stream, walker_->instant());
      if (other && findOnStack(answer, *other, address, hint))
        return true;
    }
    return false;
  }

  struct KnownObject {
    uint64_t address = 0;
    uint64_t layoutVersion = 0;
    uint32_t slot = 0;
    bool isLasting = false;
  };

  // The running stream, and what belongs to its process.
  Walker *walker_ = nullptr;
  uint32_t stream_ = 0;
  uint32_t process_ = 0;
  const scan::HeapSpace *space_ = nullptr;
  const Statics *statics_ = nullptr;

  // Each of these rises when answers of one kind may have become wrong.
  uint64_t blockVersion_ = 1;  // small blocks
  uint64_t layoutVersion_ = 1; // large blocks, mappings and globals
  uint64_t streamVersion_ = 1; // thread-locals
  uint64_t seenLayout_ = 0;    // the last HeapSpace::layoutVersion

  std::vector<Answer *> answers_; // by the id of a site
  std::deque<Answer> answerStore_;
  Answer asked_;
  std::vector<const Shape *> blockShapes_; // by Block::site
  std::array<KnownObject, 256> knownObjects_{};

  Names::Parts &parts_;
  const Program &program_;
  scan::Reader *reader_ = nullptr;
  bool isLazy_ = true;
  std::unique_ptr<scan::HeapCursor> heap_;
  bool isHeapInPlace_ = false;
  scan::HeapCursor::Visitor visit_;
  bool visitsFromStart_ = false;
  StackFinder stack_;
  scan::StackFollower otherStacks_;
};

namespace {

const replay::ReplaySite &siteOf(const Access &access) { return static_cast<const replay::ReplaySite &>(*access.site); }

} // namespace

Scene::Scene(const Names &names) : state_(std::make_unique<State>(names)) {}
Scene::Scene(Scene &&) noexcept = default;
Scene &Scene::operator=(Scene &&) noexcept = default;
Scene::~Scene() = default;

void Scene::follow(scan::Reader &reader) { state_->follow(&reader, nullptr); }
void Scene::follow(Walker &walker) { state_->follow(nullptr, &walker); }

void Scene::follow(Cursor &cursor) {
  cursor.source().onBegin = [state = state_.get()](scan::Reader &reader) { state->follow(&reader, nullptr); };
}

Target Scene::resolve(const Access &access) {
  state_->prepare();
  return state_->resolve(siteOf(access), access.address);
}

Target Scene::resolve(const replay::Record &record) {
  state_->prepare(record);
  return state_->resolve(*record.site, record.address);
}

Scene::BlockAnswer Scene::resolveBlock(const replay::Record &record) {
  state_->prepare(record);
  return state_->resolveBlock(*record.site, record.address);
}

const Object *Scene::objectAt(uint32_t process, uint64_t address) {
  state_->prepare();
  return state_->objectAt(process, address);
}

Place Scene::place(const Access &access) {
  return state_->place(resolve(access).object, access.process, access.address, access.value.size());
}

Place Scene::place(uint32_t process, uint64_t address, uint64_t size) {
  return state_->place(objectAt(process, address), process, address, size);
}

bool Scene::isFreed(const Access &access) {
  state_->prepare();
  return state_->isFreed(access);
}

void Scene::onHeapEvent(const std::function<void(const HeapEvent &, const Object *)> &visit) {
  onHeapChange(
      [visit](const scan::HeapChange &change, const Object *object) {
        if (!change.isImplied)
          visit(change.event, object);
      },
      true);
}

void Scene::onHeapChange(HeapVisitor visit, bool fromStart) { state_->onHeapChange(std::move(visit), fromStart); }

} // namespace memreel::names
