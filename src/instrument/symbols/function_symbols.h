// The stack variables and the allocating calls of one function.
#pragma once

#include "instrument/recording/recipe_builder.h"
#include "instrument/symbols/allocations.h"
#include "instrument/symbols/symbol_table.h"

namespace memreel::instrument {

/// Also links the variables that the recipe does not, and sets the flags of each call's point.
format::FunctionSymbols describeFunction(Plan &plan, const FunctionVariables &variables,
                                         const AllocationNotes &allocations, BuiltRecipe &built, SourceTable &sources,
                                         SymbolTable &table);

} // namespace memreel::instrument
