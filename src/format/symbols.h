// What a module says about its types, variables and allocations. Names and scopes are indices of strings; a type or
// a file is one more than its index, or zero for none.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace memreel::format {

struct SourceFile {
  uint32_t name = 0;
  uint32_t directory = 0;
  uint64_t sum = 0; // of its contents, or zero if that is not known
};

/// The numbers are part of the file format.
enum class TypeCode : uint8_t { Signed, Unsigned, Bool, Char, Float, Pointer, Enum, Array, Struct, Union, Opaque, X87 };

struct FieldSymbol {
  uint32_t name = 0;
  uint32_t type = 0;
  uint64_t bitOffset = 0;
  uint32_t bitSize = 0; // zero unless it is a bit-field
  uint8_t role = kMember;

  /// The numbers are part of the file format.
  enum Role : uint8_t { kMember, kBase, kVirtualBase };
  bool isBase() const { return role != kMember; }
  bool isVirtualBase() const { return role == kVirtualBase; }
};

struct EnumeratorSymbol {
  uint32_t name = 0;
  uint64_t value = 0;
};

struct TypeSymbol {
  uint8_t code = static_cast<uint8_t>(TypeCode::Opaque);
  uint32_t name = 0; // for a pointer or an array, empty if it follows from the element's
  uint64_t size = 0;
  uint64_t alignment = 1;
  uint32_t element = 0; // an earlier type
  uint64_t count = 0;
  uint32_t file = 0;
  uint32_t line = 0;
  std::vector<FieldSymbol> fields{};
  std::vector<EnumeratorSymbol> enumerators{};

  bool is(TypeCode other) const { return code == static_cast<uint8_t>(other); }
};

/// A variable, or one part of it if the optimiser has split it.
struct VariableSymbol {
  uint32_t name = 0;     // empty for what the compiler made up
  uint32_t function = 0; // the name of the one that declares it, or empty
  uint32_t type = 0;
  uint32_t file = 0;
  uint32_t line = 0;
  uint64_t size = 0;   // of the part
  uint64_t offset = 0; // of the part in the type
  // Only on the stack:
  uint32_t linked = 0; // the constant that holds its distance from the frame
  /// The locations at which its bytes may be its own, as the starts and ends of rising runs. Empty for everywhere.
  std::vector<uint32_t> live{};
};

enum AllocationFlags : uint8_t {
  kAllocates = 1, // the callee is an allocator itself, so the block is what the call yields
  kArray = 2,     // of `type`
  kIndirect = 4,  // through a pointer, so the callee may be one
  kHasHolder = 8,
};

/// A call that may yield a new block.
struct AllocationSymbol {
  uint32_t point = 0;
  uint32_t type = 0;
  uint8_t flags = 0;
  uint32_t wrappers = 0; // how many of its innermost positions lie in functions that only pass the block on
  uint32_t holder = 0;   // with kHasHolder, a string: the variable or field that gets the block, or its container
};

struct FunctionSymbols {
  std::vector<VariableSymbol> variables;
  std::vector<AllocationSymbol> allocations;
};

struct Symbols {
  std::vector<std::string> strings;
  std::vector<SourceFile> files;
  std::vector<TypeSymbol> types;
  std::vector<VariableSymbol> globals;
  std::vector<VariableSymbol> threadLocals;
  std::vector<FunctionSymbols> functions; // one for each recipe
};

std::vector<uint8_t> encodeSymbols(Symbols symbols);
/// Every string, file and type that the result refers to exists.
std::optional<Symbols> decodeSymbols(std::span<const uint8_t> bytes);

/// Follows a function's name in that of the code which OpenMP has moved out of it.
inline constexpr std::string_view kParallelRegion = " (parallel region)";

/// Whether a source file came with the system, a compiler or a standard library.
bool isInstalledFile(std::string_view file);
/// Whether code belongs to the language's library or to an installed one, and not to the program.
bool isLibrarySource(std::string_view file, std::string_view function);

} // namespace memreel::format
