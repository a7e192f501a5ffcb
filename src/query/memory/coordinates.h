// The scan layer's types for where and when, under which the questions use them.
#pragma once

#include "scan/instant.h"

namespace memreel::query {

using scan::Instant;
using scan::kEnd;
using scan::kNoStamp;
using scan::kStart;
using scan::Span;

} // namespace memreel::query
