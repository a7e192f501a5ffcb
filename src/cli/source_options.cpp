#include "cli/source_options.h"

#include "cli/console.h"
#include "output/text.h"

#include <filesystem>

namespace memreel::cli {

void addSourceOptions(Arguments &arguments, names::SourceSearch &search) {
  arguments.option("--source-map", "OLD=NEW", "Look in the folder NEW for sources that were compiled in OLD",
                   "two folders, as in /build/src=/home/me/src", [&search](const std::string &text) {
                     const size_t equals = text.find('=');
                     if (equals == std::string::npos || equals == 0)
                       return false;
                     search.replacements.push_back({text.substr(0, equals), text.substr(equals + 1)});
                     return true;
                   });
}

names::SourceSearch sourcesNear(const std::string &tracePath, names::SourceSearch search) {
  search.folders.push_back(std::filesystem::path(tracePath).parent_path());
  search.onMissing = [](const std::string &reason) { warn(output::printable(reason)); };
  return search;
}

} // namespace memreel::cli
