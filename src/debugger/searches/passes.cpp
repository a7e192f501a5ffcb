#include "debugger/searches/passes.h"

#include "debugger/values/value_text.h"

namespace memreel::debugger {
namespace {

class PassSearch : TraceSearch {
public:
  PassSearch(Debuggee &debuggee, const CodePlace &place, std::span<const Expression> expressions,
             const Expression *condition, const SearchScope &scope, const std::function<bool(const Pass &)> &take)
      : TraceSearch(debuggee, scope), place_(place), expressions_(expressions), condition_(condition), take_(take) {}

  void find() {
    FunctionSet functions;
    for (const FunctionInfo *function : place_.functions())
      functions.add(*function);
    if (!functions.empty())
      run(&functions);
  }

private:
  bool wantsMoreOf(const Activation &call, uint32_t instruction) override {
    return place_.mayStillArrive(call, instruction);
  }

  void stops(Follower &follower, const Stop &stop) override {
    const std::optional<uint32_t> frame = place_.frameAt(stop);
    if (!frame || !isInRange(follower))
      return;
    const Context context = contextAt(follower, stop.moment, *frame);
    const Verdict verdict = condition_ ? judge(*condition_, context) : Verdict::True;
    if (verdict == Verdict::False)
      return;
    Pass pass{sightingAt(follower, stop.moment, context.frame().location), {}, verdict == Verdict::Unknown};
    for (const Expression &expression : expressions_)
      pass.values.push_back(valueText(expression, context));
    hasPassed_ = true;
    waiting_.emplace(pass.sighting.time, std::move(pass));
    flush();
    if (isDone_)
      follower.finish();
  }

  std::string valueText(const Expression &expression, const Context &context) const {
    try {
      return textOf(context, expression.evaluate(context));
    } catch (const Error &error) {
      if (!hasPassed_)
        throw;
      return std::string("<error: ") + error.what() + ">";
    }
  }

  void flush() override {
    for (; !isDone_ && !waiting_.empty() && waiting_.begin()->first < settledUntil_; waiting_.erase(waiting_.begin()))
      isDone_ = !take_(waiting_.begin()->second);
  }

  const CodePlace &place_;
  std::span<const Expression> expressions_;
  const Expression *condition_;
  const std::function<bool(const Pass &)> &take_;
  bool hasPassed_ = false;
  std::map<TraceTime, Pass> waiting_;
};

} // namespace

void findPasses(Debuggee &debuggee, const CodePlace &place, std::span<const Expression> expressions,
                const Expression *condition, const SearchScope &scope, const std::function<bool(const Pass &)> &take) {
  PassSearch(debuggee, place, expressions, condition, scope, take).find();
}

} // namespace memreel::debugger
