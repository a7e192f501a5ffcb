// Memory, strings, numbers and the allocator.
#include "format/library_measures.h"
#include "instrument/library/library_call.h"

namespace memreel::instrument {
namespace {

using format::AllocatorFamily;
using format::Note;

constexpr Allocator kMallocs{AllocatorFamily::Malloc, format::kAllocatesBlock};
constexpr Allocator kFrees{AllocatorFamily::Malloc, format::kReleasesBlock};
constexpr Allocator kReallocs{AllocatorFamily::Malloc, format::kAllocatesBlock | format::kReleasesBlock};

void copyMemory(LibraryCall &c) { c.copy(c[0], c[1], c.characters(c[2])); }

// The copy is measured, and not the source, which an overflow may have changed.
void copyString(LibraryCall &c) { c.copy(c[0], c[1], c.stringBytes(c.literal(c[1]) ? c[1] : c[0])); }

void copyAndPad(LibraryCall &c) {
  const Term copied = c.stringBytes(c[0], c[2]);
  c.copy(c[0], c[1], copied);
  c.fill(c[0] + copied, 0, c.characters(c[2]) - copied);
}

/// Reads the string that was there, and returns where it ended.
Term findEnd(LibraryCall &c) {
  const Term length = c.earlier([&] { return c.stringLength(c[0]); });
  c.read(c[0], length);
  return c[0] + length;
}

void appendString(LibraryCall &c) {
  const Term end = findEnd(c);
  c.copy(end, c[1], c.stringBytes(end));
}

void copyTerminated(LibraryCall &c, Term to, Term from) {
  const Term length = c.stringLength(to);
  c.copy(to, from, length);
  c.fill(to + length, 0, c.characterBytes());
}

/// The terminator is written first, so an overflow into the source can cut short the string that is measured
/// afterwards.
void appendPart(LibraryCall &c) {
  const Term end = findEnd(c);
  const Term length = c.earlier([&] { return c.stringLength(c[1], c[2]); });
  c.copy(end, c[1], length);
  c.write(end + length, c.characterBytes());
}

void appendWhatFits(LibraryCall &c) {
  const Term length = c.earlier([&] { return c.stringLength(c[0], c[2]); });
  c.read(c[0], length);
  c.readText(c[1], c.result() - length + 1);
  c.when(length != c[2], [&] { copyTerminated(c, c[0] + length, c[1]); });
}

void duplicateString(LibraryCall &c) {
  c.when(c.result(), [&] { c.copy(c.result(), c[0], c.stringBytes(c.result())); });
}

/// Up to and including the first difference.
template <uint64_t How, bool IsLimited>
void compare(LibraryCall &c) {
  const Term limit = IsLimited ? c[2] : kNoLimit;
  const uint64_t how = How | (c.characterBytes() == 1 ? 0 : abi::kComparesWide);
  // Where the reader can tell the length by itself, the answer is always zero, and so is not logged.
  const Term bytes = How & abi::kComparesStrings
                         ? c.ask("compared_bytes", {c[0], c[1], limit, how})
                         : choose(c.result(), c.ask("compared_bytes", {c[0], c[1], choose(c.result(), limit, 0), how}),
                                  c.characters(limit));
  c.readText(c[0], bytes);
  c.readText(c[1], bytes);
}
constexpr uint64_t kStrings = abi::kComparesStrings;
constexpr uint64_t kAnyCase = abi::kComparesStrings | abi::kIgnoresCase;

Term throughResult(LibraryCall &c) { return c.result() - c[0] + c.characterBytes(); }

void findInMemory(LibraryCall &c) { c.read(c[0], choose(c.result(), throughResult(c), c.characters(c[2]))); }

/// `found` is how much was read if the search succeeded.
void searchString(LibraryCall &c, Term found) {
  if (!c.literal(c[0]))
    c.read(c[0], choose(c.result(), found, c.stringLength(c[0], choose(c.result(), 0, kNoLimit)) + c.characterBytes()));
}
void findCharacter(LibraryCall &c) { searchString(c, throughResult(c)); }

void findString(LibraryCall &c) {
  const Term length = c.stringLength(c[1]);
  c.readText(c[1], length + c.characterBytes());
  searchString(c, c.result() - c[0] + length);
}

void findAny(LibraryCall &c) {
  c.readString(c[1]);
  findCharacter(c);
}

void measureString(LibraryCall &c) { c.read(c[0], c.characters(c.result() + 1)); }
void measurePart(LibraryCall &c) { c.read(c[0], c.characters(least(c.result() + 1, c[1]))); }

void measureSpan(LibraryCall &c) {
  c.readString(c[1]);
  // With no characters to accept, strspn does not look at the string.
  c.readText(c[0], choose(c.load(c[1], 1), c.result() + 1, c.result()));
}

template <unsigned Count>
void readStrings(LibraryCall &c) {
  for (unsigned i = 0; i < Count; ++i)
    c.readString(c[i]);
}

/// `wasCut` says whether the call put the token's terminator there.
void takeToken(LibraryCall &c, llvm::function_ref<Term(Term end)> wasCut) {
  c.when(c.result(), [&] {
    c.readString(c[1]);
    const Term length = c.stringLength(c.result());
    const Term cut = wasCut(c.result() + length);
    c.read(c.result(), choose(cut, length, length + 1));
    c.write(c.result() + length, choose(cut, 1, 0));
  });
}

void tokenize(LibraryCall &c) {
  c.may(format::kMayKeep, 0);
  c.earlier([&] { return c.ask("start_tokens", {c.guarded(c[0]), c[0]}); });
  takeToken(c, [&](Term end) { return c.ask("was_delimiter", {end}); });
}

void tokenizeWithState(LibraryCall &c) {
  takeToken(c, [&](Term end) { return c.load(c[2]) != end; });
  c.may(format::kMayRead, 2);
  c.write(c[2], 8);
}

void separate(LibraryCall &c) {
  takeToken(c, [&](Term) { return c.load(c[0]); });
  c.may(format::kMayRead, 0);
  c.write(c[0], choose(c.result(), 8, 0));
}

void readNumber(LibraryCall &c, Term base) {
  if (!c.literal(c[0]))
    c.read(c[0], c.ask("number_bytes", {c[0], base}));
}

void parseInteger(LibraryCall &c) {
  c.when((c[2] >= 0) & (c[2] != 1) & (c[2] < 37), [&] {
    readNumber(c, c[2]);
    c.writeUnlessNull(c[1], 8);
  });
}

void parseFloat(LibraryCall &c) {
  readNumber(c, abi::kFloatingPoint);
  c.writeUnlessNull(c[1], 8);
}

/// The comparison's own loads are traced, but not which elements were moved.
void sort(LibraryCall &c) {
  c.may(format::kMayRead, 0);
  c.write(c[0], choose(c[1] >= 2, c[1] * c[2], 0));
}

void reallocate(LibraryCall &c) {
  c.copy(c.result(), c[0], choose(c.result(), c.ask("realloc_moved", {}), 0), format::kDefines);
}

void remap(LibraryCall &c) {
  c.when((c.result() != -1) & (c.result() != c[0]), [&] {
    // The values of a copy have to be read, and a mapping may be far larger than the memory that it uses.
    constexpr int64_t kMostBytes = 16 << 20;
    c.copy(c.result(), c[0], c.readableBytes(c.result(), least(least(c[1], c[2]), kMostBytes)), format::kDefines);
  });
}

const LibraryFunctions kTable[] = {
    {"memcpy memmove mempcpy", "p:ppz[z]", kCalm, copyMemory},
    {"wmemcpy wmemmove wmempcpy", "p:ppz[z]", kCalm | kWide, copyMemory},
    {"bcopy", "v:ppz", kCalm, [](LibraryCall &c) { c.copy(c[1], c[0], c[2]); }},
    {"memccpy", "p:ppiz", kCalm,
     [](LibraryCall &c) { c.copy(c[0], c[1], choose(c.result(), c.result() - c[0], c[3])); }},
    {"memset", "p:piz[z]", kCalm, [](LibraryCall &c) { c.fill(c[0], c[1], c[2]); }},
    {"wmemset", "p:piz[z]", kCalm | kWide, [](LibraryCall &c) { c.write(c[0], c.characters(c[2])); }},
    {"bzero explicit_bzero", "v:pz[z]", kCalm, [](LibraryCall &c) { c.fill(c[0], 0, c[1]); }},

    {"strcpy stpcpy", "p:pp[z]", kCalm, copyString},
    {"wcscpy wcpcpy", "p:pp[z]", kCalm | kWide, copyString},
    {"strncpy stpncpy", "p:ppz[z]", kCalm, copyAndPad},
    {"wcsncpy", "p:ppz[z]", kCalm | kWide, copyAndPad},
    {"strcat", "p:pp[z]", kCalm, appendString},
    {"wcscat", "p:pp[z]", kCalm | kWide, appendString},
    {"strncat", "p:ppz[z]", kCalm, appendPart},
    {"wcsncat", "p:ppz[z]", kCalm | kWide, appendPart},
    {"strlcpy", "z:ppz[z]", kCalm,
     [](LibraryCall &c) {
       c.readText(c[1], c.result() + 1);
       c.when(c[2], [&] { copyTerminated(c, c[0], c[1]); });
     }},
    {"strlcat", "z:ppz[z]", kCalm, appendWhatFits},
    {"strdup", "p:p", kCalm, duplicateString, kMallocs},
    {"wcsdup", "p:p", kCalm | kWide, duplicateString, kMallocs},
    {"strndup", "p:pz", kCalm, [](LibraryCall &c) { c.when(c.result(), [&] { copyTerminated(c, c.result(), c[0]); }); },
     kMallocs},

    {"memcmp bcmp", "i:ppz", kCalm, compare<0, true>},
    {"wmemcmp", "i:ppz", kCalm | kWide, compare<0, true>},
    {"strcmp strverscmp strcoll", "i:pp", kCalm, compare<kStrings, false>},
    {"wcscmp", "i:pp", kCalm | kWide, compare<kStrings, false>},
    {"strncmp", "i:ppz", kCalm, compare<kStrings, true>},
    {"wcsncmp", "i:ppz", kCalm | kWide, compare<kStrings, true>},
    {"strcasecmp", "i:pp", kCalm, compare<kAnyCase, false>},
    {"strncasecmp", "i:ppz", kCalm, compare<kAnyCase, true>},

    {"strlen", "z:p", kCalm, measureString},
    {"wcslen", "z:p", kCalm | kWide, measureString},
    {"strnlen", "z:pz", kCalm, measurePart},
    {"wcsnlen", "z:pz", kCalm | kWide, measurePart},
    {"memchr", "p:piz", kCalm, findInMemory},
    {"wmemchr", "p:piz", kCalm | kWide, findInMemory},
    {"memrchr", "p:piz", kCalm,
     [](LibraryCall &c) {
       const Term skipped = choose(c.result(), c.result() - c[0], 0);
       c.read(c[0] + skipped, c[2] - skipped);
     }},
    {"rawmemchr strchrnul", "p:pi", kCalm, [](LibraryCall &c) { c.readText(c[0], throughResult(c)); }},
    {"memmem", "p:pzpz", kCalm,
     [](LibraryCall &c) {
       c.when(c[1] >= c[3], [&] {
         c.read(c[0], choose(c.result(), c.result() - c[0] + c[3], c[1]));
         c.readText(c[2], c[3]);
       });
     }},
    {"strchr index", "p:pi", kCalm, findCharacter},
    {"wcschr", "p:pi", kCalm | kWide, findCharacter},
    {"strrchr rindex", "p:pi", kCalm, readStrings<1>},
    {"wcsrchr", "p:pi", kCalm | kWide, readStrings<1>},
    {"strstr strcasestr", "p:pp", kCalm, findString},
    {"wcsstr", "p:pp", kCalm | kWide, findString},
    {"strpbrk", "p:pp", kCalm, findAny},
    {"strspn", "z:pp", kCalm, measureSpan},
    {"strcspn", "z:pp", kCalm,
     [](LibraryCall &c) {
       c.readString(c[1]);
       c.readText(c[0], c.result() + 1);
     }},
    {"strtok", "p:pp", kCalm, tokenize},
    {"strtok_r", "p:ppp", kCalm, tokenizeWithState},
    {"strsep", "p:pp", kCalm, separate},

    {"strtol strtoll strtoul strtoull strtoimax strtoumax", "z:ppi", kCalm, parseInteger},
    {"strtod strtof strtold", "?:pp", kCalm, parseFloat},
    {"atoi atol atoll", "?:p", kCalm, [](LibraryCall &c) { readNumber(c, 10); }},
    {"atof", "?:p", kCalm, [](LibraryCall &c) { readNumber(c, abi::kFloatingPoint); }},
    {"frexp", "?:?p", kCalm | kEachPrecision, [](LibraryCall &c) { c.write(c[1], 4); }},
    {"modf", "?:?p", kCalm, [](LibraryCall &c) { c.write(c[1], 8); }},
    {"rand_r", "i:p", kCalm,
     [](LibraryCall &c) {
       c.may(format::kMayRead, 0);
       c.write(c[0], 4);
     }},
    {"qsort qsort_r", "v:pzzp.", kCalm, sort},
    {"bsearch", "p:ppzzp", kCalm},

    {"malloc valloc pvalloc", "p:z", kCalm, nullptr, kMallocs},
    {"aligned_alloc memalign", "p:zz", kCalm, nullptr, kMallocs},
    {"calloc", "p:zz", kCalm,
     [](LibraryCall &c) { c.fill(c.result(), 0, choose(c.result(), c[0] * c[1], 0), format::kDefines); }, kMallocs},
    {"realloc", "p:pz", kCalm, reallocate, kReallocs},
    {"reallocarray", "p:pzz", kCalm, reallocate, kReallocs},
    {"posix_memalign", "i:pzz", kCalm, [](LibraryCall &c) { c.write(c[0], choose(c.result(), 0, 8)); }, kMallocs},
    {"free", "v:p", kCalm, nullptr, kFrees},
    {"malloc_usable_size", "z:p", kCalm, [](LibraryCall &c) { c.note(Note::Grants, c[0], c.result()); }},
    {"mmap", "p:pziiiz", kUnordered, nullptr, {AllocatorFamily::Mapping, format::kAllocatesBlock}},
    {"mremap",
     "p:pzzi.",
     kUnordered,
     remap,
     {AllocatorFamily::Mapping, format::kAllocatesBlock | format::kReleasesBlock}},
    {"munmap", "i:pz", kUnordered, nullptr, {AllocatorFamily::Mapping, format::kReleasesBlock}},
    {"mprotect", "i:pzi", kUnordered},
    {"__memreel_pool_*", "v:p.", kCalm},
    {"__memreel_*", "v:.", kUnordered},

    {"acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs fdim floor "
     "fma fmax fmin fmod hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround nan "
     "nearbyint nextafter nexttoward pow remainder remquo rint round roundeven scalbln scalbn sin sincos sinh sqrt tan "
     "tanh tgamma trunc j0 j1 jn y0 y1 yn cabs carg cacos casin catan ccos cexp clog cpow csin csqrt ctan __fpclassify "
     "finite __finite isinf __isinf isnan __isnan __signbit modff modfl",
     "", kCalm | kEachPrecision},
    {"abs div ffs labs ldiv llabs lldiv htonl htons ntohl ntohs strxfrm "
     "isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit "
     "toascii tolower toupper iswalnum iswalpha iswdigit iswspace towlower towupper "
     "__ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location __h_errno_location fegetround "
     "__muldc3 __mulsc3 __mulxc3 __divdc3 __divsc3 __divxc3",
     "", kCalm},
    {"rand srand random srandom drand48 lrand48 srand48 feholdexcept fesetenv fesetmode fesetround feupdateenv", "",
     kUnordered},
};

} // namespace

llvm::ArrayRef<LibraryFunctions> memoryFunctions() { return kTable; }

} // namespace memreel::instrument
