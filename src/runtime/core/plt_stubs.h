// Reads the stubs through which calls reach other objects.
#pragma once

#include <cstdint>

namespace memreel::runtime {

/// Where the PLT stub at `address` now jumps to. Zero if there is no stub there, of a form that this knows.
uint64_t targetOfPltStub(uint64_t address);

} // namespace memreel::runtime
