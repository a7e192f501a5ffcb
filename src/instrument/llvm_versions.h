// What LLVM 18 lacks, or spells differently from later versions.
#pragma once

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace memreel::instrument {

#if LLVM_VERSION_MAJOR >= 19

using VariableRecord = llvm::DbgVariableRecord;

/// The debug records just before the instruction.
inline auto recordsAt(const llvm::Instruction &instruction) { return filterDbgVars(instruction.getDbgRecordRange()); }
inline auto assignmentsBy(const llvm::Instruction &store) { return llvm::at::getDVRAssignmentMarkers(&store); }
/// LLVM 19's own test cannot be asked of a constant record.
inline bool isDeclaration(const VariableRecord &record) {
  return record.getType() == VariableRecord::LocationType::Declare;
}

/// Attributes that promise something of a value, and make it poison if that is false.
inline constexpr llvm::Attribute::AttrKind kValuePromises[] = {llvm::Attribute::NoFPClass, llvm::Attribute::Range};

#else

/// LLVM 18 describes a variable by the call of an intrinsic. This gives it the interface of a debug record.
class VariableRecord : public llvm::DbgVariableIntrinsic {
public:
  bool isDbgAssign() const { return getIntrinsicID() == llvm::Intrinsic::dbg_assign; }
  bool isDbgValue() const { return getIntrinsicID() == llvm::Intrinsic::dbg_value; }
  bool isDbgDeclare() const { return getIntrinsicID() == llvm::Intrinsic::dbg_declare; }

  llvm::Value *getAddress() const { return assignment().getAddress(); }
  llvm::DIExpression *getAddressExpression() const { return assignment().getAddressExpression(); }
  llvm::Metadata *getRawAssignID() const { return assignment().getRawAssignID(); }
  bool isKillAddress() const { return assignment().isKillAddress(); }

  static bool classof(const llvm::Value *value) { return isa<llvm::DbgVariableIntrinsic>(value); }

private:
  const llvm::DbgAssignIntrinsic &assignment() const {
    return *cast<llvm::DbgAssignIntrinsic>(static_cast<const llvm::Value *>(this));
  }
};

inline llvm::MutableArrayRef<VariableRecord> recordsAt(const llvm::Instruction &instruction) {
  auto *record = dyn_cast<VariableRecord>(const_cast<llvm::Instruction *>(&instruction));
  return {record, record ? size_t{1} : 0};
}

inline auto assignmentsBy(const llvm::Instruction &store) {
  return map_range(llvm::at::getAssignmentMarkers(&store),
                   [](llvm::Value *assignment) { return cast<VariableRecord>(assignment); });
}

inline bool isDeclaration(const VariableRecord &record) { return record.isDbgDeclare(); }

inline constexpr llvm::Attribute::AttrKind kValuePromises[] = {llvm::Attribute::NoFPClass};

#endif

} // namespace memreel::instrument
