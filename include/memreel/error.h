// What memreel's libraries throw.
#pragma once

#include <stdexcept>

namespace memreel {

/// Its message names the cause and the next step, in one line.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

} // namespace memreel
