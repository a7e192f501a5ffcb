// What a Names holds. Each part is made when it is first needed.
#pragma once

#include "names/layouts.h"
#include "names/names.h"
#include "names/sites.h"
#include "names/sources.h"
#include "names/threads.h"
#include "names/when.h"
#include "scan/heap_timeline.h"

namespace memreel::names {

struct Names::Parts {
  struct Decoded {
    Decoded(const scan::Timeline &timeline, const SourceSearch &search)
        : program(timeline.trace().contents()), sites(program), sources(program, search), heap(timeline, sites),
          threads(timeline.trace().contents()) {}

    Program program;
    Sites sites;
    SourceFiles sources;
    scan::HeapTimeline heap;
    ThreadMemory threads;
  };

  Parts(const Trace &itsTrace, SourceSearch search)
      : trace(itsTrace), sourceSearch(std::move(search)), stacks(itsTrace), timeline(itsTrace) {}

  Decoded &decoded() {
    if (Decoded *known = published.load(std::memory_order_acquire))
      return *known;
    const std::lock_guard lock(mutex);
    if (!decodedOnce)
      published = &decodedOnce.emplace(timeline, sourceSearch);
    return *published;
  }
  const Program &program() { return decoded().program; }
  Sites &sites() { return decoded().sites; }
  scan::HeapTimeline &heap() { return decoded().heap; }
  const ThreadMemory &threads() { return decoded().threads; }

  const Trace &trace;
  SourceSearch sourceSearch;
  Layouts layouts;
  StackViews stacks;
  scan::Timeline timeline;
  std::mutex mutex;
  std::optional<Decoded> decodedOnce;
  std::atomic<Decoded *> published = nullptr;
};

} // namespace memreel::names
