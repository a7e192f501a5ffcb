// How `memreel cargo` instructs the program that stands between cargo and rustc or rustdoc.
#pragma once

namespace memreel::toolchain {

inline constexpr const char *kRustWrapper = "rust-wrapper";

inline constexpr const char *kRustFlagsVariable = "MEMREEL_RUST_FLAGS";
inline constexpr const char *kHostFlagsVariable = "MEMREEL_RUST_HOST_FLAGS"; // for build scripts and procedural macros
inline constexpr char kRustFlagSeparator = '\x1f';
// What the user had set in the variables that now name the wrapper.
inline constexpr const char *kNextWrapperVariable = "MEMREEL_RUST_NEXT_WRAPPER";
/// Set only if just the workspace is traced.
inline constexpr const char *kNextWorkspaceWrapperVariable = "MEMREEL_RUST_NEXT_WORKSPACE_WRAPPER";
inline constexpr const char *kRustdocVariable = "MEMREEL_RUSTDOC";

} // namespace memreel::toolchain
