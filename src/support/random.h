#pragma once

#include <cstdint>

namespace memreel::support {

/// From the kernel's generator. Throws Error if that is not allowed.
uint64_t randomNumber();

} // namespace memreel::support
