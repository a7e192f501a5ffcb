#include "format/recipe_codec.h"

#include "format/transfers.h"

namespace memreel::format {
namespace {

using namespace transfers;

constexpr size_t kInstructionFields = 17;
using Fields = std::array<uint32_t, kInstructionFields>;

uint32_t zigzag(int32_t value) { return static_cast<uint32_t>(value) << 1 ^ static_cast<uint32_t>(value >> 31); }
int32_t unzigzag(uint32_t value) { return static_cast<int32_t>(value >> 1 ^ (0 - (value & 1))); }

/// The commonest fields come first, which keeps the mask of present ones short.
Fields fieldsOf(const Instruction &in) {
  return {in.result,
          in.operands[0].encoded(),
          in.operands[1].encoded(),
          in.size,
          in.target,
          zigzag(in.immediate),
          in.bits,
          in.fromBits,
          in.lanes,
          in.location,
          in.ahead,
          in.operands[3].encoded(),
          in.operands[2].encoded(),
          in.flags,
          in.list.first,
          in.list.count,
          in.counted};
}

void transfer(Writer &out, const Instruction &instruction) {
  const Fields fields = fieldsOf(instruction);
  uint32_t present = 0;
  for (size_t i = 0; i < fields.size(); ++i)
    present |= static_cast<uint32_t>(fields[i] != 0) << i;
  out.number(static_cast<uint8_t>(instruction.opcode));
  out.number(present);
  for (const uint32_t field : fields)
    if (field != 0)
      out.number(field);
}

void transfer(Reader &in, Instruction &instruction) {
  uint8_t opcode = 0;
  uint32_t present = 0;
  in.number(opcode);
  in.number(present);
  Fields fields{};
  for (size_t i = 0; i < fields.size(); ++i)
    if (present >> i & 1)
      in.number(fields[i]);
  instruction = {.opcode = static_cast<Opcode>(opcode),
                 .flags = static_cast<uint8_t>(fields[13]),
                 .bits = static_cast<uint8_t>(fields[6]),
                 .fromBits = static_cast<uint8_t>(fields[7]),
                 .ahead = static_cast<uint8_t>(fields[10]),
                 .lanes = static_cast<uint16_t>(fields[8]),
                 .counted = static_cast<uint16_t>(fields[16]),
                 .size = fields[3],
                 .result = fields[0],
                 .operands = {Operand::decode(fields[1]), Operand::decode(fields[2]), Operand::decode(fields[12]),
                              Operand::decode(fields[11])},
                 .immediate = unzigzag(fields[5]),
                 .target = fields[4],
                 .location = fields[9],
                 .list = {fields[14], fields[15]}};
}

/// Near numbers compress far better as distances. Going forwards, `sign` is -1; undoing that, it is 1.
void shiftFields(Recipe &recipe, int sign) {
  const auto shift = [sign](uint32_t &field, uint32_t origin) {
    field = sign < 0 ? zigzag(static_cast<int32_t>(field - origin)) : origin + unzigzag(field);
  };
  const auto follow = [&](uint32_t &field, uint32_t &previous) {
    const uint32_t before = field;
    shift(field, previous);
    previous = sign < 0 ? before : field;
  };
  uint32_t location = recipe.location;
  uint32_t list = 0;
  for (uint32_t position = 0; position < recipe.instructions.size(); ++position) {
    Instruction &in = recipe.instructions[position];
    if (in.opcode == Opcode::Jump || in.opcode == Opcode::Branch)
      shift(in.target, position);
    follow(in.location, location);
    if (in.list.count > 0)
      follow(in.list.first, list);
  }
  uint32_t instruction = 0;
  for (Point &point : recipe.points) {
    follow(point.instruction, instruction);
    follow(point.location, location);
    follow(point.live.first, list);
  }
  instruction = 0;
  for (Hint &hint : recipe.hints)
    follow(hint.instruction, instruction);
}

/// Likewise, for where each location was inlined. Zero stays zero.
void shiftFields(std::vector<Location> &locations) {
  for (uint32_t index = 0; index < locations.size(); ++index)
    if (uint32_t &inlinedAt = locations[index].inlinedAt; inlinedAt != 0)
      inlinedAt = index + 1 - inlinedAt;
}

template <class Stream>
void transferRecipe(Stream &stream, Recipe &recipe) {
  numbers(stream, recipe.location, recipe.registers, recipe.firstLocal, recipe.parameterWords, recipe.linkedWords);
  each(stream, recipe.literals, [&](auto &literal) { stream.number(literal); });
  each(stream, recipe.lists, [&](auto &entry) { stream.number(entry); });
  each(stream, recipe.instructions, [&](auto &instruction) { transfer(stream, instruction); });
  each(stream, recipe.points,
       [&](auto &point) { numbers(stream, point.instruction, point.location, point.live.first, point.live.count); });
  if (!stream.atEnd()) // as it is in format 1
    each(stream, recipe.hints, [&](auto &hint) {
      auto kind = static_cast<uint8_t>(hint.kind);
      numbers(stream, hint.instruction, kind, hint.a, hint.b, hint.c);
      hint.kind = static_cast<HintKind>(kind);
    });
}

template <class Stream>
void transferCallee(Stream &stream, Callee &callee) {
  stream.rawBytes(callee.name);
  auto family = static_cast<uint8_t>(callee.family);
  numbers(stream, callee.ordering, family, callee.allocatorRoles);
  callee.family = static_cast<AllocatorFamily>(family);
  each(stream, callee.pointers, [&](auto &pointer) { numbers(stream, pointer.entry, pointer.position, pointer.uses); });
}

template <class Stream>
void transferModule(Stream &stream, ModuleRecipes &module) {
  stream.number(module.mirrorBits);
  each(stream, module.strings, [&](auto &text) { stream.rawBytes(text); });
  each(stream, module.locations,
       [&](auto &at) { numbers(stream, at.function, at.file, at.directory, at.line, at.column, at.inlinedAt); });
  each(stream, module.untraced, [&](auto &code) { numbers(stream, code.reason, code.location); });
  each(stream, module.functions, [&](auto &function) { stream.rawBytes(function); });
  stream.rawBytes(module.symbols);
  if (!stream.atEnd()) // as it is in format 1
    each(stream, module.callees, [&](auto &callee) { transferCallee(stream, callee); });
}

} // namespace

std::vector<uint8_t> encodeRecipe(Recipe recipe) {
  shiftFields(recipe, -1);
  Writer writer;
  transferRecipe(writer, recipe);
  return std::move(writer.bytes);
}

std::optional<Recipe> decodeRecipe(std::span<const uint8_t> bytes) {
  Reader reader(bytes);
  Recipe recipe;
  transferRecipe(reader, recipe);
  shiftFields(recipe, 1);
  return reader.failed() ? std::nullopt : std::optional(std::move(recipe));
}

std::vector<uint8_t> encodeModule(ModuleRecipes module) {
  shiftFields(module.locations);
  Writer writer;
  transferModule(writer, module);
  return std::move(writer.bytes);
}

std::optional<ModuleRecipes> decodeModule(std::span<const uint8_t> bytes) {
  Reader reader(bytes);
  ModuleRecipes module;
  transferModule(reader, module);
  shiftFields(module.locations);
  return reader.failed() ? std::nullopt : std::optional(std::move(module));
}

} // namespace memreel::format
