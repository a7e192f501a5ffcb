// Completes the moments of findings, and picks the line that a user should read first.
#pragma once

#include "errors/error.h"

namespace memreel::errors {

/// Gives each moment its location and stack, with one replay for each epoch that has any to fill in.
void completeMoments(const Trace &trace, std::span<Finding> findings, unsigned jobs);

/// The innermost frame that is in no system header or standard library, or null.
const SourceLocation *ownFrame(const Moment &moment);
/// That, or else the moment's own location, which may be null too.
const SourceLocation *leadingFrame(const Moment &moment);
/// Null if it has no position.
const Stream *streamOf(const Trace &trace, const Moment &moment);

} // namespace memreel::errors
