// What a trace's modules say about their variables, placed where the processes had them. Needs no replay.
#pragma once

#include "names/frames.h"
#include "names/type_table.h"
#include "replay/contents.h"

namespace memreel::names {

/// Its `name` has `where` added if another has the same `plain` name.
struct Variable : Declaration {
  std::string plain;
  std::string where; // "@file.c:12"
  bool isUnnamed = false;
};

/// Each list rises. Thread-locals have their distance from the thread pointer as their address.
struct Statics {
  std::vector<StaticVariable> globals;
  std::vector<StaticVariable> threadLocals;

  static const StaticVariable *find(const std::vector<StaticVariable> &list, uint64_t address) {
    const auto next = std::ranges::upper_bound(list, address, {}, &StaticVariable::address);
    return next != list.begin() && next[-1].contains(address) ? &next[-1] : nullptr;
  }
};

/// Any thread may use it.
class Program {
public:
  explicit Program(const Trace::Contents &contents);

  const Trace::Contents &contents() const { return contents_; }
  const TypeTable &types() const { return types_; }
  const std::deque<ModuleSymbols> &modules() const { return modules_; }
  const std::deque<Variable> &variables() const { return variables_; }
  /// No variable lies further than this from its frame's address.
  uint64_t frameReach() const { return frameReach_; }

  const Statics &staticsOf(uint32_t process) const;
  /// The processes that have it, without those that only inherit it.
  const std::vector<uint32_t> &ownersOf(const Variable &variable) const { return owners_[variable.id - 1]; }
  /// Null if the function has no variables in memory.
  const FrameLayout *frameOf(uint32_t function) const;
  const format::AllocationSymbol *allocationAt(uint32_t function, uint32_t point, const Type *&type) const;
  /// See format::AllocationSymbol::holder.
  std::string_view holderAt(uint32_t function, uint32_t point) const;

private:
  const Shape &shapeOf(const ModuleSymbols &module, const format::VariableSymbol &symbol, ObjectKind kind,
                       uint32_t process, const SourceLocation *function = nullptr);
  void addGlobals(const ModuleSymbols &module, const replay::GlobalsEntry &entry);
  void addFrame(const ModuleSymbols &module, const replay::FunctionEntry &function);
  void tellNamesakesApart();

  const Trace::Contents &contents_;
  std::deque<ModuleSymbols> modules_;
  std::unordered_map<uint32_t, const ModuleSymbols *> modulesById_;
  TypeTable types_;
  std::deque<Variable> variables_;
  std::vector<std::vector<uint32_t>> owners_;
  std::unordered_map<std::string, Variable *> variablesByKey_;
  std::deque<SourceLocation> locations_;
  std::unordered_map<const format::VariableSymbol *, Shape> shapes_;
  std::unordered_map<uint32_t, FrameLayout> frames_;
  uint64_t frameReach_ = 0;
  std::unordered_map<uint32_t, Statics> ownStatics_;

  mutable std::mutex mutex_;
  mutable std::unordered_map<uint32_t, Statics> statics_;
};

/// The last part of a path.
inline std::string_view baseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

} // namespace memreel::names
