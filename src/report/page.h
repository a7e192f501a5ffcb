// The report's HTML. Its scripts build all that it shows from the data.
#pragma once

#include <string>

namespace memreel::report {

/// The whole file, for the JSON of a report.
std::string pageAround(std::string_view json);

} // namespace memreel::report
