// The names that its users still have for what has moved to support/scheduler.h.
#pragma once

#include "support/scheduler.h"

namespace memreel::replay {

using support::threadsFor;
using support::usableCores;

} // namespace memreel::replay
