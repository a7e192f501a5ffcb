#include "export/thread_files.h"

#include <filesystem>
#include <fmt/core.h>
#include <set>

namespace memreel::exporting {
namespace {

namespace fs = std::filesystem;

bool isThreadFile(std::string_view name, const Format &format) {
  if (name.size() <= format.threadPrefix.size() + format.threadSuffix.size() ||
      !name.starts_with(format.threadPrefix) || !name.ends_with(format.threadSuffix))
    return false;
  name.remove_prefix(format.threadPrefix.size());
  name.remove_suffix(format.threadSuffix.size());
  return name.find_first_not_of("0123456789") == name.npos;
}

void addTo(Totals &all, const Totals &more) {
  for (const auto count : {&Totals::accesses, &Totals::uncertain, &Totals::reads, &Totals::writes, &Totals::bytes})
    all.*count += more.*count;
  all.failedEpochs = std::max(all.failedEpochs, more.failedEpochs);
}

} // namespace

std::vector<const Stream *> chosenThreads(const Job &job) {
  const scan::Filter filter(job.request.filters);
  std::set<uint32_t> seen;
  std::vector<const Stream *> threads;
  for (const Stream &stream : job.trace.streams())
    if (filter.matchesThread(stream.pid, stream.thread) && seen.insert(stream.thread).second)
      threads.push_back(&stream);
  return threads;
}

bool needsThreadFiles(const Job &job) {
  const Format &format = *job.request.format;
  return !format.threadSuffix.empty() && (format.isFolder || chosenThreads(job).size() > 1);
}

void writeThreadFiles(Job &job) {
  const Format &format = *job.request.format;
  if (!job.request.output)
    throw Error(fmt::format(
        "--format {} has a file for each thread; name a folder with -o, or choose one with --thread", format.name));
  const fs::path folder = *job.request.output;
  std::set<fs::path> written;
  bool isNew = false;
  try {
    isNew = fs::create_directory(folder);
    for (const Stream *thread : chosenThreads(job)) {
      const fs::path path = folder / fmt::format("{}{}{}", format.threadPrefix, thread->thread, format.threadSuffix);
      Request request = job.request;
      request.filters.threads = {thread->thread};
      request.output = path;
      Job own{job.trace, request, job.listener};
      own.write();
      written.insert(path);
      addTo(job.totals, own.totals);
    }
    for (const fs::directory_entry &entry : fs::directory_iterator(folder))
      if (!written.contains(entry) && isThreadFile(entry.path().filename().native(), format))
        fs::remove(entry);
  } catch (const fs::filesystem_error &error) {
    throw Error(
        fmt::format("cannot write the folder {}: {}; choose another with -o", folder.string(), error.code().message()));
  } catch (...) {
    std::error_code ignored;
    for (const fs::path &path : written)
      fs::remove(path, ignored);
    if (isNew)
      fs::remove(folder, ignored);
    throw;
  }
}

} // namespace memreel::exporting
