#include "toolchain/compiler/own_allocator.h"

#include "format/allocator_functions.h"
#include "support/files.h"

#include <cstring>
#include <elf.h>
#include <fstream>
#include <map>
#include <set>
#include <stdexcept>

namespace memreel::toolchain {

using namespace support;

namespace {

constexpr const char *kOwnPrefix = "__memreel_own_";

#define MEMREEL_QUOTE(name, ...) #name,
constexpr const char *kFunctions[] = {MEMREEL_ALLOCATOR_FUNCTIONS(MEMREEL_QUOTE)
                                          MEMREEL_OPERATORS(MEMREEL_QUOTE, MEMREEL_QUOTE)};

constexpr const char *kPrivateFunctions[] = {"mallocx",   "rallocx",    "dallocx", "sdallocx",       "tc_malloc",
                                             "tc_calloc", "tc_realloc", "tc_free", "mi_malloc",      "mi_calloc",
                                             "mi_zalloc", "mi_realloc", "mi_free", "mi_heap_malloc", "mi_new"};

/// The dynamic symbols of a 64-bit ELF file. The linker has just written it, so it is taken to be sound.
class DynamicSymbols {
public:
  DynamicSymbols(const std::string &path, std::ios::openmode mode) : file_(path, mode | std::ios::binary) {
    const auto header = read<Elf64_Ehdr>(0);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
      return;
    const auto section = [&](uint64_t index) { return read<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr)); };
    for (uint64_t index = 0; index < header.e_shnum; ++index)
      if (const Elf64_Shdr symbols = section(index); symbols.sh_type == SHT_DYNSYM)
        list(symbols, section(symbols.sh_link));
  }

  bool defines(const std::string &name) const { return offsets_.contains(name); }
  bool imports(const std::string &name) const { return imported_.contains(name); }

  /// Each keeps its name and version, and takes all else from the other. Returns whether that was written.
  bool exchange(const std::string &first, const std::string &second) {
    if (!defines(first) || !defines(second))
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
    for (size_t index = 0; index < entries.size() && entries[index].st_name < names.size(); ++index) {
      const char *name = &names[entries[index].st_name];
      if (entries[index].st_shndx != SHN_UNDEF)
        offsets_.emplace(name, symbols.sh_offset + index * sizeof(Elf64_Sym));
      else if (ELF64_ST_BIND(entries[index].st_info) != STB_WEAK)
        imported_.emplace(name);
    }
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
  std::map<std::string, uint64_t> offsets_; // of each defined symbol's entry in the file
  std::set<std::string> imported_;
};

} // namespace

AllocatorUse findAllocatorUse(const std::string &executable) {
  if (!isFile(executable))
    return {};
  const DynamicSymbols symbols(executable, std::ios::in);
  AllocatorUse use;
  for (const char *name : kPrivateFunctions)
    if (symbols.imports(name))
      use.unseenFunctions.emplace_back(name);
  // With -### nothing was linked, and the file is from an earlier command.
  if (symbols.defines("malloc") && symbols.defines("free") && !symbols.defines(kOwnPrefix + std::string("malloc")))
    for (const char *name : kFunctions)
      if (symbols.defines(name))
        use.ownFunctions.emplace_back(name);
  return use;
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
  DynamicSymbols symbols(executable, std::ios::in | std::ios::out);
  for (const std::string &name : functions)
    if (!symbols.exchange(name, kOwnPrefix + name))
      throw std::runtime_error("the linker does not export " + (kOwnPrefix + name));
}

} // namespace memreel::toolchain
