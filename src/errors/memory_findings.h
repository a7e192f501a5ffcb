// Puts what the memory checker reports into words, with the names of the objects and the moments that explain them.
#pragma once

#include "checker/reporter.h"
#include "errors/error.h"

namespace memreel::errors {

class MemoryFindings final : public checker::Reporter {
  using BadAccess = checker::BadAccess;
  using CheckedProcess = checker::CheckedProcess;
  using Culprit = checker::Culprit;
  using Tag = checker::Tag;
  using TrackedObject = checker::TrackedObject;

public:
  MemoryFindings(const names::Names &names, Collector &collector) : names_(names), collector_(collector) {}

  void overflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access,
                const TrackedObject &object) override;
  void fieldOverflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag, uint64_t field,
                     uint64_t bytes) override;
  void useAfterFree(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag) override;
  void useAfterReturn(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag) override;
  void uninitialized(CheckedProcess &process, const Culprit &culprit, std::string_view use, Tag tag) override;
  void doubleFree(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag) override;
  void invalidFree(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag) override;
  void mismatchedFree(const Culprit &culprit, const TrackedObject &object, format::HeapFamily releasedBy) override;
  void leak(uint32_t process, const checker::Leak &leak, std::string_view doubt) override;
  void addGap(std::string sentence) override { collector_.addGap(std::move(sentence)); }
  void noteFailure(const replay::EpochFailure &failure) override;

private:
  template <class Describe>
  void report(Kind kind, const Culprit &culprit, const void *other, const Describe &describe);
  std::string nameOf(CheckedProcess &process, const TrackedObject &object) const;
  std::string nameOf(const checker::StackVariable *variable) const;
  Related birthOf(CheckedProcess &process, const TrackedObject &object) const;
  void addWhatWasHit(CheckedProcess &process, const Culprit &culprit, uint64_t address, Finding &finding) const;
  /// Adds the allocation and release of the block that a pointer was made from, and returns a phrase for it.
  std::string addLifeOfBlock(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag,
                             Finding &finding) const;

  const names::Names &names_;
  Collector &collector_;
};

} // namespace memreel::errors
