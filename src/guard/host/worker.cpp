#include "guard/host/worker.h"

#include "guard/host/crash.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace memreel::guard {
namespace {

Path workerPath(int version) { return partsFolder() / fmt::format("guard-worker-{}", version); }

Reply failedReply(const Outcome &outcome, int version) {
  Reply reply;
  const std::optional<Crash> crash = findCrash(outcome);
  reply.crashed = crash.has_value();
  if (outcome.stopped())
    reply.error = "out of time";
  else if (crash)
    reply.error = fmt::format("LLVM {} crashed{}{}{}", version, crash->pass.empty() ? "" : " in '" + crash->pass + "'",
                              crash->function.empty() ? "" : " on " + visible(crash->function),
                              crash->message.empty() ? "" : ": " + visible(crash->message));
  else
    reply.error = fmt::format("LLVM {} failed: {}", version, firstError(outcome));
  return reply;
}

} // namespace

struct Worker::Request {
  nlohmann::json fields;
};

std::vector<Worker> Worker::installed(Deadline deadline) {
  std::vector<Worker> workers;
  for (const int version : {MEMREEL_LLVM_VERSIONS})
    if (isFile(workerPath(version)))
      workers.push_back(Worker(version, deadline));
  return workers;
}

Reply Worker::ask(const Request &request, const IrFile &input, const Path &output) const {
  Words command{workerPath(version_), request.fields.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                input.path, input.name};
  if (!output.empty())
    command.push_back(output);
  const Outcome outcome = run(command, {.deadline = deadline_});
  const auto fields = nlohmann::json::parse(outcome.out, nullptr, /*allow_exceptions=*/false);
  if (!outcome.succeeded() || !fields.is_object())
    return failedReply(outcome, version_);

  Reply reply;
  reply.error = fields.value("error", "");
  reply.warnings = outcome.err;
  reply.triple = fields.value("triple", "");
  reply.isAArch64 = fields.value("aarch64", false);
  reply.isKnownTarget = fields.value("knownTarget", false);
  reply.isBitcode = fields.value("bitcode", false);
  reply.isBlank = fields.value("blank", false);
  reply.guarded = fields.value("guarded", 0U);
  reply.instruction = fields.value("instruction", "");
  for (const nlohmann::json &hit : fields.value("hits", nlohmann::json::array()))
    reply.hits.push_back(
        {hit["function"], hit["demangled"], hit["file"], hit["line"], hit["instruction"], hit["register"]});
  return reply;
}

Reply Worker::read(const IrFile &input, const std::string &triple) const {
  return ask({{{"action", "read"}, {"triple", triple}}}, input);
}

Reply Worker::check(const IrFile &input, const CheckSettings &settings) const {
  return ask({{{"action", "check"},
               {"triple", settings.triple},
               {"cpu", settings.cpu},
               {"features", settings.features},
               {"level", settings.level},
               {"globalIsel", settings.globalIsel},
               {"optimizeFirst", settings.optimizeFirst}}},
             input);
}

Reply Worker::fix(const IrFile &input, const std::string &triple, const Path &output, bool asBitcode) const {
  return ask({{{"action", "fix"}, {"triple", triple}, {"bitcode", asBitcode}}}, input, output);
}

Reply Worker::print(const IrFile &input, const Path &output) const {
  return ask({{{"action", "read"}, {"bitcode", false}}}, input, output);
}

Reply Worker::isolate(const IrFile &input, const std::string &function, const Path &output) const {
  return ask({{{"action", "isolate"}, {"function", function}}}, input, output);
}

Reply Worker::markOptNone(const IrFile &input, const std::string &function, const Path &output) const {
  return ask({{{"action", "optnone"}, {"function", function}}}, input, output);
}

Reply Worker::removeInstruction(const IrFile &input, unsigned index, const Path &output) const {
  return ask({{{"action", "remove"}, {"index", index}}}, input, output);
}

} // namespace memreel::guard
