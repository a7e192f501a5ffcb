// Memory and globals. Names and variables are in context.cpp.
#include "debugger/values/context.h"
#include "names/parts.h"
#include "query/memory/memory.h"

#include <cmath>
#include <fmt/core.h>
#include <limits>

namespace memreel::debugger {
namespace {

using names::TypeKind;

/// A search costs about the same for these as for one byte, and the neighbours are often asked for next.
constexpr uint64_t kFetchedBytes = 1024;
/// No process has memory below this address, or from that one on.
constexpr uint64_t kLowestAddress = 4096;
constexpr uint64_t kAddressLimit = uint64_t{1} << 56;

template <class Real>
long double realIn(const Bytes &bytes) {
  Real real{};
  std::memcpy(&real, bytes.values.data(), std::min(sizeof real, bytes.values.size()));
  return real;
}

bool isSigned(const names::Type &type, const Context &context) {
  if (type.kind == TypeKind::Enum)
    return std::ranges::any_of(type.enumerators, [](const names::Enumerator &each) { return each.value < 0; });
  if (!type.isNarrowChar())
    return type.kind == TypeKind::Signed;
  const std::vector<Process> &processes = context.debuggee().trace.processes();
  return std::ranges::find(processes, context.stream().process, &Process::id)->architecture != "aarch64";
}

} // namespace

Context::Extent Context::extentAround(uint64_t address) const {
  const names::Program &program = debuggee_->names.parts().program();
  for (const Activation &call : calls_) {
    const names::FrameLayout *layout =
        call.function && call.frameAddress ? program.frameOf(call.function->id) : nullptr;
    const uint64_t first = layout ? call.frameAddress + layout->low : 0;
    if (layout && address - first < layout->size)
      return {first, first + layout->size, call.entered.value_or(scan::kStart)};
  }
  if (const names::StaticVariable *global = symbols().globalAt(stream_->process, address))
    return {global->address, global->address + global->size};
  const std::optional<scan::BlockLife> life =
      debuggee_->names.heap().lifeOf(stream_->process, address, instant_, instant_);
  if (!life || !life->block.contains(address))
    return {address, address + 1};
  // A mapping may show what was written before it was made.
  const bool isMapping = life->allocation.event.kind == HeapEventKind::Map;
  return {life->block.address, life->block.address + life->block.size, isMapping ? scan::kStart : life->firstBorn};
}

void Context::fetch(uint64_t address, uint64_t size) const {
  const uint32_t process = stream_->process;
  if (const auto initial = symbols().initialByte(process, address); initial && initial->isConstant)
    return shadow_->remember(address, initial->value, Knowledge::Known);

  const Extent extent = extentAround(address);
  const bool isObject = extent.end - extent.first > 1;
  const uint64_t first = std::max(extent.first, address - std::min(address, kFetchedBytes / 2));
  const uint64_t end =
      isObject ? std::min(extent.end, std::max(address + size, first + kFetchedBytes)) : address + size;
  const query::MemoryState state = debuggee_->memory.stateBefore(
      {process, first, std::min(end - first, kMaxValueBytes)}, instant_, query::Detail::LastWrite, extent.since);
  for (const std::string &doubt : state.doubts)
    debuggee_->doubt(doubt);
  const Recording &recording = debuggee_->trace.recording();
  const bool sawEveryWrite = state.doubts.empty() && !recording.startedPaused && !recording.onlyEnd;
  for (uint64_t i = 0; i < state.bytes.size(); ++i) {
    const auto initial = state.seen[i] ? std::nullopt : symbols().initialByte(process, first + i);
    if (initial && (sawEveryWrite || initial->isConstant))
      shadow_->remember(first + i, initial->value, Knowledge::Known);
    else
      shadow_->remember(first + i, state.bytes[i], state.seen[i] ? Knowledge::Known : Knowledge::Unseen);
  }
}

Bytes Context::read(uint64_t address, uint64_t size) const {
  if (size > kMaxValueBytes)
    throw Error(fmt::format("{} bytes are too many for one value; ask for at most {}", size, kMaxValueBytes));
  Bytes bytes(size, Knowledge::Unseen);
  for (uint64_t i = 0; i < size && address >= kLowestAddress && address < kAddressLimit; ++i) {
    auto found = shadow_->find(address + i);
    if (!found) {
      fetch(address + i, size - i);
      found = shadow_->find(address + i);
    }
    if (found)
      std::tie(bytes.values[i], bytes.knowledge[i]) = *found;
  }
  return bytes;
}

Bytes Context::bytesOf(const Value &value) const {
  if (value.address)
    return read(*value.address, value.size());
  return value.lost == Knowledge::Known ? value.bytes : Bytes(std::min(value.size(), kMaxValueBytes), value.lost);
}

Number Context::numberOf(const Value &value) const {
  const names::Type &type = *value.type;
  const uint64_t width = value.bitSize ? value.bitSize : 8 * type.size;
  const bool isNativeFloat = type.size == sizeof(float) || type.size == sizeof(double) ||
                             type.isX87 == (std::numeric_limits<long double>::digits == 64);
  if (type.kind >= TypeKind::Array || width == 0 || width + value.bitOffset > 128 ||
      (type.kind == TypeKind::Float && (!isNativeFloat || type.size < sizeof(float))))
    throw Error(fmt::format("a value of type {} is not a number to compute with", type.name));
  const Bytes bytes = type.isX87 ? bytesOf(value).slice(0, 10) : bytesOf(value);
  Number number{.knowledge = bytes.least()};
  if (type.kind == TypeKind::Float) {
    number.real = type.size == sizeof(float)    ? realIn<float>(bytes)
                  : type.size == sizeof(double) ? realIn<double>(bytes)
                                                : realIn<long double>(bytes);
    return number;
  }
  unsigned __int128 bits = 0;
  std::memcpy(&bits, bytes.values.data(), std::min(sizeof bits, bytes.values.size()));
  bits = bits >> value.bitOffset << (128 - width);
  number.integer =
      isSigned(type, *this) ? static_cast<Integer>(bits) >> (128 - width) : static_cast<Integer>(bits >> (128 - width));
  return number;
}

Value Context::follow(const Value &pointer, const names::Type &type) const {
  const Number address = numberOf(pointer);
  return address.knowledge == Knowledge::Known ? Value::at(type, address.integer)
                                               : Value::unknown(type, address.knowledge);
}

std::optional<Value> Context::findGlobal(std::string_view name) const {
  const std::vector<const names::StaticVariable *> parts =
      symbols().findGlobal(stream_->process, name, frame_.location);
  if (parts.empty())
    return std::nullopt;
  const names::Type *type = parts[0]->shape->type;
  if (!type)
    return Value::unknown(BasicTypes::get().signedInt, Knowledge::OptimisedOut);
  if (parts.size() == 1 && parts[0]->size >= type->size)
    return Value::at(*type, parts[0]->address);
  // The optimiser has split it.
  Value value{.type = type, .bytes = {std::min(type->size, kMaxValueBytes), Knowledge::OptimisedOut}};
  for (const names::StaticVariable *part : parts) {
    const Bytes bytes = read(part->address, part->size);
    for (uint64_t i = 0, at = part->shape->offset; i < part->size && at < value.bytes.values.size(); ++i, ++at) {
      value.bytes.values[at] = bytes.values[i];
      value.bytes.knowledge[at] = bytes.knowledge[i];
    }
  }
  return value;
}

Value Context::locate(const std::string &name) const {
  const auto readNothing = [](uint32_t, uint64_t, std::span<uint8_t>, std::optional<Position>) { return false; };
  const names::Place place =
      debuggee_->names.locate(name, moment_.position(), readNothing, stream_->pid, stream_->thread);
  if (place.object && place.object->declaration->kind == names::ObjectKind::Stack)
    throw Error(fmt::format("there is no '{}' in scope in {}; choose a frame in which there is", name,
                            frame_.location->function));
  return Value::at(place.type ? *place.type : symbols().arrayOf(*BasicTypes::find("unsigned char"), place.size),
                   place.address);
}

} // namespace memreel::debugger
