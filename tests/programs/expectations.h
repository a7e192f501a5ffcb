// What a test program says that its trace must hold. expect.h describes each line.
#pragma once

#include <memreel/trace.h>

#include <istream>
#include <memory>
#include <string>

namespace memreel::test {

class Expectation {
public:
  virtual ~Expectation() = default;

  /// It is shown the accesses that touch these bytes.
  uint64_t address = 0;
  uint64_t size = 0;
  bool seesLibraryWrites = false;    // all of them, wherever they go
  std::optional<uint64_t> onlyValue; // only those at `address` whose value starts with this word

  virtual void see(const Access & /*access*/, const Cursor & /*cursor*/) {}
  /// Empty if the expectation is met.
  virtual std::string mismatch(const Trace &trace) const = 0;
};

/// The first eight bytes.
uint64_t wordOf(std::span<const uint8_t> bytes);

/// Throws if the line is none.
std::unique_ptr<Expectation> parseExpectation(const std::string &line);

} // namespace memreel::test
