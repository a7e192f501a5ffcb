#include "expectations.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <regex.h>
#include <sstream>

namespace memreel::test {
namespace {

using Bytes = std::vector<uint8_t>;

std::string word(std::istream &in) {
  std::string text;
  if (!(in >> text))
    throw std::runtime_error("an expectation lacks a word");
  return text;
}

uint64_t number(std::istream &in) { return std::stoull(word(in), nullptr, 0); }

std::string restOfLine(std::istream &in) {
  std::string text;
  std::getline(in >> std::ws, text);
  return text;
}

template <class Enum>
Enum oneOf(std::istream &in, std::initializer_list<std::string_view> names) {
  const std::string name = word(in);
  const auto *found = std::ranges::find(names, name);
  if (found == names.end())
    throw std::runtime_error("unknown name " + name);
  return static_cast<Enum>(found - names.begin());
}

std::string found(uint64_t actual, bool right) { return right ? "" : "found " + std::to_string(actual); }

/// Starts with ADDRESS SIZE VALUE.
class OnBytes : public Expectation {
protected:
  void parseBytes(std::istream &in) {
    address = number(in);
    size = number(in);
    const std::string digits = word(in);
    for (size_t end = digits.size(); end > 2; end -= 2)
      bytes_.push_back(std::stoul(digits.substr(end - 2, 2), nullptr, 16));
  }

  void apply(const Access &write) {
    for (size_t i = 0; i < write.value.size(); ++i)
      if (seesLibraryWrites || write.address + i - address < size)
        written_[write.address + i] = write.value[i];
  }

  std::string compareWritten() const {
    std::map<uint64_t, uint8_t> wanted;
    for (size_t i = 0; i < size; ++i)
      wanted[address + i] = bytes_[i];
    if (wanted == written_)
      return "";
    std::ostringstream text;
    text << "found";
    for (const auto &[at, byte] : written_)
      text << std::dec << " [" << static_cast<int64_t>(at - address) << "]=" << std::hex << +byte;
    return text.str();
  }

