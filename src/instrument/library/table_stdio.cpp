// Streams, and the printf and scanf families. A FILE is the library's own memory, so nothing is said of it.
#include "format/library_measures.h"
#include "instrument/library/library_call.h"

#include <llvm/ADT/StringExtras.h>

namespace memreel::instrument {
namespace {

using format::Note;

constexpr int64_t kStandardOutput = 1;
// In glibc's FILE, whose layout its own headers make part of every program.
constexpr int64_t kDescriptorOffset = 112;
constexpr int64_t kUnbuffered = 0x2;
constexpr int64_t kEndOrErrorSeen = 0x30;

Term descriptorOf(LibraryCall &c, Term file) { return c.load(file + kDescriptorOffset, 4); }

/// The pointers among the arguments that a format string takes.
class FormatArguments {
public:
  /// Gets an argument's position after the format, from 0, its value, and the integer before it or else zero.
  using Visit = llvm::function_ref<void(Term position, Term pointer, Term previous)>;

  FormatArguments(LibraryCall &c, unsigned format, bool inList, uint64_t kind)
      : c_(c), format_(format), kind_(kind | (c.characterBytes() == 1 ? 0 : abi::kWideFormat)) {
    // The call uses up its va_list, which has three words on x86-64 and four on AArch64.
    for (const int64_t offset : {int64_t{0}, int64_t{8}, int64_t{16}, c.perTarget(16, 24)})
      if (inList)
        list_.push_back(c.earlier([&] { return c.load(c[format + 1] + offset); }));
  }

  void forEachPointer(Visit visit) const {
    if (list_.empty()) {
      for (unsigned i = format_ + 1; i < c_.argumentCount(); ++i)
        if (c_.isPointer(i) && !c_.literal(c_[i]))
          visit(i - format_ - 1, c_[i], c_.isInteger(i - 1) ? c_[i - 1] : 0);
      return;
    }
    c_.repeat(ask("format_pointers", {}), 0, [&](Term index, Term) {
      const Term position = ask("format_pointer", {index});
      const Term pointer = listed(position);
      visit(position, pointer, kind_ & abi::kScans ? 0 : listed(position - 1));
      return 0;
    });
  }

  Term ask(llvm::StringRef question, llvm::ArrayRef<Term> more) const {
    llvm::SmallVector<Term, 8> arguments{c_[format_], kind_};
    append_range(arguments, more);
    return c_.ask(question, arguments);
  }

  /// Whether the format may have a `%n`.
  bool mayCount() const {
    const std::optional<llvm::StringRef> text = c_.literal(c_[format_]);
    return !text || any_of(drop_begin(split(*text, '%')), [](llvm::StringRef conversion) {
      return conversion.ltrim("0123456789$hlqLjzZt").starts_with("n");
    });
  }

private:
  Term listed(Term position) const {
    return ask("listed_argument", {position, list_[0], list_[1], list_[2], list_[3]});
  }

