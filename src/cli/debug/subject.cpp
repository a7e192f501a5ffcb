#include "cli/debug/subject.h"

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/debug/opened_trace.h"
#include "debugger/session/session.h"
#include "debugger/values/value_text.h"
#include "output/places.h"
#include "output/text.h"
#include "support/text.h"

#include <fmt/core.h>

namespace memreel::cli {
namespace {

using namespace debugger;
using output::jsonString;
using output::printable;

constexpr std::string_view kNameLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
constexpr size_t kCrashFrames = 8;

bool hasVariables(const Inquiry &inquiry) {
  return inquiry.trace().recording().formatVersion >= 2 && inquiry.names().hasDebugInfo();
}

/// gdb prints a pointer as `(struct Pair *) 0x4010 <pair>`, and as a LOCATION that means the Pair.
std::optional<std::string> pointeeOfCastAddress(std::string_view text) {
  const size_t close = text.find("*) 0x");
  if (!text.starts_with('(') || text.starts_with("((") || close == std::string_view::npos ||
      text.find("char *") != std::string_view::npos)
    return std::nullopt;
  return "*" + std::string(text.substr(0, text.find(" <", close)));
}

bool hasHiddenContents(DebugSymbols &symbols, const names::Type &type, unsigned depth = 0) {
  for (const std::string_view prefix : {"std::deque<", "std::unique_ptr<", "std::shared_ptr<", "std::weak_ptr<"})
    if (type.name.starts_with(prefix) && type.kind == names::TypeKind::Struct)
      return true;
  const bool hasNodes = names::isRecord(type) &&
                        (type.name.starts_with("std::") || type.name.starts_with("hashbrown::")) &&
                        symbols.detailOf(type);
  return hasNodes || (depth < names::kMaxTypeDepth && std::ranges::any_of(
                                                          type.fields,
                                                          [&](const names::Field &field) {
                                                            return hasHiddenContents(symbols, *field.type, depth + 1);
                                                          }));
}

} // namespace

struct Subject::Evaluation {
  explicit Evaluation(Inquiry &inquiry) : debuggee(inquiry.names(), inquiry.memory()) {}

  /// At a position, or else at the end of the chosen thread or of the trace.
  const Context &contextAt(const query::QuestionOptions &options) {
    if (context)
      return *context;
    if (const std::optional<std::string> &at = options.at ? options.at : options.filters.to) {
      const Position position = debuggee.names.timeline().resolve(*at);
      const Moment end = debuggee.execution.endOf(position.stream).value_or(momentAt(position));
      return context.emplace(debuggee, debuggee.execution.stackAt(std::min(momentAt(position), end)));
    }
    std::optional<Moment> last;
    for (const Stream &stream : debuggee.trace.streams())
      if (!last && (std::ranges::count(options.filters.threads, stream.thread) ||
                    std::ranges::count(options.filters.pids, stream.pid)))
        last = debuggee.execution.endOf(stream.id);
    auto stack = std::make_shared<Stack>(*debuggee.execution.stackAt(last ? *last : finalMoment(debuggee)));
    stack->instant = scan::kEnd;
    return context.emplace(debuggee, std::move(stack));
  }

