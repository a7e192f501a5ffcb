// Builds the code that reaches the runtime and its state, as format/abi.h lays them out.
#pragma once

#include "format/abi.h"
#include "instrument/recording/record_module.h"

#include <llvm/IR/IRBuilder.h>

namespace memreel::instrument {

/// Offsets from a thread's state.
namespace field {
inline constexpr int64_t kProgress = offsetof(format::StreamSlot, progress);
inline constexpr int64_t kPollAt = offsetof(format::StreamSlot, pollAt);
inline constexpr int64_t kAnnounced = offsetof(format::StreamSlot, announced);
inline constexpr int64_t kTop = abi::kHeadOffset + int64_t{offsetof(abi::ThreadHead, top)};
inline constexpr int64_t kPollFrame = abi::kHeadOffset + int64_t{offsetof(abi::ThreadHead, pollFrame)};
inline constexpr int64_t kPollFunction = abi::kHeadOffset + int64_t{offsetof(abi::ThreadHead, pollFunction)};
inline constexpr int64_t kPollPoint = abi::kHeadOffset + int64_t{offsetof(abi::ThreadHead, pollPoint)};
inline constexpr int64_t kPollShape = abi::kHeadOffset + int64_t{offsetof(abi::ThreadHead, pollShape)};
inline constexpr int64_t kPollWords = abi::kHeadOffset + int64_t{offsetof(abi::ThreadHead, pollWords)};
} // namespace field

enum class Saves : uint8_t { Usual, Everything };

class RuntimeInterface {
public:
  RuntimeInterface(llvm::Module &module, const RecordingOptions &options);

  const RecordingOptions &options() const { return options_; }
  uint64_t mirrorMask() const { return (uint64_t{1} << options_.mirrorBits) - 1; }

  /// The running thread's state. A call may move a fiber to another thread, so this is never reused across one.
  llvm::Value *loadState(llvm::IRBuilderBase &builder) const;
  llvm::CallInst *callHook(llvm::IRBuilderBase &builder, llvm::StringRef name, Saves saves, llvm::Type *result,
                           llvm::ArrayRef<llvm::Value *> arguments) const;
  /// `value` itself, unless it is a stand-in that announcedTarget made.
  llvm::Value *materialize(llvm::IRBuilderBase &builder, llvm::Value *value) const;

private:
  bool hasLargeCode() const { return module_.getCodeModel() == llvm::CodeModel::Large; }

  llvm::Module &module_;
  RecordingOptions options_;
  bool isX86_;
};

/// A private variable of zeros in abi::kSlotSection.
llvm::GlobalVariable &addSlot(llvm::Module &module, size_t bytes, llvm::StringRef name);

/// The address that a call announces. If the callee may be in another object, this is a stand-in for where the call
/// instruction jumps to: the function, or its PLT stub.
llvm::Value *announcedTarget(llvm::CallBase &call);

inline llvm::Value *at(llvm::IRBuilderBase &builder, llvm::Value *base, int64_t offset) {
  return offset == 0 ? base : builder.CreatePtrAdd(base, builder.getInt64(offset));
}

inline llvm::Value *loadWord(llvm::IRBuilderBase &builder, llvm::Value *base, int64_t offset) {
  return builder.CreateLoad(builder.getInt64Ty(), at(builder, base, offset));
}

/// Volatile, since the recorder and signal handlers may look at any time.
inline void storeAt(llvm::IRBuilderBase &builder, llvm::Value *value, llvm::Value *base, int64_t offset) {
  builder.CreateAlignedStore(value, at(builder, base, offset), llvm::Align(1), true);
}

/// Splits the block at `builder`, which then stands in a new block that runs only if `condition` holds.
void enterColdPath(llvm::IRBuilderBase &builder, llvm::Value *condition);

} // namespace memreel::instrument
