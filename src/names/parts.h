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
    explicit Decoded(const Trace::Contents &contents) : program(contents), sites(program), sources(program) {}

    Program program;
    Sites sites;
    Sources sources;
  };

  explicit Parts(const Trace &itsTrace) : trace(itsTrace), stacks(itsTrace.contents()) {}

  Decoded &decoded() {
    const std::lock_guard lock(mutex);
    if (!decodedOnce)
      decodedOnce.emplace(trace.contents());
    return *decodedOnce;
  }
  const Program &program() { return decoded().program; }
  Sites &sites() { return decoded().sites; }

  const Trace &trace;
  Layouts layouts;
  Stacks stacks;
  std::mutex mutex;
  std::optional<Decoded> decodedOnce;
};

} // namespace memreel::names
