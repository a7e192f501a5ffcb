#include "replay/module.h"

#include "format/limits.h"
#include "format/log.h"
#include "format/recipe_codec.h"
#include "replay/recipe_check.h"

#include <fmt/format.h>
#include <zstd.h>

namespace memreel::replay {
namespace {

using format::Opcode;

/// No real module packs this well, so a small file cannot ask for much memory.
constexpr uint64_t kMaxCompressionRatio = 4096;

// How a recipe names what a Predict stands for. These words are part of the file format.
constexpr std::string_view kStackAddress = "stack address";
constexpr std::string_view kThreadLocalAddress = "threadlocal.address";
constexpr std::string_view kNoRulePrefix = "no rule for ";

std::optional<format::ModuleRecipes> unpack(std::span<const uint8_t> encoded) {
  if (encoded.empty())
    return std::nullopt;
  const auto packing = static_cast<format::ModulePacking>(encoded.front());
  encoded = encoded.subspan(1);
  if (packing == format::ModulePacking::Plain)
    return format::decodeModule(encoded);
  const uint64_t size = ZSTD_getFrameContentSize(encoded.data(), encoded.size());
  if (packing != format::ModulePacking::Zstd || size > format::kMaxModuleBytes ||
      size > encoded.size() * kMaxCompressionRatio)
    return std::nullopt;
  std::vector<uint8_t> plain(size);
  if (ZSTD_decompress(plain.data(), plain.size(), encoded.data(), encoded.size()) != size)
    return std::nullopt;
  return format::decodeModule(plain);
}

SiteKind kindOf(const format::Instruction &instruction) {
  switch (instruction.opcode) {
  case Opcode::Load:
  case Opcode::Read:
    return SiteKind::Read;
  case Opcode::Store:
  case Opcode::Copy:
  case Opcode::Fill:
  case Opcode::Written:
    return SiteKind::Write;
  case Opcode::Call:
    return instruction.flags & format::kTail ? SiteKind::Other : SiteKind::Call;
  case Opcode::Return:
    return SiteKind::Return;
  default:
    return SiteKind::Other;
  }
}

LogCause logCauseOf(const format::Instruction &instruction, std::string_view name) {
  switch (instruction.opcode) {
  case Opcode::Predict:
    return name == kStackAddress                                      ? LogCause::StackAddress
           : name.find(kThreadLocalAddress) != std::string_view::npos ? LogCause::ThreadLocalAddress
                                                                      : LogCause::NoRule;
  case Opcode::Call:
    return LogCause::CallResult;
  case Opcode::Store:
  case Opcode::Pin:
    return LogCause::NanBits;
  default:
    return LogCause::Miss;
  }
}

} // namespace

void throwMalformed(std::string_view what) {
  throw Error(fmt::format("the trace holds {}; it is damaged, so record it again", what));
}

std::string_view ReplaySite::operationWithoutRule() const {
  return logsFor.substr(logsFor.starts_with(kNoRulePrefix) ? kNoRulePrefix.size() : 0);
}

Module::Module(std::span<const uint8_t> encoded, std::atomic<uint32_t> &siteCount) : siteCount_(siteCount) {
  auto recipes = unpack(encoded);
  if (!recipes || recipes->mirrorBits > format::kMaxMirrorBits)
    throwMalformed("recipes that cannot be decoded");
  recipes_ = std::move(*recipes);
  const auto text = [this](uint32_t index) -> std::string_view {
    if (index >= recipes_.strings.size())
      throwMalformed("a source position without its name");
    return recipes_.strings[index];
  };
  locations_.reserve(recipes_.locations.size());
  for (const format::Location &at : recipes_.locations) {
    if (at.inlinedAt > locations_.size())
      throwMalformed("a source position that is inlined into itself");
    locations_.push_back({text(at.function), text(at.file), text(at.directory), at.line, at.column,
                          at.inlinedAt ? &locations_[at.inlinedAt - 1] : nullptr});
  }
  for (const format::Untraced &code : recipes_.untraced)
    if (code.reason >= recipes_.strings.size() || code.location >= locations_.size())
      throwMalformed("untraced code without its position");
  functions_.resize(recipes_.functions.size());
}

void Module::listUntraced(std::vector<UntracedCode> &list) const {
  for (const format::Untraced &code : recipes_.untraced)
    list.push_back({recipes_.strings[code.reason], &locations_[code.location]});
}

const FunctionCode &Module::function(uint32_t index) const {
  const std::lock_guard lock(mutex_);
  if (index >= functions_.size())
    throwMalformed("a function without its recipe");
  if (!functions_[index]) {
    auto recipe = format::decodeRecipe(recipes_.functions[index]);
    if (!recipe || !isSafeToRun(*recipe, recipes_))
      throwMalformed("a recipe that is not safe to run");
    auto code = std::make_unique<FunctionCode>();
    code->recipe = std::move(*recipe);
    addSites(*code);
    functions_[index] = std::move(code);
  }
  return *functions_[index];
}

std::string_view Module::logsFor(const format::Instruction &instruction) const {
  switch (instruction.opcode) {
  case Opcode::Predict:
    return recipes_.strings[instruction.target];
  case Opcode::Call:
    return "result of a call";
  case Opcode::Load:
    return "load";
  case Opcode::Store:
  case Opcode::Pin:
    return "bits of a NaN";
  case Opcode::Read:
    return "read by the C library";
  default:
    return instruction.flags & format::kLibrary ? "copy or write by the C library" : "copy";
  }
}

void Module::addSites(FunctionCode &code) const {
  for (const format::Instruction &in : code.recipe.instructions) {
    if (!format::takesOneTick(in.opcode) && !format::isRange(in.opcode))
      continue;
    const bool hasSize = in.opcode == Opcode::Load || in.opcode == Opcode::Store;
    ReplaySite site{{.location = &locations_[in.location],
                     .size = hasSize ? in.size : 0,
                     .kind = SiteKind::Read,
                     .atomic = (in.flags & format::kAtomic) != 0,
                     .range = (in.flags & format::kRange) != 0,
                     .library = (in.flags & format::kLibrary) != 0,
                     .streaming = in.opcode == Opcode::Store && in.fromBits == format::kStreaming}};
    site.logsFor = logsFor(in);
    site.logs = logCauseOf(in, site.logsFor);
    site.note = in.opcode == Opcode::Tick ? static_cast<format::Note>(in.immediate) : format::Note::None;
    site.order = site.atomic ? static_cast<format::MemoryOrder>(in.bits) : format::MemoryOrder::Unknown;
    site.updates = (in.flags & format::kUpdate) != 0;
    site.defines = (in.flags & format::kDefines) != 0;
    site.callee = format::namesCallee(in.opcode) && in.target != 0 ? &recipes_.callees[in.target - 1] : nullptr;
    if (in.opcode == Opcode::Copy)
      code.sites.push_back(site);
    site.kind = kindOf(in);
    ReplaySite first = site;
    first.givesFrame = in.opcode == Opcode::Predict && in.result == 0 && in.size == sizeof(uint64_t);
    first.isTailCall = in.opcode == Opcode::Call && (in.flags & format::kTail);
    code.sites.push_back(first);
    site.kind = SiteKind::Other;
    site.isCalledAgain = in.opcode == Opcode::Return;
    site.callsUntraced = first.callsUntraced = in.opcode == Opcode::Call;
    if (site.isCalledAgain || site.callsUntraced)
      code.sites.push_back(site);
    if (first.callsUntraced)
      code.sites.push_back(first);
  }
  uint32_t id = siteCount_.fetch_add(code.sites.size());
  for (ReplaySite &site : code.sites)
    site.id = id++;
}

} // namespace memreel::replay
