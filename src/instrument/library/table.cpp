#include "instrument/library/table.h"

#include "instrument/symbols/debug_info.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/InstrTypes.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

class Index {
public:
  Index() {
    for (const auto part :
         {memoryFunctions, stdioFunctions, systemFunctions, threadFunctions, cxxFunctions, rustFunctions})
      for (const LibraryFunctions &row : part())
        for (StringRef name : split(row.names, ' '))
          name.consume_back("*") ? prefixes_.push_back({name, &row}) : void(byName_[name] = &row);
    sort(prefixes_, [](const auto &left, const auto &right) { return left.first.size() > right.first.size(); });
  }

  const LibraryFunctions *find(StringRef name) const {
    if (const LibraryFunctions *row = byName_.lookup(name))
      return row;
    const auto *found = find_if(prefixes_, [name](const auto &prefix) { return name.starts_with(prefix.first); });
    return found == prefixes_.end() ? nullptr : found->second;
  }

private:
  StringMap<const LibraryFunctions *> byName_;
  SmallVector<std::pair<StringRef, const LibraryFunctions *>, 0> prefixes_;
};

bool isFortified(StringRef name) { return name.starts_with("__") && name.ends_with("_chk"); }

bool fits(char letter, const Type *type) {
  switch (letter) {
  case 'p':
    return type->isPointerTy() && type->getPointerAddressSpace() == 0;
  case 'z':
    return type->isIntegerTy(64);
  case 'i':
    return type->isIntegerTy(32);
  case 'c':
    return type->isIntegerTy(8) || type->isIntegerTy(1);
  case 'v':
    return type->isVoidTy();
  default:
    return true;
  }
}

StringRef plainLibraryName(StringRef name) {
  name.consume_front("\1");
  if (isFortified(name))
    name = name.drop_front(2).drop_back(4);
  name.consume_back("_unlocked");
  name.consume_front("__isoc99_");
  name.consume_front("__isoc23_");
  return name;
}

} // namespace

std::string sourceNameOf(const Function &function) {
  std::string name = plainLibraryName(function.getName()).str();
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(name.c_str()) || !demangler.isFunction())
    return demangle(name);
  const std::unique_ptr<char, decltype(&free)> text(demangler.getFunctionName(nullptr, nullptr), free);
  return withStringsShortened(text.get());
}

const Function *externalCallee(const CallBase &call) {
  // A call without a prototype has another type than its callee.
  const auto *callee = dyn_cast<Function>(call.getCalledOperand());
  return callee && callee->isDeclarationForLinker() && !callee->isIntrinsic() ? callee : nullptr;
}

const LibraryFunctions *findLibraryFunction(StringRef name) {
  static const Index kIndex;
  if (const std::string path = rustPathOf(name); !path.empty())
    return kIndex.find(path);
  name = plainLibraryName(name);
  if (const LibraryFunctions *row = kIndex.find(name))
    return row;
  // The forms for float and long double are not listed, nor those for large files.
  if (name.consume_back("64"))
    return kIndex.find(name);
  const LibraryFunctions *row = name.ends_with("f") || name.ends_with("l") ? kIndex.find(name.drop_back()) : nullptr;
  return row && (row->traits & kEachPrecision) ? row : nullptr;
}

std::optional<LibraryMatch> findLibraryFunction(const CallBase &call) {
  const Function *callee = externalCallee(call);
  LibraryMatch match{callee ? findLibraryFunction(callee->getName()) : nullptr, {}};
  if (!match.row)
    return std::nullopt;
  const StringRef signature = match.row->signature.empty() ? "?:." : match.row->signature;
  if (!fits(signature.front(), call.getType()))
    return std::nullopt;
  unsigned position = 0;
  bool inBrackets = false;
  for (const char letter : signature.drop_front(2)) {
    if (letter == '[' || letter == ']') {
      inBrackets = letter == '[';
    } else if (letter == '.') {
      while (position < call.arg_size())
        match.positions.push_back(position++);
    } else if (!inBrackets || isFortified(callee->getName())) {
      if (position == call.arg_size() || !fits(letter, call.getArgOperand(position)->getType()))
        return std::nullopt;
      if (!inBrackets)
        match.positions.push_back(position);
      ++position;
    }
  }
  return position == call.arg_size() ? std::optional(match) : std::nullopt;
}

} // namespace memreel::instrument
