#include "support/zstd.h"

#include <memory>
#include <zstd.h>
#include <zstd_errors.h>

namespace memreel::support {
namespace {

template <class Context, Context *(*create)(), size_t (*destroy)(Context *)>
Context *threadsContext() {
  thread_local const std::unique_ptr<Context, decltype(destroy)> context(create(), destroy);
  if (!context)
    throw std::bad_alloc();
  return context.get();
}

} // namespace

size_t zstdBound(size_t inputBytes) { return ZSTD_compressBound(inputBytes); }

size_t zstdCompress(std::span<const uint8_t> input, std::span<uint8_t> room, int level, int minMatch) {
  ZSTD_CCtx *context = threadsContext<ZSTD_CCtx, ZSTD_createCCtx, ZSTD_freeCCtx>();
  ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, minMatch);
  const size_t size = ZSTD_compress2(context, room.data(), room.size(), input.data(), input.size());
  if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
    throw std::bad_alloc();
  return ZSTD_isError(size) ? 0 : size;
}

std::optional<size_t> zstdExpand(std::span<const uint8_t> compressed, std::span<uint8_t> room) {
  ZSTD_DCtx *context = threadsContext<ZSTD_DCtx, ZSTD_createDCtx, ZSTD_freeDCtx>();
  const size_t size = ZSTD_decompressDCtx(context, room.data(), room.size(), compressed.data(), compressed.size());
  return ZSTD_isError(size) ? std::nullopt : std::optional(size);
}

} // namespace memreel::support
