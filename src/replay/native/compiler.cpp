#include "replay/native/compiler.h"

namespace memreel::replay {

std::unique_ptr<NativeCompiler> NativeCompiler::create() { return nullptr; }

} // namespace memreel::replay
