#include "instrument/symbols/printing_calls.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/InstrTypes.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using enum format::PrintStyle;

constexpr std::pair<StringRef, Printing> kFunctions[] = {
    {"printf", {Format, 0}},
    {"fprintf", {Format, 1}},
    {"dprintf", {Format, 1}},
    {"__printf_chk", {Format, 1}},
    {"__fprintf_chk", {Format, 2}},
    {"__dprintf_chk", {Format, 2}},
    {"vprintf", {FormatWithList, 0}},
    {"vfprintf", {FormatWithList, 1}},
    {"vdprintf", {FormatWithList, 1}},
    {"__vprintf_chk", {FormatWithList, 1}},
    {"__vfprintf_chk", {FormatWithList, 2}},
    {"puts", {Line, 0}},
    {"fputs", {Text, 0}},
    {"putchar", {Character, 0}},
    {"putc", {Character, 0}},
    {"fputc", {Character, 0}},
    {"fwrite", {Bytes, 0}},
    {"write", {Bytes, 1}},
    {"writev", {Vectors, 1}},
    {"_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l", {StreamBytes, 1}},
    {"_ZStlsIcSt11char_traitsIcESaIcEERSt13basic_ostreamIT_T0_ES7_RKNSt7__cxx1112basic_stringIS4_S5_T1_EE",
     {StreamBytes, 1}},
    {"_ZStlsIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_St13_Setprecision", {StreamUnknown, 0}},
    {"_ZNSo5writeEPKcl", {StreamBytes, 1}},
    {"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc", {StreamText, 1}},
    {"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_c", {StreamCharacter, 1}},
    {"_ZNSo3putEc", {StreamCharacter, 1}},
    {"_ZSt4endlIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_", {StreamNewline, 0}},
};

/// By the mangled type of what a std::ostream is given.
format::PrintStyle styleOfInserted(StringRef type, const CallBase &call) {
  if (type == "PFRSoS_E") {
    const StringRef manipulator = call.getArgOperand(1)->getName();
    return manipulator.starts_with("_ZSt4endl") ? StreamNewline : StreamUnknown;
  }
  if (type.size() == 1 && StringRef("tjmy").contains(type))
    return StreamUnsigned;
  return StringSwitch<format::PrintStyle>(type)
      .Case("s", StreamShort)
      .Case("i", StreamInt)
      .Case("l", StreamLong)
      .Case("x", StreamLong)
      .Case("f", StreamFloat)
      .Case("d", StreamDouble)
      .Case("b", StreamBool)
      .Case("PKv", StreamPointer)
      .Default(StreamUnknown);
}

} // namespace

std::optional<Printing> printingOf(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  if (!callee || !callee->isDeclarationForLinker() || callee->isIntrinsic())
    return std::nullopt;
  StringRef name = callee->getName();
  name.consume_back("_unlocked");
  for (const auto &[known, printing] : kFunctions)
    if (name == known && printing.argument < call->arg_size())
      return printing;
  const bool inserts =
      name.consume_front("_ZNSolsE") || (name.consume_front("_ZNSo9_M_insertI") && name.consume_back("EERSoT_"));
  if (!inserts || call->arg_size() != 2 || name == "PFRSt8ios_baseS0_E" ||
      call->getArgOperand(1)->getName().starts_with("_ZSt5flush"))
    return std::nullopt;
  return Printing{styleOfInserted(name, *call), 1};
}

uint8_t descriptorOfStream(StringRef symbol) {
  return symbol == "_ZSt4cout" ? 1 : symbol == "_ZSt4cerr" || symbol == "_ZSt4clog" ? 2 : 0;
}

} // namespace memreel::instrument
