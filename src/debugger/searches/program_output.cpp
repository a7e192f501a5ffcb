#include "debugger/searches/program_output.h"

#include "debugger/searches/code_place.h"
#include "debugger/searches/printed_text.h"
#include "replay/evaluate.h"

#include <algorithm>

namespace memreel::debugger {
namespace {

class OutputSearch : TraceSearch {
public:
  OutputSearch(Debuggee &debuggee, const SearchScope &scope, const std::function<bool(const PrintedPiece &)> &take)
      : TraceSearch(debuggee, scope), take_(take) {}

  void find() {
    FunctionSet functions;
    for (const FunctionInfo *function : debuggee_.symbols.functions())
      if (function->debug.flags & format::kPrints)
        functions.add(*function);
    if (!functions.empty())
      run(&functions);
  }

private:
  /// A call's text is made once it has returned, since only then does the trace have what the library read.
  struct Unfinished {
    PrintingCall call;
    Sighting sighting;
  };

  void prints(Follower &follower, const format::DebugAction &print,
              std::span<const PrintedArgument> arguments) override {
    finishInsertion(follower);
    PrintingCall call{
        static_cast<format::PrintStyle>(print.target), print.source, {arguments.begin(), arguments.end()}};
    std::optional<int64_t> &precision = precisions_[call.isToStream() ? call.argument(0).word : 0];
    if (call.style == format::PrintStyle::StreamUnknown && call.printed == 0) {
      precision = static_cast<int32_t>(call.argument(1).word);
      return;
    }
    call.precision = precision;
    const std::vector<const SourceLocation *> stack = follower.locations();
    const auto own = std::ranges::find_if(stack, [](const SourceLocation *level) { return !isLibraryCode(*level); });
    const SourceLocation *location = own != stack.end() ? *own
                                     : stack.empty()    ? &follower.calls().back().function->start()
                                                        : stack[0];
    const scan::Instant now = follower.instant();
    unfinished_.erase(now.stream);
    if (isInRange(follower) && allowsCode(*location))
      unfinished_[now.stream] = {call, sightingAt(follower, {now.stream, now.tick}, location)};
    // A number needs no memory but the stream's flags, which the next manipulator may change.
    if (call.style >= format::PrintStyle::StreamCharacter)
      finishInsertion(follower);
  }

  void stops(Follower &follower, const Stop & /*stop*/) override { finishInsertion(follower); }

  void operates(Follower &follower, const replay::Op &op, const uint64_t *registers) override {
    if (op.opcode == format::Opcode::Store || op.opcode == format::Opcode::Return)
      finishInsertion(follower);
    if (op.opcode != format::Opcode::Tick || op.immediate != static_cast<int32_t>(format::Note::Output) ||
        !op.operands[0] || !op.operands[1])
      return;
    const auto wordOf = [&](size_t operand) { return *replay::wordsAt(op.operands[operand], *op.function, registers); };
    finish(follower, static_cast<int>(wordOf(0)), wordOf(1));
  }

  /// No note follows a call of a std::ostream.
  void finishInsertion(Follower &follower) {
    const auto found = unfinished_.find(follower.instant().stream);
    if (found == unfinished_.end() || !found->second.call.isToStream())
      return;
    const PrintedArgument stream = found->second.call.argument(0);
    finish(follower,
           stream.isKnown ? debuggee_.symbols.descriptorOfStream(found->second.sighting.stream->process, stream.word)
                          : 0,
           0);
  }

  void finish(Follower &follower, int descriptor, uint64_t length) {
    const scan::Instant now = follower.instant();
    const auto entry = unfinished_.extract(now.stream);
    if (!entry || (descriptor != 1 && descriptor != 2))
      return;
    const Unfinished &done = entry.mapped();
    waiting_.emplace(done.sighting.time,
                     PrintedPiece{done.sighting, descriptor,
                                  textPrintedBy(contextAt(follower, {now.stream, now.tick}, 0), done.call, length)});
    flush();
    if (isDone_)
      follower.finish();
  }

  void flush() override {
    for (; !isDone_ && !waiting_.empty() && waiting_.begin()->first < settledUntil_; waiting_.erase(waiting_.begin()))
      isDone_ = !take_(waiting_.begin()->second);
  }

  const std::function<bool(const PrintedPiece &)> &take_;
  std::map<uint32_t, Unfinished> unfinished_;             // by stream
  std::map<uint64_t, std::optional<int64_t>> precisions_; // by the address of a std::ostream
  std::multimap<TraceTime, PrintedPiece> waiting_;
};

} // namespace

void findOutput(Debuggee &debuggee, const SearchScope &scope, const std::function<bool(const PrintedPiece &)> &take) {
  OutputSearch(debuggee, scope, take).find();
}

void findOutputLines(Debuggee &debuggee, const SearchScope &scope, std::string_view wanted,
                     const std::function<bool(const PrintedPiece &)> &take) {
  struct Line {
    PrintedPiece piece;
    bool matches = false;
  };
  std::map<std::pair<uint32_t, int>, Line> unfinished; // by thread and descriptor
  bool wantsMore = true;
  findOutput(debuggee, scope, [&](const PrintedPiece &piece) {
    Line &line = unfinished[{piece.sighting.stream->thread, piece.descriptor}];
    for (std::string_view rest = piece.text; wantsMore && !rest.empty();) {
      const size_t count = std::min(rest.find('\n'), rest.size() - 1) + 1;
      const size_t searched = line.piece.text.size() - std::min(line.piece.text.size(), wanted.size());
      line.piece.text += rest.substr(0, count);
      rest.remove_prefix(count);
      if (!line.matches && line.piece.text.find(wanted, searched) != std::string::npos)
        line = {{piece.sighting, piece.descriptor, std::move(line.piece.text)}, true};
      if (!line.piece.text.ends_with('\n'))
        continue;
      wantsMore = !line.matches || take(line.piece);
      line = {};
    }
    return wantsMore;
  });
  for (const auto &[key, line] : unfinished)
    wantsMore = wantsMore && (!line.matches || take(line.piece));
}

} // namespace memreel::debugger
