#include "instrument/recording/library_calls.h"

#include "instrument/recording/library_names.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

/// Each also with `f` or `l` appended.
const NameSet kMath(
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs fdim floor "
    "fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan "
    "nearbyint nextafter nexttoward pow remainder remquo rint round roundeven scalbln scalbn sin sincos sinh sqrt tan "
    "tanh tgamma trunc j0 j1 jn y0 y1 yn cabs carg cacos casin catan ccos cexp clog cpow csin csqrt ctan fpclassify "
    "finite isinf isnan signbit");

const NameSet kCalm(
    "bcmp bcopy bzero explicit_bzero index memccpy memchr memcmp memcpy memmem memmove mempcpy memrchr memset "
    "rawmemchr rindex stpcpy stpncpy strcasecmp strcasestr strcat strchr strchrnul strcmp strcoll strcpy strcspn "
    "strdup strlcat strlcpy strlen strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep strspn "
    "strstr strtok strtok_r strverscmp strxfrm "
    "wcpcpy wcscat wcschr wcscmp wcscpy wcsdup wcslen wcsncat wcsncmp wcsncpy wcsnlen wcsrchr wcsstr wmemchr wmemcmp "
    "wmemcpy wmemmove wmempcpy wmemset "
    "asprintf snprintf sprintf sscanf swprintf vasprintf vsnprintf vsprintf vsscanf vswprintf "
    "atof atoi atol atoll strtod strtof strtoimax strtol strtold strtoll strtoul strtoull strtoumax "
    "aligned_alloc calloc free malloc malloc_usable_size memalign posix_memalign pvalloc realloc reallocarray valloc "
    "abs bsearch div ffs labs ldiv llabs lldiv qsort qsort_r rand_r htonl htons ntohl ntohs "
    "isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit "
    "toascii tolower toupper iswalnum iswalpha iswdigit iswspace towlower towupper "
    "__ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location __h_errno_location pthread_self "
    "pthread_equal pthread_getspecific fegetround "
    "__muldc3 __mulsc3 __mulxc3 __divdc3 __divsc3 __divxc3 __dynamic_cast __cxa_allocate_exception "
    "__cxa_free_exception __memreel_pool_allocated __memreel_pool_released");

constexpr std::array<StringRef, 16> kCalmPrefixes{
    "_Znw", // operator new and delete
    "_Zna",
    "_Zdl",
    "_Zda",
    "_ZNSt7__cxx1112basic_stringI",
    "_ZNKSt7__cxx1112basic_stringI",
    "_ZNSt3__112basic_stringI",
    "_ZNKSt3__112basic_stringI",
    "_ZNSaI",
    "_ZSt18_Rb_tree_",
    "_ZSt28_Rb_tree_",
    "_ZSt29_Rb_tree_",
    "_ZNSt8__detail15_List_node_base",
    "_ZNKSt8__detail20_Prime_rehash_policy",
    "_ZSt11_Hash_bytes",
    "_ZNSt3__112__next_prime",
};

/// Beyond those that LLVM knows.
const NameSet kOtherLibraryFunctions(
    "abort exit _exit _Exit quick_exit __assert_fail __stack_chk_fail longjmp _longjmp siglongjmp "
    "close fgets fread getcwd getdelim __getdelim getline getrandom ioctl lseek mmap mmap64 mremap munmap nanosleep "
    "poll pread pread64 read readlink readlinkat realpath recv recvfrom recvmsg select send sendmsg sendto strftime "
    "usleep write writev readv clock_gettime time sched_yield rand random raise kill "
    "dprintf fprintf printf vdprintf vfprintf vprintf __uflow __overflow "
    "feholdexcept fesetenv fesetmode fesetround feupdateenv");

constexpr std::array<StringRef, 13> kOtherLibraryPrefixes{
    "pthread_", "__cxa_", "_Unwind_", "__atomic_", "__kmpc_", "__memreel_", "_ZSt",
    "_ZNSt",    "_ZNKSt", "_ZNSo",    "_ZNSi",     "_ZNSs",   "_ZNKSs",
};

const NameSet kForking("fork __fork _Fork vfork __vfork daemon forkpty clone __clone syscall");

const NameSet kSwitchingStacks("swapcontext setcontext jump_fcontext ontop_fcontext");

bool hasPrefix(StringRef name, ArrayRef<StringRef> prefixes) {
  return any_of(prefixes, [name](StringRef prefix) { return name.starts_with(prefix); });
}

bool isMath(StringRef name) {
  name.consume_front("__");
  name.consume_back("_finite");
  return kMath.contains(name) || ((name.ends_with("f") || name.ends_with("l")) && kMath.contains(name.drop_back()));
}

const NameSet kCallingInstructions("call callq ret retq bl blr br");
const NameSet kSystemCallInstructions("syscall sysenter int svc");
/// These set the floating-point mode or acquire from another thread.
const NameSet kUncalmInstructions("ldmxcsr vldmxcsr fxrstor fxrstor64 xrstor xrstor64 fpcr lock xchgb xchgw xchgl "
                                  "xchgq xchg mfence dmb ldar ldarb ldarh ldaxr ldaxrb ldaxrh ldaxp casa casal "
                                  "swpa swpal ldadda ldaddal");
const NameSet kStackPointers("rsp sp");

CallTraits traitsOfAssembly(const InlineAsm &assembly) {
  const std::string text =
      StringRef(assembly.getAsmString()).lower() + " " + std::string(assembly.getConstraintString());
  SmallVector<StringRef> words;
  SplitString(text, words, " \t\n;:,%*~{}()[]");
  const auto mentions = [&words](const NameSet &names) {
    return any_of(words, [&names](StringRef word) { return names.contains(word); });
  };
  CallTraits traits;
  traits.mayFork = mentions(kSystemCallInstructions);
  traits.library = traits.mayFork || mentions(kUncalmInstructions);
  traits.switchesStacks = mentions(kCallingInstructions) || mentions(kStackPointers);
  return traits;
}

} // namespace

CallTraits traitsOf(const CallBase &call, const TargetLibraryInfo &library) {
  if (const auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand()))
    return traitsOfAssembly(*assembly);
  const Function *callee = call.getCalledFunction();
  if (!callee || !callee->isDeclarationForLinker())
    return {};
  const StringRef name = plainLibraryName(callee->getName());
  CallTraits traits;
  traits.mayFork = kForking.contains(name);
  traits.switchesStacks = kSwitchingStacks.contains(name);
  traits.calm = kCalm.contains(name) || isMath(name) || hasPrefix(name, kCalmPrefixes);
  LibFunc known{};
  traits.library = traits.calm || traits.mayFork || traits.switchesStacks || kOtherLibraryFunctions.contains(name) ||
                   hasPrefix(name, kOtherLibraryPrefixes) || library.getLibFunc(*callee, known);
  return traits;
}

} // namespace memreel::instrument
