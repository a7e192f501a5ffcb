#include "support/random.h"

#include "memreel/trace.h"

#include <cerrno>
#include <cstring>
#include <fmt/core.h>
#include <sys/random.h>

namespace memreel::support {

uint64_t randomNumber() {
  uint64_t number = 0;
  if (getentropy(&number, sizeof number) != 0)
    throw Error(fmt::format("the kernel gives no random numbers: {}; allow getrandom", std::strerror(errno)));
  return number;
}

} // namespace memreel::support
