// A forked child must not write to its parent's streams.
//
// The child of a vfork does: its parent waits meanwhile, and it is the parent's memory that the child works on.
#pragma once

namespace memreel::runtime {

/// Lets a later child tell that its memory is a copy.
void markAddressSpace();

/// Call in what may be a forked child, before any traced code runs.
void noticeFork();

/// Whether this is the child of a vfork.
bool borrowsAddressSpace();

/// qemu-user accepts requests that it does not carry out, and turns vfork into fork.
bool isEmulated();

} // namespace memreel::runtime
