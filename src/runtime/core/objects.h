// The instrumented executable and libraries of this process. Outside a recording, the runtime does nothing for them.
#pragma once

namespace memreel::runtime {

/// If the process is recorded, switches every loaded object to its traced bodies. That cannot be left to each object's
/// own constructor, since an earlier constructor may call into it.
void startObjects();

} // namespace memreel::runtime
