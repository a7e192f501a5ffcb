/* Lets a C or C++ program steer its own recording.
 *
 *   memreel_start();
 *   memreel_mark("parse");
 *   parse(input);
 *   memreel_stop();
 *
 * In a build that is not for recording, these only evaluate their arguments and need no library.
 */
#ifndef MEMREEL_MEMREEL_H
#define MEMREEL_MEMREEL_H

#ifdef __MEMREEL__

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MEMREEL_RUNTIME_FUNCTION __attribute__((__nothrow__, __visibility__("default")))
MEMREEL_RUNTIME_FUNCTION void __memreel_start(void);
MEMREEL_RUNTIME_FUNCTION void __memreel_stop(void);
MEMREEL_RUNTIME_FUNCTION void __memreel_mark(const char *name);
MEMREEL_RUNTIME_FUNCTION void __memreel_pool_allocated(const volatile void *block, size_t size);
MEMREEL_RUNTIME_FUNCTION void __memreel_pool_released(const volatile void *block);
#undef MEMREEL_RUNTIME_FUNCTION

#ifdef __cplusplus
}
#endif

/* Resume and pause the recording of accesses in the whole process. They do not nest. The calling thread switches
 * exactly here, and other threads at their next loop or call. */
#define memreel_start() __memreel_start()
#define memreel_stop() __memreel_stop()

/* Names this moment. The first 1024 bytes of the string are kept. */
#define memreel_mark(name) __memreel_mark(name)

/* For a custom allocator: it has handed out a block, or is about to take one back. A null block is ignored. */
#define memreel_allocated(block, size) __memreel_pool_allocated(block, size)
#define memreel_released(block) __memreel_pool_released(block)

#else

#define memreel_start() ((void)0)
#define memreel_stop() ((void)0)
#define memreel_mark(name) ((void)(name))
#define memreel_allocated(block, size) ((void)(block), (void)(size))
#define memreel_released(block) ((void)(block))

#endif

#endif
