// The public Scanner of memreel/batches.h. It is here, and not in src/scan, because its batches have names.
#include "memreel/batches.h"
#include "names/scene.h"
#include "scan/scan.h"

namespace memreel {
namespace {

/// Few enough for the columns to stay in the processor's cache.
constexpr size_t kBatchAccesses = 512;

scan::ScanOptions scanOptionsOf(const ScannerOptions &options) {
  scan::ScanOptions result{.jobs = options.jobs};
  scan::FilterOptions &filters = result.filters;
  filters.threads = options.threads;
  filters.pids = options.pids;
  filters.functions = options.functions;
  filters.files = options.files;
  for (const auto &[first, last] : options.addresses) {
    if (last < first)
      throw Error("a range of ScannerOptions::addresses ends before it starts; give its first and its last byte");
    filters.addresses.push_back({first, last});
  }
  filters.reads = options.reads;
  filters.writes = options.writes;
  filters.from = options.from;
  filters.to = options.to;
  return result;
}

/// Turns what readers give into batches. Belongs to one thread at a time.
class BatchMaker {
public:
  BatchMaker(const scan::Scan &scan, const names::Names *names)
      : filter_(scan.options().filters), matchesEvery_(filter_.matchesEveryAccess()) {
    if (names)
      scene_.emplace(*names);
  }

  void read(scan::Reader &reader, const Scanner::Visitor &visit) {
    if (scene_)
      scene_->follow(reader);
    while (scan::Walker *walker = reader.nextRun()) {
      size_t count = 0;
      walker->takeTicks(kBatchAccesses, [&](const scan::Record &record) {
        if (!matchesEvery_) {
          const Access &access = *walker->describe(record);
          if (!filter_.matches(access, walker->instant()))
            return;
        }
        ticks_[count] = walker->tickOf(record);
        addresses_[count] = record.address;
        values_[count] = record.bytes();
        sites_[count] = record.site;
        if (scene_)
          addNames(count, scene_->resolve(record));
        ++count;
      });
      if (count == 0)
        continue;
      const size_t named = scene_ ? count : 0;
      visit({&walker->stream(), walker->isUncertain(), std::span(ticks_).first(count),
             std::span(addresses_).first(count), std::span(values_).first(count), std::span(sites_).first(count),
             std::span(objects_).first(named), std::span(objectAddresses_).first(named),
             std::span(fields_).first(named)});
    }
  }

private:
  template <class Value>
  using Column = std::array<Value, kBatchAccesses>;

  void addNames(size_t row, const names::Target &target) {
    objects_[row] = target.object ? &target.object->declaration->name : nullptr;
    objectAddresses_[row] = target.object ? target.object->address : 0;
    fields_[row] = target.member ? &target.member->name : nullptr;
  }

  scan::Filter filter_;
  bool matchesEvery_;
  std::optional<names::Scene> scene_;
  Column<uint64_t> ticks_{};
  Column<uint64_t> addresses_{};
  Column<std::span<const uint8_t>> values_{};
  Column<const Site *> sites_{};
  Column<const std::string *> objects_{};
  Column<uint64_t> objectAddresses_{};
  Column<const std::string *> fields_{};
};

} // namespace

struct Scanner::State {
  State(Trace itsTrace, ScannerOptions itsOptions)
      : trace(std::move(itsTrace)), options(std::move(itsOptions)), names(trace), scan(trace, scanOptionsOf(options)) {}

  std::unique_ptr<BatchMaker> newMaker() const {
    return std::make_unique<BatchMaker>(scan, options.names ? &names : nullptr);
  }

  void reportFailures() const {
    for (const std::string &sentence : scan.failures()) {
      if (!options.onFailure)
        throw Error(sentence);
      options.onFailure(sentence);
    }
  }

  Trace trace;
  ScannerOptions options;
  names::Names names;
  scan::Scan scan;
};

Scanner::Scanner(const Trace &trace, ScannerOptions options)
    : state_(std::make_shared<State>(trace, std::move(options))) {}

void Scanner::forEachBatch(const Visitor &visit) const {
  scan::Reader reader = state_->scan.read();
  state_->newMaker()->read(reader, visit);
  state_->reportFailures();
}

void Scanner::forEachPart(const std::function<Part()> &begin) const {
  std::vector<std::unique_ptr<BatchMaker>> makers(support::threadsFor(state_->options.jobs));
  state_->scan.forEachPart(scan::Split::ByTime, [&](size_t, unsigned worker, scan::Reader &reader) {
    if (!makers[worker])
      makers[worker] = state_->newMaker();
    Part part = begin();
    makers[worker]->read(reader, part.add);
    return std::move(part.merge);
  });
  state_->reportFailures();
}

} // namespace memreel
