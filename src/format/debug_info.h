// What a debugger needs of a module, beyond its Symbols: statements, scopes, where each variable's value comes from,
// and the initial contents of globals. Strings and types are those of the Symbols, and locations those of the recipes.
//
// The program runs none of this. A debugger runs a function's *actions* between the instructions of its recipe. They
// keep the variables in *debug registers*, which each call has beside the recipe's.
#pragma once

#include "format/recipe.h"

#include <optional>
#include <span>

namespace memreel::format {

/// A function, one inlined copy of a function, or a block. Scope 0 is the recipe's own function.
struct DebugScope {
  uint32_t parent = 0; // an earlier scope; for an inlined function, the one with the call
  uint8_t isFunction = 0;
  uint32_t resultType = 0;
};

struct DebugVariable {
  uint32_t name = 0;
  uint32_t type = 0;
  uint32_t scope = 0;
  uint32_t argument = 0; // its position from 1, or zero for a local
  uint32_t line = 0;
  uint8_t isReference = 0; // its type is then a pointer
};

/// Some bytes of a variable. Where pieces overlap, the one that was bound last counts.
struct DebugPiece {
  uint32_t variable = 0;
  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t home = 0;    // one more than the linked constant that has its fixed distance from the frame, or zero
  uint32_t storage = 0; // the debug register that its bindings are copied to
};

/// The numbers are part of the file format.
enum class ActionKind : uint8_t {
  Statement,   // code of the location `target` starts, in the scope `source`
  Capture,     // `size` words of the recipe's operand `source` go to the debug register `target`
  TakeResult,  // likewise for what the last call has returned, if its callee was traced
  TakeAddress, // likewise for the frame's address plus the linked constant `source`
  Compute,     // runs instruction number `source` of FunctionDebugInfo::operations
  BindValue,   // the piece `target` holds `size` bytes of the debug registers from `source` on
  BindAddress, // it lies at the address in the debug register `source`
  BindHome,    // it lies in its variable's home again
  BindNothing, // the optimiser has kept no value for it
  BindUnseen,  // it has a value that the trace lacks
  Argument, // the next call has the debug register `source` as a further argument, which is a double if `size` is set
  Print,    // that call prints in the PrintStyle `target`, and the argument `source` is what it prints
};

/// How a call of the library makes text of its arguments. The numbers are part of the file format.
enum class PrintStyle : uint8_t {
  // A Note::Output follows these, with the descriptor and the length.
  Format,
  FormatWithList,
  Line,
  Text,
  Character,
  Bytes,
  Vectors,
  // The first argument of these is a std::ostream.
  StreamBytes,
  StreamText,
  StreamCharacter,
  StreamShort,
  StreamInt,
  StreamLong,
  StreamUnsigned,
  StreamFloat,
  StreamDouble,
  StreamBool,
  StreamPointer,
  StreamNewline,
  StreamUnknown,
};

struct DebugAction {
  uint32_t instruction = 0; // it runs just before this one of the recipe
  uint8_t code = 0;
  uint32_t target = 0;
  uint32_t source = 0;
  uint32_t size = 0;

  ActionKind kind() const { return static_cast<ActionKind>(code); }
};

/// Ties a linked constant to one of ModuleDebugInfo::contents, so that a reader learns where that lies.
struct LinkedContents {
  uint32_t linked = 0;
  uint32_t contents = 0;
};

enum FunctionDebugFlags : uint8_t {
  kReturnsTwice = 1, // it calls setjmp or the like, so control may go back without a jump in the recipe
  kSwitchesStacks = 2,
  kPrints = 4, // it has a Print action
};

struct FunctionDebugInfo {
  uint8_t flags = 0;
  std::vector<DebugScope> scopes;
  std::vector<DebugVariable> variables;
  std::vector<DebugPiece> pieces;
  std::vector<DebugAction> actions; // by instruction
  Recipe operations;                // over the debug registers, with no linked constants
};

/// The bytes that a global or a literal starts with.
struct InitialContents {
  uint32_t global = 0; // one more than its index in Symbols::globals, or zero for a literal
  uint8_t isConstant = 0;
  uint8_t descriptor = 0; // of std::cout, std::cerr or std::clog, which have no contents here
  uint64_t size = 0;
  std::vector<uint8_t> bytes{};    // the rest are zero
  std::vector<uint64_t> unknown{}; // pairs of an offset and a size: addresses, which only the linker knew
};

struct TypeAlias {
  uint32_t name = 0;
  uint32_t type = 0;
};

/// One of the kinds of value that a Rust enum may hold. The offsets of its fields count from the start of the enum.
struct EnumVariant {
  uint32_t name = 0;
  uint32_t type = 0;
  uint8_t hasTag = 0; // if not, it is the one for every tag that no other has
  uint64_t tag = 0;
};

/// What it takes to show a container or a Rust enum by its contents.
struct TypeDetail {
  uint32_t type = 0;
  std::vector<uint32_t> parameters{}; // the types among its template arguments
  uint32_t tagOffset = 0;
  uint32_t tagSize = 0;
  std::vector<EnumVariant> variants{};
};

struct ModuleDebugInfo {
  /// For each recipe, an encoded FunctionDebugInfo, so that a reader decodes only those that it needs.
  std::vector<std::vector<uint8_t>> functions;
  std::vector<std::vector<LinkedContents>> literals; // for each recipe
  std::vector<InitialContents> contents;
  std::vector<TypeAlias> aliases;
  std::vector<TypeDetail> details;
};

std::vector<uint8_t> encodeFunctionDebugInfo(FunctionDebugInfo function);
/// Checks only the syntax.
std::optional<FunctionDebugInfo> decodeFunctionDebugInfo(std::span<const uint8_t> bytes);

/// The debug information is the last field of a module's encoded Symbols.
void appendDebugInfo(std::vector<uint8_t> &symbols, ModuleDebugInfo module);
/// It is empty for a module of format 1. Checks only the syntax.
std::optional<ModuleDebugInfo> decodeDebugInfo(std::span<const uint8_t> symbols);
/// In symbols.cpp: the bytes of that last field.
std::optional<std::vector<uint8_t>> lastFieldOfSymbols(std::span<const uint8_t> symbols);

} // namespace memreel::format
