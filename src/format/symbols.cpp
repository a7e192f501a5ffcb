#include "format/symbols.h"

#include "format/debug_info.h"
#include "format/transfers.h"

#include <algorithm>
#include <numeric>

namespace memreel::format {
namespace {

using namespace transfers;

template <class Stream>
void transferVariables(Stream &stream, std::vector<VariableSymbol> &variables) {
  each(stream, variables, [&](VariableSymbol &it) {
    numbers(stream, it.name, it.function, it.type, it.file, it.line, it.size, it.offset, it.linked);
    std::adjacent_difference(it.live.begin(), it.live.end(), it.live.begin());
    each(stream, it.live, [&](uint32_t &step) { stream.number(step); });
    std::partial_sum(it.live.begin(), it.live.end(), it.live.begin());
  });
}

template <class Stream>
void transferType(Stream &stream, TypeSymbol &type) {
  numbers(stream, type.code, type.name, type.size, type.alignment, type.element, type.count, type.file, type.line);
  each(stream, type.fields, [&](auto &it) { numbers(stream, it.name, it.type, it.bitOffset, it.bitSize, it.role); });
  each(stream, type.enumerators, [&](auto &it) { numbers(stream, it.name, it.value); });
}

template <class Stream>
void transferSymbols(Stream &stream, Symbols &symbols) {
  each(stream, symbols.strings, [&](auto &text) { stream.rawBytes(text); });
  each(stream, symbols.files, [&](auto &file) { numbers(stream, file.name, file.directory, file.sum); });
  each(stream, symbols.types, [&](auto &type) { transferType(stream, type); });
  transferVariables(stream, symbols.globals);
  transferVariables(stream, symbols.threadLocals);
  each(stream, symbols.functions, [&](FunctionSymbols &function) {
    transferVariables(stream, function.variables);
    each(stream, function.allocations, [&](auto &it) {
      numbers(stream, it.point, it.type, it.flags, it.wrappers);
      if (it.flags & kHasHolder)
        numbers(stream, it.holder);
    });
  });
}

bool isSound(const Symbols &symbols) {
  const size_t strings = symbols.strings.size();
  const size_t files = symbols.files.size();
  const size_t types = symbols.types.size();
  bool sound = true;
  const auto checkVariables = [&](const std::vector<VariableSymbol> &variables) {
    for (const VariableSymbol &it : variables)
      sound &= it.name < strings && it.function < strings && it.type <= types && it.file <= files &&
               std::ranges::is_sorted(it.live);
  };
  for (const SourceFile &file : symbols.files)
    sound &= file.name < strings && file.directory < strings;
  for (size_t index = 0; index < types; ++index) {
    const TypeSymbol &type = symbols.types[index];
    sound &= type.code <= static_cast<uint8_t>(TypeCode::X87) && type.name < strings && type.element <= index &&
             type.file <= files && (type.element != 0 || !type.is(TypeCode::Array));
    for (const FieldSymbol &field : type.fields)
      sound &= field.name < strings && field.type - 1 < types && field.bitSize <= 128;
    for (const EnumeratorSymbol &enumerator : type.enumerators)
      sound &= enumerator.name < strings;
  }
  checkVariables(symbols.globals);
  checkVariables(symbols.threadLocals);
  for (const FunctionSymbols &function : symbols.functions) {
    checkVariables(function.variables);
    for (const AllocationSymbol &allocation : function.allocations)
      sound &= allocation.type <= types && (!(allocation.flags & kHasHolder) || allocation.holder < strings);
  }
  return sound;
}

} // namespace

std::vector<uint8_t> encodeSymbols(Symbols symbols) {
  Writer writer;
  transferSymbols(writer, symbols);
  return std::move(writer.bytes);
}

std::optional<Symbols> decodeSymbols(std::span<const uint8_t> bytes) {
  Reader reader(bytes);
  Symbols symbols;
  transferSymbols(reader, symbols);
  return reader.failed() || !isSound(symbols) ? std::nullopt : std::optional(std::move(symbols));
}

std::optional<std::vector<uint8_t>> lastFieldOfSymbols(std::span<const uint8_t> symbols) {
  Reader reader(symbols);
  Symbols skipped;
  transferSymbols(reader, skipped);
  std::vector<uint8_t> field;
  if (!reader.atEnd()) // as it is in format 1
    reader.rawBytes(field);
  return reader.failed() ? std::nullopt : std::optional(std::move(field));
}

bool isInstalledFile(std::string_view file) {
  for (const std::string_view folder :
       {"/usr/include/", "/usr/local/include/", "/usr/lib/", "/usr/bin/../", "/rustc/", "/rust/deps/"})
    if (file.starts_with(folder))
      return true;
  for (const std::string_view part :
       {"/include/c++/", "-linux-gnu/include/", "/lib/gcc/", "/lib/gcc-cross/", "/lib/clang/", "/lib/rustlib/"})
    if (file.find(part) != std::string_view::npos)
      return true;
  return false;
}

bool isLibrarySource(std::string_view file, std::string_view function) {
  return isInstalledFile(file) || function.starts_with("std::") || function.starts_with("__gnu_cxx::");
}

} // namespace memreel::format
