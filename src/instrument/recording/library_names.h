// Matches the names of library functions.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/StringSet.h>

namespace memreel::instrument {

class NameSet {
public:
  /// The names are separated by spaces.
  explicit NameSet(llvm::StringRef names) {
    for (auto rest = names.split(' '); !rest.first.empty(); rest = rest.second.split(' '))
      names_.insert(rest.first);
  }

  bool contains(llvm::StringRef name) const { return names_.contains(name); }

private:
  llvm::StringSet<> names_;
};

inline bool isFortified(llvm::StringRef name) { return name.starts_with("__") && name.ends_with("_chk"); }

/// The standard function that a variant in the C library stands for: `fread` for `__fread_unlocked_chk`.
inline llvm::StringRef plainLibraryName(llvm::StringRef name) {
  name.consume_front("\1");
  if (isFortified(name))
    name = name.drop_front(2).drop_back(4);
  name.consume_back("_unlocked");
  name.consume_front("__isoc99_");
  name.consume_front("__isoc23_");
  return name;
}

} // namespace memreel::instrument
