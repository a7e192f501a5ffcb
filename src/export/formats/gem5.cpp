// gem5's packet trace, as its traffic generators replay it: "gem5", and then protocol buffers, each after its length.
#include "export/code_addresses.h"
#include "export/record_formats.h"
#include "support/leb128.h"

#include <tsl/robin_map.h>

namespace memreel::exporting {
namespace {

constexpr uint64_t kTicksInSecond = 1'000'000'000'000;
constexpr uint64_t kTicksInCycle = 1000;
constexpr uint64_t kReadCommand = 1;
constexpr uint64_t kWriteCommand = 4;

using Field = std::pair<uint8_t, uint64_t>; // its number and its value

/// `message` may start with other fields.
void appendMessage(output::Block &block, std::string &message, std::initializer_list<Field> numbers) {
  for (const auto &[field, value] : numbers) {
    support::appendLeb128(message, field << 3);
    support::appendLeb128(message, value);
  }
  std::string length;
  support::appendLeb128(length, message.size());
  block.append(length);
  block.append(message);
  message.clear();
}

class Packets {
public:
  static constexpr uint64_t kMaxSize = kBursts;

  explicit Packets(const CodeAddresses &code) : code_(code) {}

  void append(output::Block &block, const MemoryRequest &request) {
    appendMessage(block, message_,
                  {{1, request.cycle * kTicksInCycle},
                   {2, request.isWrite ? kWriteCommand : kReadCommand},
                   {3, physicalAddress(analysis::globalAddress(request.access->process, request.address))},
                   {4, request.size},
                   {7, code_.of(*request.access->site)}});
  }

private:
  /// Pages are numbered as they are first touched, so the simulated memory need only be as large as the footprint.
  uint64_t physicalAddress(uint64_t address) {
    constexpr uint64_t kPageBytes = analysis::kUsualPageBytes;
    return pages_.try_emplace(address / kPageBytes, pages_.size()).first->second * kPageBytes + address % kPageBytes;
  }

  const CodeAddresses &code_;
  tsl::robin_map<uint64_t, uint64_t, support::NumberHash> pages_;
  std::string message_;
};

void writeGem5(Job &job) {
  output::Block header;
  header.append("gem5");
  std::string source = "\x0a\x07memreel"; // the first field, a text of 7 bytes
  appendMessage(header, source, {{3, kTicksInSecond}});
  job.destination->write(header.text());
  const CodeAddresses code(job.trace);
  writeRecordsLike(job, Packets(code));
}

} // namespace

extern const Format kGem5{.name = "gem5",
                          .write = writeGem5,
                          .whyNoShard = "the ticks of gem5 count from the start of the trace",
                          .hasCycles = true,
                          .tellsProcessesApart = true};

} // namespace memreel::exporting
