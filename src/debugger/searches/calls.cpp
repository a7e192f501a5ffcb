#include "debugger/searches/calls.h"

#include "debugger/searches/call_ends.h"
#include "debugger/values/value_text.h"

namespace memreel::debugger {
namespace {

/// A call is listed only once its result is known. When so many wait behind one, its end is searched for instead.
constexpr size_t kMaxWaitingCalls = 20'000;

class CallSearch : TraceSearch {
public:
  CallSearch(Debuggee &debuggee, const CallQuery &query, const SearchScope &scope,
             const std::function<bool(const Call &)> &take)
      : TraceSearch(debuggee, scope), query_(query), take_(take) {}

  void find() {
    const bool listsCallees = !query_.function || query_.levels > 1;
    FunctionSet functions;
    for (const FunctionInfo *function : listsCallees ? debuggee_.symbols.functions() : query_.function->functions())
      functions.add(*function);
    if (!functions.empty())
      run(&functions);
    for (auto &[time, waiting] : waiting_)
      waiting.isOpen = false;
    settledUntil_ = kEndOfTime;
    flush();
  }

private:
  /// Calls that begin at one statement are ordered from the outermost.
  using Key = std::pair<TraceTime, uint32_t>;
  struct Waiting {
    Call call;
    const FunctionInfo *function;
    uint32_t depth;
    bool isOpen = true;
  };
  struct Open {
    Key key;
    uint32_t depth;
    const SourceLocation *inlinedAt;
    uint32_t levelsLeft; // that may be listed under it
  };

  void stops(Follower &follower, const Stop &stop) override {
    closeInlined(follower);
    if (stop.newCalls == 0 || !isInRange(follower))
      return;
    const std::optional<uint32_t> chosen = query_.function ? query_.function->frameAt(stop) : std::nullopt;
    for (uint32_t frame = stop.newCalls; frame-- > 0;)
      begin(follower, stop, frame, frame == chosen);
    flush();
    if (isDone_)
      follower.finish();
  }

  void begin(const Follower &follower, const Stop &stop, uint32_t frame, bool isChosen) {
    std::vector<Open> &open = openByStream_[stop.moment.stream];
    const uint32_t allowed = !open.empty() ? open.back().levelsLeft : query_.function ? 0 : query_.levels;
    if (!isChosen && allowed == 0)
      return;
    const Context context = contextAt(follower, stop.moment, frame);
    const SourceLocation &location = *context.frame().location;
    const Verdict verdict = isChosen && query_.condition ? judge(*query_.condition, context) : Verdict::True;
    isChosen &= verdict != Verdict::False;
    if (!isChosen && (allowed == 0 || isLibraryCode(location) || !allowsCode(location)))
      return;
    const Call call{sightingAt(follower, stop.moment, &location), static_cast<uint32_t>(open.size()),
                    location.inlinedAt != nullptr, verdict == Verdict::Unknown, briefArguments(context)};
    const Key key(call.sighting.time, call.level);
    waiting_.emplace(key, Waiting{call, stop.function, stop.depth});
    open.push_back({key, stop.depth, location.inlinedAt, (isChosen ? query_.levels : allowed) - 1});
  }

  void operates(Follower &follower, const replay::Op & /*op*/, const uint64_t * /*registers*/) override {
    closeInlined(follower);
  }

  /// An inlined call ends when its function's next statement lies outside it.
  void closeInlined(const Follower &follower) {
    const scan::Instant now = follower.instant();
    std::vector<Open> &open = openByStream_[now.stream];
    while (!open.empty() && open.back().inlinedAt && open.back().depth + 1 == follower.calls().size()) {
      for (const SourceLocation *level = follower.calls().back().location; level; level = level->inlinedAt)
        if (level->inlinedAt == open.back().inlinedAt)
          return;
      close(open, {{now.stream, now.tick}, true});
    }
  }

  void leaves(Follower &follower, uint32_t depth, const CallResult &result) override {
    const scan::Instant now = follower.instant();
    const Activation &call = follower.calls()[depth];
    const format::Instruction &last = call.function->code.recipe.instructions[call.instruction];
    const bool hasReturned =
        last.opcode == format::Opcode::Return || (last.opcode == format::Opcode::Call && (last.flags & format::kTail));
    for (std::vector<Open> &open = openByStream_[now.stream]; !open.empty() && open.back().depth >= depth;)
      close(open, {{now.stream, now.tick - hasReturned}, hasReturned, result}, &follower);
    flush();
    if (isDone_)
      follower.finish();
  }

  void close(std::vector<Open> &open, const CallEnd &end, const Follower *follower = nullptr) {
    const auto found = waiting_.find(open.back().key);
    open.pop_back();
    if (found == waiting_.end() || !found->second.isOpen)
      return;
    Waiting &waiting = found->second;
    if (const std::optional<Value> result = settle(waiting, end); result && follower)
      waiting.call.result = textOf(contextAt(*follower, end.moment, 0), *result, kBrief);
  }

  /// Returns the result, if there is one to show.
  static std::optional<Value> settle(Waiting &waiting, const CallEnd &end) {
    waiting.isOpen = false;
    waiting.call.end = end.moment.position();
    waiting.call.wasUnwound = !end.hasReturned;
    return end.hasReturned && !waiting.call.isInlined ? resultOf(*waiting.function, end.result) : std::nullopt;
  }

  void searchForEnd(Waiting &waiting) {
    const std::optional<CallEnd> end = findCallEnd(debuggee_, waiting.call.sighting.time.moment, waiting.depth);
    waiting.isOpen = false;
    if (const std::optional<Value> result = end ? settle(waiting, *end) : std::nullopt)
      waiting.call.result = textOf(Context(debuggee_, debuggee_.execution.stackAt(end->moment)), *result, kBrief);
  }

  void flush() override {
    for (; !isDone_ && !waiting_.empty() && waiting_.begin()->first.first < settledUntil_;
         waiting_.erase(waiting_.begin())) {
      Waiting &first = waiting_.begin()->second;
      if (first.isOpen && waiting_.size() < kMaxWaitingCalls)
        return;
      if (first.isOpen)
        searchForEnd(first);
      isDone_ = !take_(first.call);
    }
  }

  const CallQuery &query_;
  const std::function<bool(const Call &)> &take_;
  std::map<Key, Waiting> waiting_;
  std::map<uint32_t, std::vector<Open>> openByStream_; // outermost first
};

} // namespace

void findCalls(Debuggee &debuggee, const CallQuery &query, const SearchScope &scope,
               const std::function<bool(const Call &)> &take) {
  CallSearch(debuggee, query, scope, take).find();
}

std::vector<NamedText> briefArguments(const Context &context) {
  std::vector<NamedText> texts;
  for (const NamedValue &argument : context.arguments())
    texts.push_back({argument.name, textOf(context, argument.value, kBrief)});
  return texts;
}

} // namespace memreel::debugger
