// Names and types a heap block from the calls that its note gives.
#pragma once

#include "names/program.h"
#include "scan/heap_space.h"

namespace memreel::names {

/// Any thread may use it.
class Sites : public scan::AllocationSites {
public:
  explicit Sites(const Program &program) : program_(program) {}

  const Shape &shapeOf(const format::HeapNote &allocation);
  const Shape &shapeOf(uint32_t site);
  Numbers numbersOf(const format::HeapNote &allocation) override {
    const Shape &shape = shapeOf(allocation);
    return {shape.site, shape.counter};
  }
  /// The line of the program's own code that led to the note, or null.
  const SourceLocation *lineOf(const format::HeapNote &note) const;
  /// A value for HeapNote::user that names a block after this line.
  uint64_t userKeyOf(const SourceLocation &line);
  /// Those that have been asked for.
  std::vector<const Declaration *> declarations();

private:
  std::string_view holderOf(const format::HeapNote &note) const;

  const Program &program_;
  std::mutex mutex_;
  std::map<Key, Shape> shapes_;
  std::vector<const Shape *> shapesBySite_;
  std::map<std::array<std::string, 4>, Declaration> declarations_; // by name, path, holder and function
  std::vector<const SourceLocation *> chosenLines_;
  std::map<std::string, uint32_t> counters_;
};

} // namespace memreel::names