  Debuggee debuggee;
  std::optional<Context> context;
  std::optional<Value> value;
};

Subject::~Subject() = default;

Subject::Evaluation &Subject::evaluation() const {
  if (!evaluation_)
    evaluation_ = std::make_unique<Evaluation>(inquiry_);
  return *evaluation_;
}

bool Subject::startsWithLocal() const {
  std::string_view text = options_.location;
  text.remove_prefix(std::min(text.find_first_not_of("*&( "), text.size()));
  const std::string_view name = text.substr(0, text.find_first_not_of(kNameLetters));
  if (name.empty() || std::isdigit(name[0]) || text.substr(name.size()).starts_with("::") ||
      text.substr(name.size()).starts_with('@'))
    return false;
  return evaluation().contextAt(options_).findLocal(name).has_value();
}

Subject::Subject(Inquiry &inquiry, const query::QuestionOptions &options) : inquiry_(inquiry), options_(options) {
  const auto attempt = [](const auto &work) -> std::optional<Error> {
    try {
      work();
      return std::nullopt;
    } catch (const Error &error) {
      return error;
    }
  };
  // A name that is not in scope may still be found as a path: that of a variable whose function has returned, say.
  const std::optional<std::string> pointee = pointeeOfCastAddress(options.location);
  bool isExpression = pointee.has_value();
  if (hasVariables(inquiry) && !attempt([&] {
        isExpression = isExpression || (options.at && options.filters.threads.empty() && startsWithLocal());
        if (isExpression)
          evaluate(pointee.value_or(options.location));
      }) &&
      isExpression)
    return;
  const std::optional<Error> asPath =
      attempt([&] { question_ = query::pose(inquiry.names(), inquiry.memory(), options); });
  if (!asPath)
    return;
  const std::optional<Error> asExpression =
      hasVariables(inquiry) ? attempt([&] { evaluate(options.location); }) : asPath;
  const bool hasOperators = options.location.find_first_of("+/%=!|^?") != std::string::npos ||
                            options.location.find("*)") != std::string::npos;
  if (asExpression)
    throw Error(hasOperators ? *asExpression : *asPath);
}

void Subject::evaluate(const std::string &text) {
  const Context &context = evaluation().contextAt(options_);
  const Value value = Expression(text, context.symbols(), context.frame().function).evaluate(context);
  if (value.address) {
    query::QuestionOptions asAddress = options_;
    asAddress.location = fmt::format("{:#x}:{}", *value.address, value.size());
    query::Question question = query::pose(inquiry_.names(), inquiry_.memory(), asAddress);
    names::Place &place = question.location.place;
    if (!place.type || place.type->name != value.type->name || place.name.empty() || value.bitSize != 0)
      place.name = text.starts_with('*') ? "(" + text + ")" : text;
    place.type = value.type;
    place.bitOffset = value.bitOffset;
    place.bitSize = value.bitSize;
    question.location.isAddress = !place.object;
    question_ = std::move(question);
  }
  evaluation().value = value;
}

const query::Question &Subject::question() const {
  if (!question_)
    throw Error(fmt::format("'{}' is not in memory there, so it has no accesses; `show` gives its value, `who` where a "
                            "variable was last set, and `print` its value at each pass of a line",
                            options_.location));
  return *question_;
}

bool Subject::needsItsContents() const {
  const names::Place &place = question().location.place;
  if (!place.type || !hasVariables(inquiry_) || (place.object && place.object->released))
    return false;
  const bool isText =
      place.type->kind == names::TypeKind::Pointer && place.type->element && place.type->element->isNarrowChar();
  return (isText || hasHiddenContents(evaluation().debuggee.symbols, *place.type)) &&
         evaluation().contextAt(options_).stream().process == place.process;
}

int Subject::show(bool json) const {
  const Context &context = evaluation().contextAt(options_);
  const Value value = question_ ? Value::at(*question_->location.place.type, question_->location.place.address)
                                : evaluation().value.value();
  const std::string text = textOf(context, value);
  const std::string name = question_ ? output::placeName(question_->location.place) : printable(options_.location);
  if (json)
    print(fmt::format(R"({{"name":{},"type":{},"addr":null,"size":{},"text":{}}})"
                      "\n",
                      jsonString(options_.location), jsonString(value.type->name), value.size(), jsonString(text)));
  else if (value.type->kind == names::TypeKind::Struct && !value.type->name.starts_with("std::") &&
           value.lost == Knowledge::Known)
    print(fmt::format("{} ({}) = {{\n{}}}\n", name, printable(shortTypeName(value.type->name)),
                      variableLines(context, partsOf(context, value, TextStyle().maxParts), "  ")));
  else
    print(fmt::format("{} ({}) = {}\n", name, printable(shortTypeName(value.type->name)), printable(text)));
  warnOfDoubts(evaluation().debuggee.newDoubts);
  return text == textOf(Knowledge::Unseen) || text == textOf(Knowledge::OptimisedOut) ? kNegativeAnswer : 0;
}

int Subject::showAssignment(bool json) const {
  const Context &context = evaluation().contextAt(options_);
  const Value &value = evaluation().value.value();
  const std::optional<Assignment> assignment = value.assignment;
  if (!assignment)
    throw Error(fmt::format("'{}' is {} there, so nothing wrote it", options_.location,
                            context.bytesOf(value).least() == Knowledge::Known ? "computed" : textOf(context, value)));
  const SourceLocation &location = *assignment->location;
  const std::string position = Position{context.moment().stream, assignment->tick}.toString();
  const std::string text = textOf(context, value);
  if (json) {
    print(fmt::format(
        R"({{"location":{{"name":{},"type":{},"addr":null,"size":{},"text":{}}},"writes":[{{"pos":"{}","thread":{},)"
        R"("function":{},"file":{},"line":{}}}]}})"
        "\n",
        jsonString(options_.location), jsonString(value.type->name), value.size(), jsonString(text), position,
        context.stream().thread, jsonString(location.function), jsonString(location.file), location.line));
    return 0;
  }
  const std::optional<std::string> source = inquiry_.names().sourceLine(location);
  print(fmt::format("{} ({}, in a register) = {}\nIt took this value just before {}, at or after\n  {}\n{}",
                    printable(options_.location), printable(shortTypeName(value.type->name)), printable(text), position,
                    printable(output::describe(location)),
                    source ? fmt::format("    | {}\n", printable(support::trim(*source))) : ""));
  return 0;
}

std::string framesWithArguments(Inquiry &inquiry, const Stream &stream) {
  if (!hasVariables(inquiry))
    return "";
  Debuggee debuggee(inquiry.names(), inquiry.memory());
  const std::optional<Moment> end = debuggee.execution.endOf(stream.id);
  if (!end)
    return "";
  const Context innermost(debuggee, debuggee.execution.stackAt(*end));
  const std::vector<Frame> frames = innermost.frames();
  std::string text = "\nThe frames, with their arguments:\n";
  bool hasArguments = false;
  for (size_t index = 0; index < std::min(frames.size(), kCrashFrames); ++index) {
    const Context context = innermost.in(frames[index]);
    hasArguments |= !context.arguments().empty();
    text += fmt::format("  #{} {}\n", index, frameText(context));
  }
  return hasArguments ? text + (frames.size() > kCrashFrames ? "  `memreel stack` has the rest\n" : "") : "";
}

} // namespace memreel::cli
