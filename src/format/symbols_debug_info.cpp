#include "format/debug_info.h"
#include "format/recipe_codec.h"
#include "format/transfers.h"

namespace memreel::format {
namespace {

using namespace transfers;

template <class Stream>
void transferFunction(Stream &stream, FunctionDebugInfo &function, std::vector<uint8_t> &operations) {
  stream.number(function.flags);
  each(stream, function.scopes, [&](auto &it) { numbers(stream, it.parent, it.isFunction, it.resultType); });
  each(stream, function.variables,
       [&](auto &it) { numbers(stream, it.name, it.type, it.scope, it.argument, it.line, it.isReference); });
  each(stream, function.pieces,
       [&](auto &it) { numbers(stream, it.variable, it.offset, it.size, it.home, it.storage); });
  uint32_t previous = 0;
  each(stream, function.actions, [&](DebugAction &it) {
    uint32_t distance = it.instruction - previous;
    numbers(stream, distance, it.code, it.target, it.source, it.size);
    it.instruction = previous += distance;
  });
  stream.rawBytes(operations);
}

template <class Stream>
void transferModule(Stream &stream, ModuleDebugInfo &module) {
  each(stream, module.functions, [&](auto &bytes) { stream.rawBytes(bytes); });
  each(stream, module.literals,
       [&](auto &list) { each(stream, list, [&](auto &it) { numbers(stream, it.linked, it.contents); }); });
  each(stream, module.contents, [&](InitialContents &it) {
    numbers(stream, it.global, it.isConstant, it.descriptor, it.size);
    stream.rawBytes(it.bytes);
    each(stream, it.unknown, [&](uint64_t &number) { stream.number(number); });
  });
  each(stream, module.aliases, [&](auto &it) { numbers(stream, it.name, it.type); });
  each(stream, module.details, [&](TypeDetail &it) {
    numbers(stream, it.type, it.tagOffset, it.tagSize);
    each(stream, it.parameters, [&](uint32_t &type) { stream.number(type); });
    each(stream, it.variants, [&](auto &each) { numbers(stream, each.name, each.type, each.hasTag, each.tag); });
  });
}

} // namespace

std::vector<uint8_t> encodeFunctionDebugInfo(FunctionDebugInfo function) {
  std::vector<uint8_t> operations = encodeRecipe(std::move(function.operations));
  Writer writer;
  transferFunction(writer, function, operations);
  return std::move(writer.bytes);
}

std::optional<FunctionDebugInfo> decodeFunctionDebugInfo(std::span<const uint8_t> bytes) {
  Reader reader(bytes);
  FunctionDebugInfo function;
  std::vector<uint8_t> encodedOperations;
  transferFunction(reader, function, encodedOperations);
  std::optional<Recipe> operations = reader.failed() ? std::nullopt : decodeRecipe(encodedOperations);
  if (!operations)
    return std::nullopt;
  function.operations = std::move(*operations);
  return function;
}

void appendDebugInfo(std::vector<uint8_t> &symbols, ModuleDebugInfo module) {
  Writer field;
  transferModule(field, module);
  Writer whole{std::move(symbols)};
  whole.rawBytes(field.bytes);
  symbols = std::move(whole.bytes);
}

std::optional<ModuleDebugInfo> decodeDebugInfo(std::span<const uint8_t> symbols) {
  const std::optional<std::vector<uint8_t>> bytes = lastFieldOfSymbols(symbols);
  if (!bytes)
    return std::nullopt;
  ModuleDebugInfo module;
  if (bytes->empty())
    return module;
  Reader reader(*bytes);
  transferModule(reader, module);
  return reader.failed() ? std::nullopt : std::optional(std::move(module));
}

} // namespace memreel::format
