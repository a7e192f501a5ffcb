// Gives the threads of a recorded program room for their traced frames, and lets the program see that room.
#include "runtime/core/process.h"
#include "runtime/interpose/next.h"
#include "runtime/stack_room.h"

namespace memreel::runtime {
namespace {

bool hasOwnStack(const pthread_attr_t &attributes) {
  void *low = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &low, &bytes);
  return reinterpret_cast<uint64_t>(low) + bytes != 0; // the library keeps the upper end, which is null unless set
}

bool startsOnLargerStack(pthread_t *thread, pthread_attr_t attributes, void *(*start)(void *), void *argument) {
  size_t bytes = 0;
  return !hasOwnStack(attributes) && pthread_attr_getstacksize(&attributes, &bytes) == 0 &&
         pthread_attr_setstacksize(&attributes, recordedStackBytes(bytes)) == 0 &&
         MEMREEL_NEXT(pthread_create)(thread, &attributes, start, argument) == 0;
}

} // namespace

MEMREEL_EXPORT int MEMREEL_WRAPPER(pthread_create)(pthread_t *thread, const pthread_attr_t *attributes,
                                                   void *(*start)(void *), void *argument) noexcept {
  if (hasSession()) {
    pthread_attr_t defaults;
    const bool usesDefaults = !attributes && pthread_getattr_default_np(&defaults) == 0;
    const bool started = (attributes || usesDefaults) &&
                         startsOnLargerStack(thread, usesDefaults ? defaults : *attributes, start, argument);
    if (usesDefaults)
      pthread_attr_destroy(&defaults);
    if (started)
      return 0;
  }
  return MEMREEL_NEXT(pthread_create)(thread, attributes, start, argument);
}

/// Interpreters and Rust ask for the main stack's bounds, to stop a runaway recursion or to recognise an overflow.
MEMREEL_EXPORT int MEMREEL_WRAPPER(pthread_getattr_np)(pthread_t thread, pthread_attr_t *attributes) noexcept {
  const int error = MEMREEL_NEXT(pthread_getattr_np)(thread, attributes);
  const StackRange extended = extendedMainStack();
  void *low = nullptr;
  size_t bytes = 0;
  if (error == 0 && pthread_attr_getstack(attributes, &low, &bytes) == 0)
    if (const uint64_t high = reinterpret_cast<uint64_t>(low) + bytes; extended.contains(high - 1))
      pthread_attr_setstack(attributes, reinterpret_cast<void *>(extended.low), high - extended.low);
  return error;
}

} // namespace memreel::runtime
