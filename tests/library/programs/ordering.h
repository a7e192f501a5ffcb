// For programs that say how their threads' writes are ordered, which order-tool checks against the trace.
#pragma once

#include <stdio.h>

/// Each write to the variable and the write before it, if another thread made that, are ordered so: "ordered",
/// "perhaps" or "unordered". There must be such a pair.
#define EXPECT_WRITES(order, variable) printf("%s %lu %s\n", #variable, (unsigned long)&(variable), #order)
