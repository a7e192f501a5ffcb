// Writes a format that has a file for each thread, as simulators with several cores want it.
#pragma once

#include "export/job.h"

namespace memreel::exporting {

/// The first stream of each thread that passes the filters.
std::vector<const Stream *> chosenThreads(const Job &job);
bool needsThreadFiles(const Job &job);
/// Fills a folder, and removes the files that an earlier export of the format left there for other threads.
void writeThreadFiles(Job &job);

} // namespace memreel::exporting
