// check-trace TRACE < EXPECTATIONS
//
// Prints each way in which the trace differs from what its program said, or from what holds for every trace.
#include "expectations.h"

#include <iostream>
#include <map>
#include <set>

namespace memreel::test {
namespace {

class Checker {
public:
  explicit Checker(const std::string &path) : trace_(path) {}

  int check(std::istream &lines) {
    bool complete = true;
    for (std::string line; std::getline(lines, line);) {
      if (line == "incomplete")
        complete = false;
      else
        add(line);
    }
    report("the program", expectations_.empty() ? "expects nothing" : "");
    if (complete != trace_.gaps().empty())
      report("the trace", complete ? trace_.gaps().front() : "claims to be complete");
    showAccesses();
    for (const auto &[line, expectation] : expectations_)
      report(line, expectation->mismatch(trace_));
    checkCounts();
    checkHeap();
    return problems_ == 0 ? 0 : 1;
  }

private:
  static constexpr uint64_t kLargestExpectation = 64;
  static constexpr int kProblemsShown = 10;

  void add(const std::string &line) {
    Expectation *expectation = expectations_.emplace_back(line, parseExpectation(line)).second.get();
    if (expectation->seesLibraryWrites)
      onLibraryWrites_.push_back(expectation);
    else if (expectation->onlyValue)
      byValue_[{expectation->address, *expectation->onlyValue}].push_back(expectation);
    else if (expectation->size > 0)
      byAddress_.emplace(expectation->address, expectation);
  }

  void showAccesses() {
    Cursor cursor = trace_.read();
    while (const Access *access = cursor.next()) {
      ++(access->isWrite() ? seen_.writes : seen_.reads);
      seen_.library += access->site->library;
      seen_.uncertain += access->uncertain;
      if (access->site->library && access->isWrite())
        for (Expectation *expectation : onLibraryWrites_)
          expectation->see(*access, cursor);
      if (const auto exact = byValue_.find({access->address, wordOf(access->value)}); exact != byValue_.end())
        for (Expectation *expectation : exact->second)
          expectation->see(*access, cursor);
      auto near = byAddress_.lower_bound(access->address - std::min(access->address, kLargestExpectation));
      for (; near != byAddress_.end() && near->first < access->address + access->value.size(); ++near)
        if (near->first + near->second->size > access->address)
          near->second->see(*access, cursor);
    }
  }

  /// `verify` runs other compiled code than a cursor does.
  void checkCounts() {
    EpochSummary left = seen_;
    for (const Epoch &epoch : trace_.epochs()) {
      const EpochSummary counted = trace_.verify(epoch);
      left.reads -= counted.reads;
      left.writes -= counted.writes;
      left.library -= counted.library;
      left.uncertain -= counted.uncertain;
    }
    if (left.reads != 0 || left.writes != 0 || left.library != 0 || left.uncertain != 0)
      report("verify", "counts other accesses than a cursor yields");
  }

  /// In a process that inherited none, each block is allocated before it is released, and not twice over.
  void checkHeap() {
    std::map<uint32_t, std::set<uint64_t>> live;
    for (const Process &process : trace_.processes())
      if (process.forkedFrom == 0)
        live[process.id];
    trace_.forEachHeapEvent([&](const HeapEvent &event) {
      const auto blocks = live.find(event.process);
      if (blocks == live.end())
        return;
      if (event.kind == HeapEventKind::Allocate && !blocks->second.insert(event.address).second)
        report(event.position.toString(), "allocates a live block");
      if (event.kind == HeapEventKind::Release && blocks->second.erase(event.address) == 0)
        report(event.position.toString(), "releases no live block");
    });
  }

  void report(const std::string &subject, const std::string &problem) {
    if (!problem.empty() && problems_++ < kProblemsShown)
      std::cout << subject << ": " << problem << '\n';
  }

  Trace trace_;
  std::vector<std::pair<std::string, std::unique_ptr<Expectation>>> expectations_;
  std::multimap<uint64_t, Expectation *> byAddress_;
  std::map<std::pair<uint64_t, uint64_t>, std::vector<Expectation *>> byValue_;
  std::vector<Expectation *> onLibraryWrites_;
  EpochSummary seen_;
  int problems_ = 0;
};

} // namespace
} // namespace memreel::test

int main(int argc, char **argv) {
  try {
    return memreel::test::Checker(argc == 2 ? argv[1] : "trace.reel").check(std::cin);
  } catch (const std::exception &error) {
    std::cout << error.what() << '\n';
    return 2;
  }
}
