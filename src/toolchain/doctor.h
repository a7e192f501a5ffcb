// `memreel doctor`: checks each compiler, and words the results.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace memreel::toolchain {

/// Checks the compilers in `asked`, or else all that it finds. Text is printed as each check ends. Returns whether
/// nothing stands in the user's way.
bool examine(const std::vector<std::string> &asked, bool json, const std::function<void(std::string_view)> &print);

} // namespace memreel::toolchain
