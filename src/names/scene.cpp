#include "names/scene.h"

#include "replay/cursor_source.h"

namespace memreel::names {

class Scene::State : public replay::HeapObserver {
public:
  explicit State(const Names &names) : names(names), feed(names.trace().contents(), *this) {}

  void observe(const HeapEvent &event, const format::HeapNote &, const CallPath *) override {
    if (visit)
      visit(event, nullptr);
  }
  void restart() override {}

  const Names &names;
  replay::HeapFeed feed;
  HeapVisitor visit;
};

Scene::Scene(const Names &names) : state_(std::make_unique<State>(names)) {}
Scene::Scene(Scene &&) noexcept = default;
Scene &Scene::operator=(Scene &&) noexcept = default;
Scene::~Scene() = default;

void Scene::follow(Cursor &cursor) { cursor.source().extras().heap = &state_->feed; }
Target Scene::resolve(const Access &) { return {}; }
Place Scene::place(const Access &access) { return place(access.process, access.address, access.value.size()); }

Place Scene::place(uint32_t process, uint64_t address, uint64_t size) {
  return state_->names.describe(process, address, size, std::nullopt);
}

void Scene::onHeapEvent(HeapVisitor visit) { state_->visit = std::move(visit); }

} // namespace memreel::names
