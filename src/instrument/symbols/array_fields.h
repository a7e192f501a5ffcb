// Finds the accesses and library calls that the source aims at an array inside a struct, so that the error checker can
// tell when one runs into the next field.
//
// Optimised code no longer says which field a pointer was made from. So this looks before the optimiser does, and
// leaves metadata, which goes if the instruction is merged or replaced. The last field of a struct, a union's members
// and arrays of one element are left alone, since programs reach past those on purpose.
#pragma once

#include <llvm/IR/Module.h>

namespace memreel::instrument {

void noteArrayFields(llvm::Module &module);

struct IndexedField {
  uint32_t structBytes;
  uint32_t offset;
  uint32_t bytes;
};
/// For a load or store of `record.array[i]`.
std::optional<IndexedField> indexedFieldOf(const llvm::Instruction &instruction);

/// For a call: the arguments that point into such an array, each with the bytes from there to the array's end.
llvm::SmallVector<std::pair<unsigned, uint64_t>, 2> fieldRoomsOf(const llvm::Instruction &instruction);

} // namespace memreel::instrument
