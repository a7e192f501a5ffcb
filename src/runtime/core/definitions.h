// Sends the recorder facts that hold for the whole trace.
#pragma once

#include "runtime/core/thread.h"

namespace memreel::runtime {

/// Does nothing for a stream that is not recorded.
void sendDefinition(Thread &thread, format::DefinitionKind kind, const void *fields, size_t fieldBytes,
                    const void *trailing, size_t trailingBytes);

template <class Fields>
void define(Thread &thread, format::DefinitionKind kind, const Fields &fields, const void *trailing = nullptr,
            size_t trailingBytes = 0) {
  sendDefinition(thread, kind, &fields, sizeof fields, trailing, trailingBytes);
}

} // namespace memreel::runtime
