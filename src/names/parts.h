// What a Names holds. Each part is made when it is first needed.
#pragma once

#include "names/layouts.h"
#include "names/moment.h"
#include "names/names.h"
#include "names/sites.h"
#include "names/sources.h"

namespace memreel::names {

struct Names::Parts {
  struct Decoded {
    Decoded(const Trace::Contents &contents, const SourceSearch &search)
        : program(contents), sites(program), sources(program, search) {}

    Program program;
    Sites sites;
    SourceFiles sources;
  };

  Parts(const Trace &itsTrace, SourceSearch search)
      : trace(itsTrace), sourceSearch(std::move(search)), stacks(itsTrace.contents()) {}

  Decoded &decoded() {
    const std::lock_guard lock(mutex);
    if (!decodedOnce)
      decodedOnce.emplace(trace.contents(), sourceSearch);
    return *decodedOnce;
  }
  const Program &program() { return decoded().program; }
  Sites &sites() { return decoded().sites; }

  const Trace &trace;
  SourceSearch sourceSearch;
  Layouts layouts;
  Stacks stacks;
  std::mutex mutex;
  std::optional<Decoded> decodedOnce;
};

} // namespace memreel::names