  Bytes bytes_;

private:
  std::map<uint64_t, uint8_t> written_;
};

class Count : public OnBytes {
public:
  explicit Count(std::istream &in) : isWrite_(oneOf<bool>(in, {"read", "write"})) {
    parseBytes(in);
    onlyValue = wordOf(bytes_);
    wanted_ = word(in);
  }
  void see(const Access &access, const Cursor &) override {
    seen_ += access.isWrite() == isWrite_ && access.address == address && std::ranges::equal(access.value, bytes_);
  }
  std::string mismatch(const Trace &) const override {
    return found(seen_, wanted_ == "+" ? seen_ > 0 : wanted_ == std::to_string(seen_));
  }

private:
  bool isWrite_;
  std::string wanted_;
  uint64_t seen_ = 0;
};

class Last : public OnBytes {
public:
  explicit Last(std::istream &in) { parseBytes(in); }
  void see(const Access &access, const Cursor &) override {
    if (access.isWrite())
      apply(access);
  }
  std::string mismatch(const Trace &) const override { return compareWritten(); }
};

/// Steps out of what the system's headers have inlined.
uint32_t lineOf(const SourceLocation *location) {
  while (location && location->file.ends_with(".h") && !location->file.ends_with("expect.h"))
    location = location->inlinedAt;
  return location && !location->file.ends_with("expect.h") ? location->line : 0;
}

class Library : public OnBytes {
public:
  explicit Library(std::istream &in) : line_(number(in)) {
    parseBytes(in);
    seesLibraryWrites = true;
  }
  void see(const Access &access, const Cursor &) override {
    if (lineOf(access.site->location) == line_)
      apply(access);
  }
  std::string mismatch(const Trace &) const override { return compareWritten(); }

private:
  uint32_t line_;
};

class Rises : public Expectation {
public:
  explicit Rises(std::istream &in) {
    address = number(in);
    size = 1;
    count_ = number(in);
  }
  void see(const Access &access, const Cursor &) override {
    last_ += access.isWrite();
    if (problem_.empty() && wordOf(access.value) != last_)
      problem_ = access.position.toString() + (access.isWrite() ? " writes " : " reads ") +
                 std::to_string(wordOf(access.value)) + " where " + std::to_string(last_) + " is due";
  }
  std::string mismatch(const Trace &) const override {
    return problem_.empty() ? found(last_, last_ == count_) : problem_;
  }

private:
  uint64_t count_;
  uint64_t last_ = 0;
  std::string problem_;
};

std::string spell(const CallStack &stack) {
  std::string text;
  for (size_t i = 0, end = 0; i < stack.frames.size(); i = end) {
    while (end < stack.frames.size() && stack.frames[end]->function == stack.frames[i]->function)
      ++end;
    text += (i > 0 ? " " : "") + std::string(stack.frames[i]->function);
    if (end - i > 1)
      text += "*" + std::to_string(end - i);
  }
  return stack.cut ? text + " ..." : text;
}

/// Starts with ADDRESS VALUE TEXT.
class OnWrite : public Expectation {
public:
  explicit OnWrite(std::istream &in) {
    address = number(in);
    size = 1;
    value_ = number(in);
    text_ = restOfLine(in);
  }

protected:
  uint64_t value_;
  std::string text_;
};

class Stack : public OnWrite {
public:
  using OnWrite::OnWrite;
  void see(const Access &access, const Cursor &cursor) override {
    if (access.isWrite() && wordOf(access.value) == value_)
      frames_ = spell(cursor.callStack());
  }
  std::string mismatch(const Trace &) const override {
    regex_t pattern;
    if (regcomp(&pattern, ("^(" + text_ + ")$").c_str(), REG_EXTENDED | REG_NOSUB) != 0)
      return "not a regular expression";
    const bool matches = regexec(&pattern, frames_.c_str(), 0, nullptr, 0) == 0;
    regfree(&pattern);
    return matches ? "" : "found " + frames_;
  }

private:
  std::string frames_ = "no such write";
};

class Uncertain : public OnWrite {
public:
  using OnWrite::OnWrite;
  void see(const Access &access, const Cursor &) override {
    certain_ += access.isWrite() && wordOf(access.value) == value_ && !access.uncertain;
  }
  std::string mismatch(const Trace &) const override { return found(certain_, certain_ == 0); }

private:
  uint64_t certain_ = 0;
};

class AfterMark : public OnWrite {
public:
  using OnWrite::OnWrite;
  std::string mismatch(const Trace &trace) const override {
    const auto mark = std::ranges::find(trace.marks(), text_, &Mark::name);
    if (mark == trace.marks().end())
      return "no such mark";
    Cursor cursor = trace.read(mark->position);
    while (const Access *access = cursor.next())
      if (access->isWrite() && access->address == address)
        return found(wordOf(access->value), wordOf(access->value) == value_);
    return "no write follows";
  }
};

class Heap : public Expectation {
public:
  explicit Heap(std::istream &in)
      : kind_(oneOf<HeapEventKind>(in, {"Allocate", "Release", "Map", "Unmap", "PoolAllocate", "PoolRelease"})),
        block_(number(in)), bytes_(number(in)), line_(number(in)) {}
  std::string mismatch(const Trace &trace) const override {
    uint64_t matches = 0;
    trace.forEachHeapEvent([&](const HeapEvent &event) {
      matches += event.kind == kind_ && event.address == block_ && event.size == bytes_ &&
                 (line_ == 0 || lineOf(event.caller) == line_);
    });
    return found(matches, line_ == 0 ? matches > 0 : matches == 1);
  }

private:
  HeapEventKind kind_;
  uint64_t block_;
  uint64_t bytes_;
  uint32_t line_;
};

class Stop : public Expectation {
public:
  explicit Stop(std::istream &in)
      : ending_(oneOf<Ending>(in, {"Settled", "Abrupt", "Fault", "Derailed"})), signal_(number(in)),
        faultAddress_(number(in)) {}
  std::string mismatch(const Trace &trace) const override {
    std::string others = "found";
    for (const Stream &stream : trace.streams()) {
      if (stream.ending == ending_ && stream.signal == signal_ &&
          (faultAddress_ == 0 || stream.faultAddress == faultAddress_))
        return "";
      others += " ending " + std::to_string(static_cast<int>(stream.ending)) + " by " + std::to_string(stream.signal);
    }
    return others;
  }

private:
  Ending ending_;
  uint32_t signal_;
  uint64_t faultAddress_;
};

class Threads : public Expectation {
public:
  explicit Threads(std::istream &in) : count_(number(in)) {}
  std::string mismatch(const Trace &trace) const override {
    std::map<uint32_t, bool> threads;
    for (const Stream &stream : trace.streams())
      threads[stream.thread] = true;
    return found(threads.size(), threads.size() == count_);
  }

private:
  uint64_t count_;
};

template <class Kind>
std::unique_ptr<Expectation> make(std::istream &in) {
  return std::make_unique<Kind>(in);
}

} // namespace

uint64_t wordOf(std::span<const uint8_t> bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

std::unique_ptr<Expectation> parseExpectation(const std::string &line) {
  static const std::map<std::string, std::unique_ptr<Expectation> (*)(std::istream &)> kKinds{
      {"expect", make<Count>},    {"last", make<Last>},          {"library", make<Library>}, {"rises", make<Rises>},
      {"stack", make<Stack>},     {"mark", make<AfterMark>},     {"heap", make<Heap>},       {"stop", make<Stop>},
      {"threads", make<Threads>}, {"uncertain", make<Uncertain>}};
  std::istringstream in(line);
  const auto kind = kKinds.find(word(in));
  if (kind == kKinds.end())
    throw std::runtime_error("not an expectation: " + line);
  return kind->second(in);
}

} // namespace memreel::test
