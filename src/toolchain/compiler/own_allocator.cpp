#include "toolchain/compiler/own_allocator.h"

#include "format/allocator_functions.h"
#include "support/files.h"

#include <cstring>
#include <elf.h>
#include <fstream>
#include <map>
#include <stdexcept>

namespace memreel::toolchain {

using namespace support;

namespace {

constexpr const char *kOwnPrefix = "__memreel_own_";

#define MEMREEL_QUOTE(name, ...) #name,
constexpr const char *kFunctions[] = {MEMREEL_ALLOCATOR_FUNCTIONS(MEMREEL_QUOTE)
                                          MEMREEL_OPERATORS(MEMREEL_QUOTE, MEMREEL_QUOTE)};

/// The symbols that a 64-bit ELF file defines and exports. The linker has just written it, so it is taken to be sound.
class Exports {
public:
  Exports(const std::string &path, std::ios::openmode mode) : file_(path, mode | std::ios::binary) {
    const auto header = read<Elf64_Ehdr>(0);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
      return;
    const auto section = [&](uint64_t index) { return read<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr)); };
    for (uint64_t index = 0; index < header.e_shnum; ++index)
      if (const Elf64_Shdr symbols = section(index); symbols.sh_type == SHT_DYNSYM)
        list(symbols, section(symbols.sh_link));
  }

  bool has(const std::string &name) const { return offsets_.contains(name); }

  /// Each keeps its name and version, and takes all else from the other. Returns whether that was written.
  bool exchange(const std::string &first, const std::string &second) {
    if (!has(first) || !has(second))
      return false;
    auto one = read<Elf64_Sym>(offsets_[first]), other = read<Elf64_Sym>(offsets_[second]);
    std::swap(one.st_name, other.st_name);
    write(offsets_[first], other);
    write(offsets_[second], one);
    return bool(file_.flush());
  }

private:
  void list(const Elf64_Shdr &symbols, const Elf64_Shdr &strings) {
    std::vector<Elf64_Sym> entries(symbols.sh_size / sizeof(Elf64_Sym));
    std::string names(strings.sh_size, '\0');
    readInto(symbols.sh_offset, entries.data(), entries.size() * sizeof(Elf64_Sym));
    readInto(strings.sh_offset, names.data(), names.size());
    for (size_t index = 0; index < entries.size(); ++index)
      if (entries[index].st_shndx != SHN_UNDEF && entries[index].st_name < names.size())
        offsets_.emplace(&names[entries[index].st_name], symbols.sh_offset + index * sizeof(Elf64_Sym));
  }

  void readInto(uint64_t offset, void *bytes, size_t count) {
    file_.seekg(static_cast<std::streamoff>(offset))
        .read(static_cast<char *>(bytes), static_cast<std::streamsize>(count));
  }

  template <class Record>
  Record read(uint64_t offset) {
    Record record{};
    readInto(offset, &record, sizeof record);
    return record;
  }

  void write(uint64_t offset, const Elf64_Sym &symbol) {
    file_.seekp(static_cast<std::streamoff>(offset)).write(reinterpret_cast<const char *>(&symbol), sizeof symbol);
  }

  std::fstream file_;
  std::map<std::string, uint64_t> offsets_; // of each symbol's entry in the file
};

} // namespace

Words findOwnAllocator(const std::string &executable) {
  if (!isFile(executable))
    return {};
  const Exports exports(executable, std::ios::in);
  Words functions;
  // With -### nothing was linked, and the file is from an earlier command.
  if (exports.has("malloc") && exports.has("free") && !exports.has(kOwnPrefix + std::string("malloc")))
    for (const char *name : kFunctions)
      if (exports.has(name))
        functions.emplace_back(name);
  return functions;
}

Words ownAllocatorArguments(const Words &functions, const std::filesystem::path &runtimeFolder) {
  Words arguments = {runtimeFolder / "own-allocator.o"};
  // Once the calls are wrapped, only --undefined still takes the allocator out of its archive.
  for (const std::string &name : functions)
    arguments = arguments + Words{"--wrap=" + name, "--undefined=" + name, "--export-dynamic-symbol=" + name,
                                  "--export-dynamic-symbol=" + (kOwnPrefix + name)};
  return arguments;
}

void exportAllocatorStubs(const std::string &executable, const Words &functions) {
  Exports exports(executable, std::ios::in | std::ios::out);
  for (const std::string &name : functions)
    if (!exports.exchange(name, kOwnPrefix + name))
      throw std::runtime_error("the linker does not export " + (kOwnPrefix + name));
}

} // namespace memreel::toolchain
