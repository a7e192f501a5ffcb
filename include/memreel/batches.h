// Reads a memreel trace in batches, on all cores, with the names of objects and fields.
//
//   using Counts = std::map<std::string_view, uint64_t>;
//   const memreel::Scanner scanner(trace, {.writes = true, .names = true});
//   const Counts byField = scanner.reduce<Counts>(
//       [](Counts &counts, const memreel::AccessBatch &batch) {
//         for (const std::string *field : batch.fields)
//           if (field)
//             ++counts[*field];
//       },
//       [](Counts &total, Counts &part) {
//         for (const auto &[field, count] : part)
//           total[field] += count;
//       });
//
// The result is the same for any number of threads. For one access at a time, with its call stack, see Cursor in
// trace.h.
#pragma once

#include "memreel/trace.h"

namespace memreel {

/// Accesses of one stream, in order, as columns of equal length. It is never empty, and is valid during one call.
struct AccessBatch {
  const Stream *stream = nullptr;
  bool uncertain = false; // as Access::uncertain, for all of them

  std::span<const uint64_t> ticks;
  std::span<const uint64_t> addresses;
  std::span<const std::span<const uint8_t>> values; // as they stand in memory; the length of each is its access's size
  std::span<const Site *const> sites;

  // These three are empty without ScannerOptions::names. They describe the first byte of each access, and have null or
  // zero where nothing is known. The strings live as long as the Scanner.
  /// A variable, or the place that allocated a block: "config", "main::buffer", "heap@list.c:12".
  std::span<const std::string *const> objects;
  /// Where that variable or block starts, which tells its live instances apart.
  std::span<const uint64_t> objectAddresses;
  /// "Node.next", "Body.position.x", "Connection.buffer[]".
  std::span<const std::string *const> fields;

  size_t size() const { return ticks.size(); }
  Position position(size_t i) const { return {stream->id, ticks[i]}; }
};

/// The filters are those of `memreel dump`. An access must pass each kind that is given, and any one entry of a list.
struct ScannerOptions {
  std::vector<uint32_t> threads{};
  std::vector<uint32_t> pids{};
  std::vector<std::string> functions{};                   // names or globs
  std::vector<std::string> files{};                       // the ends of paths, or globs, each with an optional ":LINE"
  std::vector<std::pair<uint64_t, uint64_t>> addresses{}; // each the first and the last byte of a range
  bool reads = false;                                     // neither of these two means both
  bool writes = false;
  std::optional<std::string> from{}; // a position or the name of a mark
  std::optional<std::string> to{};

  bool names = false; // fills in the objects and fields, which takes time
  unsigned jobs = 0;  // zero: one thread for each core
  /// Told of each epoch that fails, after all that could be read. Without it, the first such sentence is thrown as an
  /// Error instead, so a scan that returns has seen everything that the trace holds.
  std::function<void(const std::string &)> onFailure{};
};

/// Any number of threads may use one. It keeps what it needs of its Trace alive.
class Scanner {
public:
  /// Throws Error if `from` or `to` names nothing in the trace.
  explicit Scanner(const Trace &trace, ScannerOptions options = {});

  using Visitor = std::function<void(const AccessBatch &)>;
  /// Gives every batch to the calling thread, in an order that respects happens-before.
  void forEachBatch(const Visitor &visit) const;

  /// Cuts that order into parts, and reads them on all cores. Each part starts with a new Result, to which
  /// `add(result, batch)` adds its batches. `merge(total, result)` then gets the parts' results one at a time and in
  /// order. Passes on what either throws.
  template <class Result, class Add, class Merge>
  Result reduce(const Add &add, const Merge &merge) const {
    Result total{};
    forEachPart([&] {
      const auto result = std::make_shared<Result>();
      return Part{[&add, result](const AccessBatch &batch) { add(*result, batch); },
                  [&total, &merge, result] { merge(total, *result); }};
    });
    return total;
  }

private:
  struct Part {
    Visitor add;
    std::function<void()> merge;
  };
  void forEachPart(const std::function<Part()> &begin) const;

  struct State;
  std::shared_ptr<const State> state_;
};

} // namespace memreel
