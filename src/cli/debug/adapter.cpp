#include "cli/debug/adapter.h"

#include "cli/debug/adapter_channel.h"
#include "cli/debug/arrivals.h"
#include "cli/debug/opened_trace.h"
#include "debugger/searches/program_output.h"
#include "debugger/values/value_text.h"

#include "support/numbers.h"

#include <filesystem>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace memreel::cli {
namespace {

using namespace debugger;
using Json = nlohmann::json;
using Reason = Arrival::Reason;

constexpr size_t kMaxParts = 1000;
constexpr int kMaxJsonDepth = 64;
/// Editors are slow to take more of the program's output than this.
constexpr size_t kMaxOutputBytes = 16U << 20;

/// Discarded if it is no JSON. What is nested too deep to be a request is left out.
Json parsed(const std::string &body) {
  return Json::parse(body, [](int depth, Json::parse_event_t, Json &) { return depth < kMaxJsonDepth; }, false);
}

std::string textAt(const Json &object, const char *key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

class Adapter {
public:
  explicit Adapter(LocatingOptions options) : options_(std::move(options)) {}

  void serve() {
    while (!isDone_) {
      const std::optional<AdapterChannel::Message> message = channel_.receive();
      if (!message)
        return;
      answer(message->problem.empty() ? parsed(message->body) : Json(), message->problem);
    }
  }

private:
  using Handler = Json (Adapter::*)(const Json &);
  /// What a frame id or a variablesReference stands for, until the next move.
  struct Handle {
    Context context;
    enum class Kind : uint8_t { Frame, Arguments, Locals, Parts } kind = Kind::Frame;
    std::optional<Value> value{};
  };

  void send(Json message) {
    message["seq"] = ++sequence_;
    AdapterChannel::send(message.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  void notify(const char *event, Json body) { send({{"type", "event"}, {"event", event}, {"body", std::move(body)}}); }
  void write(const char *category, const std::string &text) {
    if (!text.empty())
      notify("output", {{"category", category}, {"output", text}});
  }

  void answer(const Json &request, const std::string &problem) {
    static const std::map<std::string, Handler> kHandlers = {
        {"initialize", &Adapter::initialize},
        {"launch", &Adapter::launch},
        {"configurationDone", &Adapter::configurationDone},
        {"setBreakpoints", &Adapter::setBreakpoints},
        {"setFunctionBreakpoints", &Adapter::setFunctionBreakpoints},
        {"dataBreakpointInfo", &Adapter::dataBreakpointInfo},
        {"setDataBreakpoints", &Adapter::setDataBreakpoints},
        {"setExceptionBreakpoints", &Adapter::ignore},
        {"pause", &Adapter::ignore},
        {"threads", &Adapter::threads},
        {"stackTrace", &Adapter::stackTrace},
        {"scopes", &Adapter::scopes},
        {"variables", &Adapter::variables},
        {"evaluate", &Adapter::evaluate},
        {"disconnect", &Adapter::disconnect}};
    const std::string command = textAt(request, "command");
    const auto number = request.find("seq");
    Json response = {{"type", "response"}, {"command", command}, {"success", false}};
    response["request_seq"] = number != request.end() && number->is_number_integer() ? *number : Json(0);
    try {
      if (command.empty())
        throw Error(problem.empty() ? "a request must be a JSON object with a command" : problem);
      const Json arguments =
          request.contains("arguments") && !request["arguments"].is_null() ? request["arguments"] : Json::object();
      const auto handler = kHandlers.find(command);
      response["body"] = handler != kHandlers.end() ? (this->*handler->second)(arguments) : move(command, arguments);
      response["success"] = true;
    } catch (const Interrupted &) {
      response["message"] = "cancelled";
    } catch (const Json::exception &error) {
      response["message"] =
          fmt::format("the arguments of {} are not as the protocol has them: {}", command, error.what());
    } catch (const Error &error) {
      response["message"] = error.what();
    }
    send(std::move(response));
    if (const std::function<void()> sequel = std::exchange(sequel_, {}))
      sequel();
    for (const std::string &doubt : trace_ ? trace_->takeDoubts() : std::vector<std::string>())
      write("important", "This may not be the whole answer: " + doubt + "\n");
  }

  Session &session() {
    if (!session_)
      throw Error("no trace is open; send a launch request with `trace` first");
    return *session_;
  }
  Debuggee &debuggee() { return session().debuggee(); }

  Json ignore(const Json & /*arguments*/) { return Json::object(); }
  Json disconnect(const Json & /*arguments*/) {
    isDone_ = true;
    return Json::object();
  }

  Json initialize(const Json &arguments) {
    lineBase_ = arguments.value("linesStartAt1", true) ? 0 : 1;
    columnBase_ = arguments.value("columnsStartAt1", true) ? 0 : 1;
    Json capabilities;
    for (const char *name :
         {"supportsConfigurationDoneRequest", "supportsStepBack", "supportsFunctionBreakpoints",
          "supportsConditionalBreakpoints", "supportsLogPoints", "supportsDataBreakpoints", "supportsEvaluateForHovers",
          "supportsValueFormattingOptions", "supportsDelayedStackTraceLoading"})
      capabilities[name] = true;
    return capabilities;
  }

  Json launch(const Json &arguments) {
    if (session_)
      throw Error("a trace is already open; start another session for another trace");
    options_.reading.path = textAt(arguments, "trace");
    if (options_.reading.path.empty())
      throw Error("the launch configuration needs `trace`, the path of a file that `memreel record` wrote");
    const Json sourceMap = arguments.value("sourceMap", Json::object());
    for (const auto &[from, to] : sourceMap.items())
      options_.sources.replacements.push_back({from, to.get<std::string>()});
    stopsOnEntry_ = arguments.value("stopOnEntry", false);
    Debuggee &opened = trace_.emplace(options_).debuggee();
    const std::string at = textAt(arguments, "at");
    startAt_ = at.empty() ? std::nullopt : std::optional(opened.names.timeline().resolve(at, "at"));
    session_.emplace(opened);
    for (const std::string &gap : opened.trace.gaps())
      opened.doubt(gap);
    opened.execution.poll = [this] {
      for (const AdapterChannel::Message &message : channel_.arrived())
        if (isMoving_ && (textAt(parsed(message.body), "command") == "pause" ||
                          textAt(parsed(message.body), "command") == "disconnect"))
          throw Interrupted();
    };
    sequel_ = [this] { notify("initialized", Json::object()); };
    return Json::object();
  }

  // Moves.

  Json configurationDone(const Json & /*arguments*/) {
    Session &opened = session();
    moveLater(
        [this, &opened] {
          return startAt_        ? opened.goTo(*startAt_)
                 : stopsOnEntry_ ? Arrival{Reason::Start}
                                 : opened.resume(Direction::Forward);
        },
        Direction::Forward);
    return Json::object();
  }

  Json move(const std::string &command, const Json &arguments) {
    static const std::map<std::string, Arrival (*)(Session &)> kMoves = {
        {"continue", [](Session &it) { return it.resume(Direction::Forward); }},
        {"reverseContinue", [](Session &it) { return it.resume(Direction::Backward); }},
        {"next", [](Session &it) { return it.step(StepKind::Over, Direction::Forward); }},
        {"stepBack", [](Session &it) { return it.step(StepKind::Over, Direction::Backward); }},
        {"stepIn", [](Session &it) { return it.step(StepKind::Into, Direction::Forward); }},
        {"stepOut", [](Session &it) {
           return it.frames().size() > 1 ? it.finish(Direction::Forward) : it.resume(Direction::Forward);
         }}};
    const auto found = kMoves.find(command);
    if (found == kMoves.end())
      throw Error(fmt::format("memreel has no request '{}'", command));
    if (!command.ends_with("ontinue"))
      session().selectThread(arguments.at("threadId").get<uint32_t>());
    moveLater([&opened = session(), once = found->second] { return once(opened); },
              command == "reverseContinue" || command == "stepBack" ? Direction::Backward : Direction::Forward,
              !command.ends_with("ontinue"));
    return {{"allThreadsContinued", true}};
  }

  /// The response comes first, and a `stopped` event when the move has ended.
  void moveLater(std::function<Arrival()> first, Direction direction, bool isStep = false) {
    sequel_ = [this, first = std::move(first), direction, isStep] {
      handles_.clear();
      Json stopped = {{"reason", "pause"}, {"allThreadsStopped", true}};
      isMoving_ = true;
      try {
        Arrival arrival = first();
        for (; arrival.hit && log(*arrival.hit); debuggee().execution.poll())
          arrival = isStep ? session().resumeStep() : session().resume(direction);
        showOutputUpTo(arrival.reason == Reason::End || arrival.reason == Reason::Crash ? kEndOfTime
                                                                                        : session().time());
        describe(arrival, stopped);
      } catch (const Interrupted &) {
        stopped["description"] = "The search was stopped";
      } catch (const Error &error) {
        write("important", std::string(error.what()) + "\n");
      }
      isMoving_ = false;
      stopped["threadId"] = session().context().stream().thread;
      notify("stopped", std::move(stopped));
    };
  }

  void describe(const Arrival &arrival, Json &stopped) {
    std::string text = arrivalText(session(), arrival);
    if (arrival.returned)
      text += fmt::format("Value returned: {}\n", textOf(session().context(), *arrival.returned));
    write("console", text);
    stopped["reason"] = arrival.reason == Reason::Start   ? "entry"
                        : arrival.reason == Reason::Crash ? "exception"
                                                          : "step";
    if (arrival.reason > Reason::Breakpoint)
      stopped["description"] = stopped["text"] = text.substr(0, text.find('\n'));
    if (!arrival.hit)
      return;
    const Breakpoint &breakpoint = session().breakpoints().all().at(arrival.hit->breakpoint);
    stopped["reason"] = !breakpoint.place                ? "data breakpoint"
                        : breakpoint.place->isFunction() ? "function breakpoint"
                                                         : "breakpoint";
    stopped["hitBreakpointIds"] = Json::array({arrival.hit->breakpoint});
  }

  /// Returns whether the hit is a log point's, whose message it then writes with each `{EXPR}` filled in.
  bool log(const Hit &hit) {
    const auto found = logMessages_.find(hit.breakpoint);
    if (found == logMessages_.end() || hit.isUndecided)
      return false;
    std::string text;
    std::string_view rest = found->second;
    for (size_t open = 0, close = 0;
         (open = rest.find('{')) != rest.npos && (close = rest.find('}', open)) != rest.npos;
         rest.remove_prefix(close + 1)) {
      text += rest.substr(0, open);
      try {
        const Context context = session().context();
        text += textOf(context, valueOf(std::string(rest.substr(open + 1, close - open - 1)), context));
      } catch (const Error &error) {
        text += fmt::format("<error: {}>", error.what());
      }
    }
    showOutputUpTo(hit.time);
    write("console", text + std::string(rest) + "\n");
    return true;
  }

  /// Each piece is shown once, when the session first passes it.
  void showOutputUpTo(TraceTime now) {
    if (!output_) {
      std::deque<PrintedPiece> pieces;
      size_t bytes = 0;
      findOutput(debuggee(), {}, [&](const PrintedPiece &piece) {
        pieces.push_back(piece);
        return (bytes += piece.text.size() + sizeof piece) < kMaxOutputBytes;
      });
      if (bytes >= kMaxOutputBytes)
        pieces.back().text += "\n(`memreel output` has the rest of the program's output)\n";
      output_ = std::move(pieces);
    }
    while (!output_->empty() && output_->front().sighting.time < now) {
      const int descriptor = output_->front().descriptor;
      std::string text;
      for (; !output_->empty() && output_->front().sighting.time < now && output_->front().descriptor == descriptor;
           output_->pop_front())
        text += output_->front().text;
      write(descriptor == 1 ? "stdout" : "stderr", text);
    }
  }

  // Breakpoints.

  /// The file as it lies on this machine.
  std::filesystem::path pathOf(const SourceLocation &location) {
    const auto [entry, isNew] = paths_.try_emplace({location.directory, location.file});
    if (!isNew)
      return entry->second;
    std::filesystem::path path = (std::filesystem::path(location.directory) / location.file).lexically_normal();
    for (const auto &[from, to] : options_.sources.replacements) {
      const std::filesystem::path inside = path.lexically_relative(from);
      if (!inside.empty() && *inside.begin() != "..")
        return entry->second = to / inside;
    }
    return entry->second = path;
  }

  /// Replaces a group of breakpoints. One that cannot be set is answered with the reason.
  Json replaceGroup(const std::string &group, const Json &list, const std::function<Breakpoint(const Json &)> &make) {
    Breakpoints &breakpoints = session().breakpoints();
    for (const uint32_t number : std::exchange(groups_[group], {})) {
      breakpoints.remove(number);
      logMessages_.erase(number);
    }
    Json answers = Json::array();
    for (const Json &wanted : list) {
      try {
        Breakpoint breakpoint = make(wanted);
        Json answer = {{"verified", true}};
        if (const std::string condition = textAt(wanted, "condition"); !condition.empty())
          breakpoint.condition.emplace(condition, debuggee().symbols,
                                       breakpoint.place ? breakpoint.place->anyFunction() : nullptr);
        if (breakpoint.place)
          answer["line"] = breakpoint.place->location().line - lineBase_;
        answer["id"] = groups_[group].emplace_back(breakpoints.add(std::move(breakpoint)));
        if (const std::string message = textAt(wanted, "logMessage"); !message.empty())
          logMessages_[groups_[group].back()] = message;
        answers.push_back(std::move(answer));
      } catch (const Error &error) {
        answers.push_back({{"verified", false}, {"message", error.what()}});
      }
    }
    return {{"breakpoints", std::move(answers)}};
  }

  Json setBreakpoints(const Json &arguments) {
    const auto path = arguments.at("source").at("path").get<std::string>();
    std::map<std::filesystem::path, bool> known;
    const auto isFile = [&](const SourceLocation &location) {
      const auto [entry, isNew] = known.try_emplace(pathOf(location));
      if (std::error_code missing; isNew)
        entry->second = entry->first == path || std::filesystem::equivalent(entry->first, path, missing);
      return entry->second;
    };
    return replaceGroup("file " + path, arguments.value("breakpoints", Json::array()), [&](const Json &wanted) {
      return Breakpoint{CodePlace(debuggee().symbols, isFile, wanted.at("line").get<uint32_t>() + lineBase_, path)};
    });
  }

  Json setFunctionBreakpoints(const Json &arguments) {
    return replaceGroup("functions", arguments.at("breakpoints"), [&](const Json &wanted) {
      return Breakpoint{CodePlace(debuggee().symbols, wanted.at("name").get<std::string>())};
    });
  }

  Json dataBreakpointInfo(const Json &arguments) {
    const auto name = arguments.at("name").get<std::string>();
    try {
      std::optional<Value> value;
      const bool isListed = arguments.contains("variablesReference");
      const Context context = isListed ? handleOf(arguments, "variablesReference").context : contextOf(arguments);
      for (const NamedValue &variable :
           isListed ? listed(handleOf(arguments, "variablesReference")) : std::vector<NamedValue>())
        value = !value && variable.name == name ? variable.value : value;
      watches_.push_back(watchOf(name, value ? *value : valueOf(name, context), context));
    } catch (const Error &error) {
      return {{"dataId", nullptr}, {"description", error.what()}};
    }
    return {{"dataId", std::to_string(watches_.size() - 1)},
            {"description", name},
            {"accessTypes", {"write", "read", "readWrite"}}};
  }

  Json setDataBreakpoints(const Json &arguments) {
    return replaceGroup("data", arguments.at("breakpoints"), [&](const Json &wanted) {
      const std::optional<uint64_t> index = support::parseNumber(textAt(wanted, "dataId"));
      if (!index || *index >= watches_.size())
        throw Error("the data breakpoint belongs to an earlier session; set it again");
      Watch watch = watches_[*index];
      const std::string access = textAt(wanted, "accessType");
      watch.trigger = access == "read"        ? Watch::Trigger::Read
                      : access == "readWrite" ? Watch::Trigger::Access
                                              : Watch::Trigger::Change;
      return Breakpoint{.watch = std::move(watch)};
    });
  }

  // Threads, frames and values.

  size_t addHandle(Handle handle) {
    handles_.push_back(std::move(handle));
    return handles_.size();
  }
  const Handle &handleOf(const Json &arguments, const char *key) const {
    const auto number = arguments.at(key).get<uint64_t>();
    if (number - 1 >= handles_.size())
      throw Error(fmt::format("the {} is not one that was given since the last stop", key));
    return handles_[number - 1];
  }
  Context contextOf(const Json &arguments) {
    return arguments.contains("frameId") ? handleOf(arguments, "frameId").context : session().context();
  }
  static Value valueOf(const std::string &text, const Context &context) {
    return Expression(text, context.symbols(), context.frame().function).evaluate(context);
  }

  Json threads(const Json & /*arguments*/) {
    Json list = Json::array();
    for (const ThreadPlace &thread : session().threads())
      list.push_back(
          {{"id", thread.stream->thread},
           {"name", fmt::format("Thread {} at {}", thread.stream->thread, thread.moment.position().toString())}});
    return {{"threads", std::move(list)}};
  }

  Json stackTrace(const Json &arguments) {
    const auto wanted = arguments.at("threadId").get<uint32_t>();
    Context innermost = session().context();
    std::vector<Frame> frames = session().frames();
    if (wanted != innermost.stream().thread) {
      innermost = session().contextOf(session().threadNumbered(wanted));
      frames = innermost.frames();
    }
    const auto first = arguments.value("startFrame", size_t{0});
    const auto levels = arguments.value("levels", size_t{0});
    Json list = Json::array();
    for (size_t index = first; index < frames.size() && (levels == 0 || index - first < levels); ++index) {
      const SourceLocation &location = *frames[index].location;
      Json frame = {{"id", addHandle({innermost.in(frames[index])})},
                    {"name", shortTypeName(location.function)},
                    {"line", std::max(location.line, 1U) - lineBase_},
                    {"column", std::max(location.column, 1U) - columnBase_}};
      if (!location.file.empty())
        frame["source"] = {{"name", pathOf(location).filename().string()}, {"path", pathOf(location).string()}};
      if (isLibraryCode(location))
        frame["presentationHint"] = "subtle";
      list.push_back(std::move(frame));
    }
    return {{"stackFrames", std::move(list)}, {"totalFrames", frames.size()}};
  }

  Json scopes(const Json &arguments) {
    const Context context = handleOf(arguments, "frameId").context;
    const auto scope = [&](const char *name, const char *hint, Handle::Kind kind) -> Json {
      return {{"name", name},
              {"presentationHint", hint},
              {"expensive", false},
              {"variablesReference", addHandle({context, kind})}};
    };
    Json list = Json::array(
        {scope("Locals", "locals", Handle::Kind::Locals), scope("Arguments", "arguments", Handle::Kind::Arguments)});
    // Editors unfold the first.
    if (context.locals().empty())
      std::swap(list[0], list[1]);
    return {{"scopes", std::move(list)}};
  }

  static std::vector<NamedValue> listed(const Handle &handle) {
    if (handle.value)
      return partsOf(handle.context, *handle.value, kMaxParts);
    return handle.kind == Handle::Kind::Arguments ? handle.context.arguments() : handle.context.locals();
  }

  Json valueJson(const Context &context, const Value &value, const char *key, const Json &arguments, size_t maxParts) {
    const bool isHexadecimal = arguments.value("format", Json::object()).value("hex", false);
    return {{key, textOf(context, value, {isHexadecimal, maxParts})},
            {"type", shortTypeName(value.type->name)},
            {"variablesReference", mayHaveParts(*value.type) ? addHandle({context, Handle::Kind::Parts, value}) : 0}};
  }

  Json variables(const Json &arguments) {
    const Handle handle = handleOf(arguments, "variablesReference");
    Json list = Json::array();
    for (const NamedValue &variable : listed(handle)) {
      list.push_back(valueJson(handle.context, variable.value, "value", arguments, kBrief.maxParts));
      list.back()["name"] = variable.name;
    }
    return {{"variables", std::move(list)}};
  }

  Json evaluate(const Json &arguments) {
    const Context context = contextOf(arguments);
    return valueJson(context, valueOf(arguments.at("expression").get<std::string>(), context), "result", arguments,
                     TextStyle().maxParts);
  }

  LocatingOptions options_;
  AdapterChannel channel_;
  uint64_t sequence_ = 0;
  std::function<void()> sequel_; // what follows the response to the current request
  bool isMoving_ = false;
  bool isDone_ = false;
  // What to take from a line or a column of the source, to give the editor's.
  uint32_t lineBase_ = 0;
  uint32_t columnBase_ = 0;

  std::optional<OpenedTrace> trace_;
  std::optional<Session> session_;
  std::optional<Position> startAt_;
  bool stopsOnEntry_ = false;
  std::map<std::pair<std::string_view, std::string_view>, std::filesystem::path> paths_;
  std::map<std::string, std::vector<uint32_t>> groups_; // the breakpoints that each kind of request has set
  std::map<uint32_t, std::string> logMessages_;
  std::vector<Watch> watches_; // by dataId
  std::vector<Handle> handles_;
  std::optional<std::deque<PrintedPiece>> output_; // that has not been shown
};

} // namespace

int serveDebugAdapter(const LocatingOptions &options) {
  Adapter(options).serve();
  return 0;
}

} // namespace memreel::cli
