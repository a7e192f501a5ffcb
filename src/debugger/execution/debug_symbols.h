// The debug information of all of a trace's modules: functions by their ids, types and globals by their names, and what
// memory held before the program ran. Each part is decoded when it is first needed.
#pragma once

#include "debugger/execution/function_info.h"
#include "names/names.h"

#include <set>

namespace memreel::names {
class Program;
struct StaticVariable;
} // namespace memreel::names

namespace memreel::debugger {

/// A format::TypeDetail, with the module whose numbers it uses.
struct TypeDetail {
  const format::TypeDetail *detail;
  const names::ModuleSymbols *symbols;

  /// Null if it has none, or none of a known size.
  const names::Type *parameter(size_t index) const;
};

/// Belongs to one thread at a time, and must not outlive its Names.
class DebugSymbols {
public:
  explicit DebugSymbols(const names::Names &names);

  const names::Names &names() const { return names_; }
  const Trace &trace() const { return names_.trace(); }
  /// Throws Error if the trace is too old to have statements and variables, or its program was built without them.
  void requireDebugInfo();

  /// Null if the trace does not define it.
  const FunctionInfo *function(uint32_t id);
  /// Those that ran.
  std::vector<const FunctionInfo *> functions();
  /// Of every module, whether their code ran or not.
  void forEachLocation(const std::function<void(const SourceLocation &)> &visit) const;

  /// Where modules disagree on a name, the one of `near`, which may be null, wins. Null if there is none.
  const names::Type *findType(std::string_view name, const FunctionInfo *near);
  std::optional<std::pair<const names::Type *, int64_t>> findEnumerator(std::string_view name);
  std::optional<TypeDetail> detailOf(const names::Type &type);
  const names::Type &pointerTo(const names::Type *element);
  const names::Type &arrayOf(const names::Type &element, uint64_t count) const;

  /// The parts of the global or static variable that code at `from`, which may be null, means by a name.
  std::vector<const names::StaticVariable *> findGlobal(uint32_t process, std::string_view name,
                                                        const SourceLocation *from);
  const names::StaticVariable *globalAt(uint32_t process, uint64_t address) const;
  std::set<std::string> globalNames(uint32_t process) const;

  struct InitialByte {
    uint8_t value;
    bool isConstant;
  };
  /// Of a global or a literal. Nothing if it is part of an address.
  std::optional<InitialByte> initialByte(uint32_t process, uint64_t address);
  /// 1 for std::cout, 2 for std::cerr and std::clog, and zero for any other address.
  uint8_t descriptorOfStream(uint32_t process, uint64_t address);

private:
  struct ModuleInfo {
    const replay::Module *module;
    const names::ModuleSymbols *symbols;
    format::ModuleDebugInfo debug;
  };
  using Image = std::map<uint64_t, const format::InitialContents *>;

  const ModuleInfo &moduleInfo(uint32_t id);
  void indexTypes();
  const Image &imageOf(uint32_t process);

  const names::Names &names_;
  const names::Program &program_;
  std::map<const replay::Module *, const names::ModuleSymbols *> symbolsByModule_;
  std::map<const replay::Module *, ModuleInfo> modules_;
  std::unordered_map<uint32_t, std::unique_ptr<FunctionInfo>> functions_;
  std::map<uint32_t, Image> images_;

  bool hasIndexedTypes_ = false;
  std::unordered_multimap<std::string_view, std::pair<const names::Type *, const names::ModuleSymbols *>> types_;
  std::unordered_map<std::string_view, std::pair<const names::Type *, int64_t>> enumerators_;
  std::unordered_map<const names::Type *, TypeDetail> details_;
  std::unordered_map<const names::Type *, names::Type> pointers_;
};

} // namespace memreel::debugger