  LibraryCall &c_;
  unsigned format_;
  uint64_t kind_;
  llvm::SmallVector<Term, 4> list_;
};

/// A call that failed may have stopped at any argument.
void print(LibraryCall &c, unsigned format, bool inList, LibraryCall::Effects writeText) {
  const FormatArguments arguments(c, format, inList, 0);
  c.when(c.result() >= 0, [&] {
    c.readString(c[format]);
    arguments.forEachPointer([&](Term position, Term pointer, Term previous) {
      c.read(pointer, arguments.ask("printed_bytes", {position, pointer, previous}));
      if (arguments.mayCount())
        c.write(pointer, arguments.ask("counted_bytes", {position}));
    });
    writeText();
  });
}

template <bool InList>
void printToOutput(LibraryCall &c) {
  print(c, 0, InList, [&] { c.note(Note::Output, kStandardOutput, c.result()); });
}

template <bool InList>
void printToFile(LibraryCall &c) {
  print(c, 1, InList, [&] { c.note(Note::Output, c.isPointer(0) ? descriptorOf(c, c[0]) : c[0], c.result()); });
}

template <bool InList>
void printToString(LibraryCall &c) {
  print(c, 1, InList, [&] { c.write(c[0], c.result() + 1); });
  c.when(c.result() < 0, [&] { c.note(Note::MayWrite, c[0], c.stringBytes(c[0])); });
}

template <bool InList>
void printWhatFits(LibraryCall &c) {
  print(c, 2, InList, [&] { c.write(c[0], c.characters(least(c.result() + 1, c[1]))); });
  // swprintf fails if it truncates, and only some versions then terminate the text.
  c.when((c.result() < 0) & (c[1] != 0),
         [&] { c.write(c[0], c.ask("truncated_bytes", {c[0], c[1], c.characterBytes()})); });
}

template <bool InList>
void printToNewBlock(LibraryCall &c) {
  print(c, 1, InList, [&] {
    c.write(c.load(c[0]), c.result() + 1);
    c.write(c[0], 8);
  });
}

template <unsigned Format, bool InList>
void scan(LibraryCall &c) {
  const FormatArguments arguments(c, Format, InList, abi::kScans);
  c.readString(c[Format]);
  arguments.forEachPointer([&](Term position, Term pointer, Term) {
    // Negative for a `%n` after text that may not have matched.
    const Term bytes = arguments.ask("scanned_bytes", {position, pointer, c.result()});
    if (!arguments.mayCount())
      return c.write(pointer, bytes);
    c.write(pointer, choose(bytes < 0, 0, bytes));
    c.when(bytes < 0, [&] { c.note(Note::MayWrite, pointer, 0 - bytes); });
  });
}

/// Parsing a long text piece by piece would otherwise read all the rest of it for each piece.
template <bool InList>
void scanString(LibraryCall &c) {
  constexpr int64_t kMostCharacters = 4096;
  if (!c.literal(c[0]))
    c.read(c[0], c.stringBytes(c[0], kMostCharacters));
  scan<1, InList>(c);
}

void putString(LibraryCall &c) {
  c.when(c.result() >= 0, [&] {
    const Term bytes = c.stringBytes(c[0]);
    c.read(c[0], bytes);
    const bool toFile = c.argumentCount() == 2;
    c.note(Note::Output, toFile ? descriptorOf(c, c[1]) : kStandardOutput, toFile ? bytes - 1 : bytes);
  });
}

void putCharacter(LibraryCall &c) {
  c.when(c.result() >= 0,
         [&] { c.note(Note::Output, c.argumentCount() == 2 ? descriptorOf(c, c[1]) : kStandardOutput, 1); });
}

void writeItems(LibraryCall &c) {
  const Term bytes = c.result() * c[1];
  c.when(bytes, [&] {
    // What does not go through the buffer may go to /dev/null, which does not read it.
    constexpr int64_t kSmallestBuffer = 1024;
    c.read(c[0], c.readableBytes(c[0], bytes, (bytes >= kSmallestBuffer) + (c.load(c[3], 4) & kUnbuffered)));
    c.note(Note::Output, descriptorOf(c, c[3]), bytes);
  });
}

void getString(LibraryCall &c) {
  c.when(c.result(), [&] { c.write(c[0], c.ask("line_bytes", {c[0], c[1], c.load(c[2], 4) & kEndOrErrorSeen})); });
}

/// The buffer and its size are only written if the buffer has to be allocated or grown.
void getLine(LibraryCall &c) {
  const Term buffer = c.earlier([&] { return c.load(c[0]); });
  const Term size = c.earlier([&] { return c.load(c[1]); });
  c.may(format::kMayRead, 0);
  c.may(format::kMayRead, 1);
  c.when((c[0] != 0) & (c[1] != 0), [&] {
    const Term line = c.load(c[0]);
    c.write(c[0], choose(line != buffer, 8, 0));
    c.write(c[1], choose(c.load(c[1]) != size, 8, 0));
    c.write(line, c.result() + 1); // nothing, after a failure
  });
}

void openFile(LibraryCall &c) {
  c.when(c.result(), [&] {
    c.readString(c[0]);
    c.readString(c[1]);
  });
  c.may(format::kMayRead, 0); // if it failed
}

const LibraryFunctions kTable[] = {
    {"printf", "i:[i]p.", kReleases, printToOutput<false>},
    {"vprintf", "i:[i]pp", kReleases, printToOutput<true>},
    {"wprintf", "i:[i]p.", kReleases | kWide, printToOutput<false>},
    {"fprintf", "i:p[i]p.", kReleases, printToFile<false>},
    {"vfprintf", "i:p[i]pp", kReleases, printToFile<true>},
    {"fwprintf", "i:p[i]p.", kReleases | kWide, printToFile<false>},
    {"dprintf", "i:i[i]p.", kReleases, printToFile<false>},
    {"vdprintf", "i:i[i]pp", kReleases, printToFile<true>},
    {"sprintf", "i:p[iz]p.", kCalm, printToString<false>},
    {"vsprintf", "i:p[iz]pp", kCalm, printToString<true>},
    {"snprintf", "i:pz[iz]p.", kCalm, printWhatFits<false>},
    {"vsnprintf", "i:pz[iz]pp", kCalm, printWhatFits<true>},
    {"swprintf", "i:pz[iz]p.", kCalm | kWide, printWhatFits<false>},
    {"vswprintf", "i:pz[iz]pp", kCalm | kWide, printWhatFits<true>},
    {"asprintf", "i:p[i]p.", kCalm, printToNewBlock<false>},
    {"vasprintf", "i:p[i]pp", kCalm, printToNewBlock<true>},

    {"scanf", "i:p.", kAcquires, scan<0, false>},
    {"vscanf", "i:pp", kAcquires, scan<0, true>},
    {"fscanf", "i:pp.", kAcquires, scan<1, false>},
    {"vfscanf", "i:ppp", kAcquires, scan<1, true>},
    {"sscanf", "i:pp.", kCalm, scanString<false>},
    {"vsscanf", "i:ppp", kCalm, scanString<true>},
    {"swscanf", "i:pp.", kCalm | kWide, scanString<false>},

    {"puts", "i:p", kReleases, putString},
    {"fputs", "i:pp", kReleases, putString},
    {"putchar", "i:i", kReleases, putCharacter},
    {"fputc putc", "i:ip", kReleases, putCharacter},
    {"fwrite", "z:pzzp", kReleases, writeItems},
    {"perror", "v:p", kReleases, [](LibraryCall &c) { c.readString(c[0]); }},
    {"fflush fclose", "i:p", kReleases},
    {"__overflow", "i:pi", kReleases},

    {"fread", "z:p[z]zzp", kAcquires, [](LibraryCall &c) { c.write(c[0], c.transferAsBytes(1, 2)); }},
    {"fgets", "p:p[z]ip", kAcquires, getString},
    {"getline", "z:ppp", kAcquires, getLine},
    {"getdelim __getdelim", "z:ppip", kAcquires, getLine},
    {"fgetc getc __uflow", "i:p", kAcquires},
    {"getchar", "i:", kAcquires},

    {"fopen", "p:pp", kOpaque, openFile},
    {"feof ferror fileno ftell ftello rewind clearerr", "?:p", kUnordered},
    {"fseek fseeko", "i:pzi", kReleases},
    {"ungetc", "i:ip", kUnordered},
    {"setvbuf setbuf setbuffer fmemopen open_memstream", "", kUnordered},
};

} // namespace

llvm::ArrayRef<LibraryFunctions> stdioFunctions() { return kTable; }

} // namespace memreel::instrument
