// The statements, scopes and variables of one function, for a debugger.
#pragma once

#include "format/debug_info.h"
#include "instrument/recording/recipe_builder.h"
#include "instrument/symbols/symbol_table.h"

namespace memreel::instrument {

/// Call it after describeFunction, which links the stack variables, and before any code is added to the function.
format::FunctionDebugInfo describeForDebugger(const Plan &plan, const BuiltRecipe &built, SourceTable &sources,
                                              SymbolTable &table);

} // namespace memreel::instrument
