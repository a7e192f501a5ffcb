#include "format/recipe_codec.h"

#include <limits>
#include <type_traits>

namespace memreel::format {
namespace {

// Each layout is written once, as a `transfer` that either a Writer or a Reader walks.

class Writer {
public:
  void number(uint64_t value) {
    for (; value >= 0x80; value >>= 7)
      bytes.push_back(static_cast<uint8_t>(value | 0x80));
    bytes.push_back(static_cast<uint8_t>(value));
  }
  template <class Sequence>
  void length(const Sequence &sequence) {
    number(sequence.size());
  }
  template <class Sequence>
  void rawBytes(const Sequence &sequence) {
    length(sequence);
    bytes.insert(bytes.end(), sequence.begin(), sequence.end());
  }

  std::vector<uint8_t> bytes;
};

class Reader {
public:
  explicit Reader(std::span<const uint8_t> bytes) : rest_(bytes) {}

  template <class Number>
  void number(Number &result) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const uint8_t byte = rest_.front();
      rest_ = rest_.subspan(1);
      value |= static_cast<uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) {
        failed_ |= value > std::numeric_limits<Number>::max();
        result = static_cast<Number>(value);
        return;
      }
    }
    failed_ = true;
  }
  template <class Sequence>
  void length(Sequence &sequence) {
    sequence.resize(boundedLength());
  }
  template <class Sequence>
  void rawBytes(Sequence &sequence) {
    const size_t count = boundedLength();
    sequence.assign(rest_.begin(), rest_.begin() + count);
    rest_ = rest_.subspan(count);
  }
  bool failed() const { return failed_; }

private:
  /// Every element takes a byte or more, so a false length cannot ask for much memory.
  size_t boundedLength() {
    uint32_t count = 0;
    number(count);
    failed_ |= count > rest_.size();
    return failed_ ? 0 : count;
  }

  std::span<const uint8_t> rest_;
  bool failed_ = false;
};

constexpr size_t kInstructionFields = 16;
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
          in.list.count};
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
  uint16_t present = 0;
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
                 .size = fields[3],
                 .result = fields[0],
                 .operands = {Operand::decode(fields[1]), Operand::decode(fields[2]), Operand::decode(fields[12]),
                              Operand::decode(fields[11])},
                 .immediate = unzigzag(fields[5]),
                 .target = fields[4],
                 .location = fields[9],
                 .list = {fields[14], fields[15]}};
}

template <class Stream, class... Numbers>
void numbers(Stream &stream, Numbers &...values) {
  (stream.number(values), ...);
}

template <class Stream, class Sequence, class Transfer>
void each(Stream &stream, Sequence &sequence, Transfer transferOne) {
  stream.length(sequence);
  for (auto &element : sequence)
    transferOne(element);
}

template <class Stream, class AnyRecipe>
void transferRecipe(Stream &stream, AnyRecipe &recipe) {
  numbers(stream, recipe.location, recipe.registers, recipe.parameterWords, recipe.linkedWords);
  each(stream, recipe.literals, [&](auto &literal) { stream.number(literal); });
  each(stream, recipe.lists, [&](auto &entry) { stream.number(entry); });
  each(stream, recipe.instructions, [&](auto &instruction) { transfer(stream, instruction); });
  each(stream, recipe.points,
       [&](auto &point) { numbers(stream, point.instruction, point.location, point.live.first, point.live.count); });
}

template <class Stream, class AnyModule>
void transferModule(Stream &stream, AnyModule &module) {
  stream.number(module.mirrorBits);
  each(stream, module.strings, [&](auto &text) { stream.rawBytes(text); });
  each(stream, module.locations,
       [&](auto &at) { numbers(stream, at.function, at.file, at.directory, at.line, at.column, at.inlinedAt); });
  each(stream, module.untraced, [&](auto &code) { numbers(stream, code.reason, code.location); });
  each(stream, module.functions, [&](auto &function) { stream.rawBytes(function); });
}

} // namespace

std::vector<uint8_t> encodeRecipe(const Recipe &recipe) {
  Writer writer;
  transferRecipe(writer, recipe);
  return std::move(writer.bytes);
}

std::optional<Recipe> decodeRecipe(std::span<const uint8_t> bytes) {
  Reader reader(bytes);
  Recipe recipe;
  transferRecipe(reader, recipe);
  return reader.failed() ? std::nullopt : std::optional(std::move(recipe));
}

std::vector<uint8_t> encodeModule(const ModuleRecipes &module) {
  Writer writer;
  transferModule(writer, module);
  return std::move(writer.bytes);
}

std::optional<ModuleRecipes> decodeModule(std::span<const uint8_t> bytes) {
  Reader reader(bytes);
  ModuleRecipes module;
  transferModule(reader, module);
  return reader.failed() ? std::nullopt : std::optional(std::move(module));
}

} // namespace memreel::format
