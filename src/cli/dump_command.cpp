#include "cli/commands.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "output/access_lines.h"
#include "output/ordered_output.h"
#include "output/text.h"
#include "query/selection.h"

#include <atomic>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace memreel::cli {
namespace {

using output::LineFormat;
using output::OrderedOutput;

class Dump {
public:
  /// `names` is null if they are not wanted.
  Dump(LineFormat format, const names::Names *names, bool withStacks)
      : format_(format), names_(names), withStacks_(withStacks) {
    struct stat status{};
    // Through a pipe the lines may well reach the same terminal.
    if (fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode))
      progress_.emplace("accesses written");
    else if (S_ISFIFO(status.st_mode))
      fcntl(STDOUT_FILENO, F_SETPIPE_SZ, OrderedOutput::kBlockBytes * 2);
  }

  void write(const query::Selection &selection, unsigned jobs) {
    print(output::AccessLines::heading(format_, names_ != nullptr, withStacks_));
    auto produce = [&](OrderedOutput &out) {
      auto work = [&](size_t part, query::Selection::Reader &reader) {
        try {
          writePart(out, part, reader);
        } catch (...) {
          out.abandon(std::current_exception());
          throw;
        }
      };
      selection.forEachPart(work, jobs);
    };
    OrderedOutput::run(produce, print);
    if (leftOut_ != 0)
      warn("this format cannot mark what is uncertain, so it leaves out " +
           output::counted(leftOut_, "access", "accesses") + "; the other formats show them");
  }

  bool foundAny() const { return foundAny_; }
  bool failed() const { return failed_; }

private:
  /// One that has followed an earlier part need not go through the heap's events from the start.
  names::Scene takeScene() {
    const std::scoped_lock lock(mutex_);
    if (spareScenes_.empty())
      return names::Scene(*names_);
    names::Scene scene = std::move(spareScenes_.back());
    spareScenes_.pop_back();
    return scene;
  }

  void writePart(OrderedOutput &out, size_t part, query::Selection::Reader &reader) {
    std::optional<names::Scene> scene = names_ && !reader.isDone() ? std::optional(takeScene()) : std::nullopt;
    if (scene)
      scene->follow(reader.cursor());
    output::AccessLines lines(format_, scene ? &*scene : nullptr);
    output::Block block;
    uint64_t count = 0;
    auto handOver = [&] {
      if (count != 0)
        foundAny_ = true;
      if (progress_)
        progress_->advance(count);
      count = 0;
      out.add(part, block);
    };
    while (const Access *access = reader.next()) {
      if (format_ == LineFormat::Log && (access->site->library || access->uncertain)) {
        if (!access->site->library)
          ++leftOut_;
        continue;
      }
      if (withStacks_) {
        CallStack stack = reader.callStack();
        lines.append(block, *access, &stack);
      } else {
        lines.append(block, *access, nullptr);
      }
      ++count;
      if (block.size() >= OrderedOutput::kBlockBytes)
        handOver();
    }
    handOver();
    out.finish(part);
    if (scene) {
      const std::scoped_lock lock(mutex_);
      spareScenes_.push_back(std::move(*scene));
    }
    for (const std::string &failure : reader.failures()) {
      warn(failure);
      failed_ = true;
    }
  }

  LineFormat format_;
  const names::Names *names_;
  bool withStacks_;
  std::mutex mutex_;
  std::vector<names::Scene> spareScenes_;
  std::optional<Progress> progress_;
  std::atomic<uint64_t> leftOut_ = 0;
  std::atomic<bool> foundAny_ = false;
  std::atomic<bool> failed_ = false;
};

int runDump(Arguments &arguments) {
  const std::map<std::string, LineFormat> formats = {
      {"text", LineFormat::Text}, {"jsonl", LineFormat::Jsonl}, {"csv", LineFormat::Csv}, {"log", LineFormat::Log}};
  ReadingOptions options;
  query::FilterOptions filters;
  std::optional<LineFormat> chosen;
  bool withStacks = false;
  bool withoutNames = false;
  addReadingOptions(arguments, options);
  arguments.option("--format", "NAME", "text (the default), jsonl, csv, or log for the text of log mode",
                   "text, jsonl, csv or log", [&](const std::string &name) {
                     if (formats.contains(name))
                       chosen = formats.at(name);
                     return formats.contains(name);
                   });
  arguments.flag("--stack", withStacks, "Add each access's call stack");
  arguments.flag("--no-names", withoutNames, "Leave out variables' names and typed values, which is faster");
  addFilters(arguments, filters);
  arguments.example("memreel dump trace.reel --writes --function 'parse_*' --stack");
  arguments.parse();

  LineFormat format = chosen.value_or(options.json ? LineFormat::Jsonl : LineFormat::Text);
  if (options.json && format != LineFormat::Jsonl)
    throw arguments.usageError("--json means --format jsonl, so give only one of them");
  if (withStacks && format == LineFormat::Log)
    throw arguments.usageError("--format log has no room for --stack, so choose another format");

  Trace trace = openTrace(options);
  filters = resolveFilters(trace, options, filters);
  const names::Names names(trace);
  Dump dump(format, withoutNames || format == LineFormat::Log ? nullptr : &names, withStacks);
  dump.write(query::Selection(trace, filters), options.jobs);
  return dump.failed() || (!dump.foundAny() && !filters.selectsAll()) ? kNegativeAnswer : 0;
}

const Registration kCommand({"dump", Group::Reading, 2, "Print the accesses of a trace, in order", runDump});

} // namespace
} // namespace memreel::cli
