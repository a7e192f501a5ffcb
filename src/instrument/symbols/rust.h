// What Rust's debug information says in its own way.
#pragma once

#include "instrument/symbols/allocations.h"

namespace memreel::instrument {

/// The T of a generic type or function, or null.
const llvm::DIType *firstTypeArgument(llvm::DITemplateParameterArray parameters);

/// None unless the call is part of how Rust's library allocates. Box and Vec know the type; what they call does not.
std::optional<Allocation> rustAllocation(const llvm::CallBase &call);

/// The tag and the variants of an enum that holds data, or null for any other type.
const llvm::DICompositeType *variantsOf(const llvm::DICompositeType &type);

/// A tuple's fields are `__0` and so on in debug information.
llvm::StringRef rustFieldName(llvm::StringRef name);

} // namespace memreel::instrument
