// What the C++ libraries keep in their own binaries. For the links of containers, see node_links.h.
#include "instrument/library/synchronisation.h"

namespace memreel::instrument {
namespace {

using format::AllocatorFamily;
using format::Note;

// The layouts of libstdc++, which its headers compile into every program.
constexpr int64_t kBaseOffsetInVtable = -24; // of a stream's virtual base
constexpr int64_t kStateInBase = 32;
constexpr int64_t kFailedOrBad = 5;
constexpr int64_t kCountInStream = 8; // what gcount returns
constexpr int64_t kLengthInString = 8;
constexpr int64_t kBufferInString = 16;
constexpr int64_t kStringBytes = 32;

Term stateOf(LibraryCall &c) { return c.load(c[0] + c.load(c.load(c[0]) + kBaseOffsetInVtable) + kStateInBase, 4); }
Term hasFailed(LibraryCall &c) { return stateOf(c) & kFailedOrBad; }

void usesStream(LibraryCall &c) { c.may(format::kMayRead | format::kMayWrite, 0); }

/// After a failure the value may be as it was, or zero, or a limit of its type.
template <int64_t Bytes>
void extract(LibraryCall &c) {
  usesStream(c);
  const Term failed = hasFailed(c);
  c.write(c[1], choose(failed, 0, Bytes));
  c.when(failed, [&] { c.note(Note::MayWrite, c[1], Bytes); });
}

void extractString(LibraryCall &c) {
  usesStream(c);
  c.may(format::kMayRead, 1);
  const Term buffer = c.earlier([&] { return c.load(c[1]); });
  const Term failed = hasFailed(c);
  const Term text = c.load(c[1]);
  const Term bytes = c.load(c[1] + kLengthInString) + 1;
  c.when(failed, [&] {
    c.note(Note::MayWrite, c[1], kStringBytes);
    c.note(Note::MayWrite, text, bytes);
  });
  c.when(failed == 0, [&] {
    // A string that has moved to a larger block has a new pointer and capacity. Its small buffer may have been used.
    c.when(text != buffer, [&] {
      c.note(Note::MayWrite, c[1] + kBufferInString, kStringBytes - kBufferInString);
      c.write(c[1], 8);
      c.write(c[1] + kBufferInString, 8);
    });
    c.write(c[1] + kLengthInString, 8);
    c.write(text, bytes);
  });
}

void extractBytes(LibraryCall &c) {
  usesStream(c);
  c.write(c[1], c.load(c[0] + kCountInStream));
}

/// If getline found the delimiter, the stream is good, and the count includes the terminator in its place.
void extractLine(LibraryCall &c) {
  usesStream(c);
  c.when(c[2] >= 1, [&] {
    const Term count = c.load(c[0] + kCountInStream);
    c.write(c[1], choose(stateOf(c), count + 1, count));
  });
}

void extractUntil(LibraryCall &c) {
  usesStream(c);
  c.write(c[1], choose(c[2] >= 1, c.load(c[0] + kCountInStream) + 1, 0));
}

/// A stream that has failed does not look at the text, and nor does /dev/null, to which long texts go directly.
void insert(LibraryCall &c) {
  constexpr int64_t kLongText = 1024;
  usesStream(c);
  c.when((hasFailed(c) == 0) & (c[2] >= 1), [&] { c.read(c[1], c.readableBytes(c[1], c[2], c[2] >= kLongText)); });
}

void joinThread(LibraryCall &c) {
  c.note(Note::Joined, threadPointerOf(c, c.earlier([&] { return c.load(c[0]); })));
  c.write(c[0], 8);
}

/// The second argument is a unique_lock, which starts with a pointer to its mutex.
void waitWithLock(LibraryCall &c) {
  c.may(format::kMayRead, 1);
  waitOnCondition(c, [&] { return c.load(c[1]); });
}

const LibraryFunctions kTable[] = {
    {"_ZnwmPv _ZnamPv _ZdlPvS_ _ZdaPvS_", "?:.", kCalm}, // placement
    {"_Znwm*", "p:z.", kCalm, nullptr, {AllocatorFamily::New, format::kAllocatesBlock}},
    {"_Znam*", "p:z.", kCalm, nullptr, {AllocatorFamily::NewArray, format::kAllocatesBlock}},
    {"_ZdlPv*", "v:p.", kCalm, nullptr, {AllocatorFamily::New, format::kReleasesBlock}},
    {"_ZdaPv*", "v:p.", kCalm, nullptr, {AllocatorFamily::NewArray, format::kReleasesBlock}},
    {"__dynamic_cast", "p:pppz", kCalm, [](LibraryCall &c) { c.read(c[0], 8); }},
    {"_ZSt11_Hash_bytesPKvmm", "z:pzz", kCalm, [](LibraryCall &c) { c.read(c[0], c[1]); }},
    // It sets the mutable limit at which the table grows next.
    {"_ZNKSt8__detail20_Prime_rehash_policy*", "?:p.", kCalm,
     [](LibraryCall &c) {
       c.may(format::kMayRead, 0);
       c.note(Note::MayWrite, c[0] + 8, 8);
     }},

    {"_ZNSirsERs _ZNSi10_M_extractItEERSiRT_", "p:pp", kAcquires, extract<2>},
    {"_ZNSirsERi _ZNSi10_M_extractIjEERSiRT_ _ZNSi10_M_extractIfEERSiRT_", "p:pp", kAcquires, extract<4>},
    {"_ZNSi10_M_extractIlEERSiRT_ _ZNSi10_M_extractImEERSiRT_ _ZNSi10_M_extractIxEERSiRT_ _ZNSi10_M_extractIyEERSiRT_ "
     "_ZNSi10_M_extractIdEERSiRT_",
     "p:pp", kAcquires, extract<8>},
    // Without optimisation, these are called in place of _M_extract.
    {"_ZNSirsERt", "p:pp", kAcquires, extract<2>},
    {"_ZNSirsERj _ZNSirsERf", "p:pp", kAcquires, extract<4>},
    {"_ZNSirsERl _ZNSirsERm _ZNSirsERx _ZNSirsERy _ZNSirsERd", "p:pp", kAcquires, extract<8>},
    {"_ZNSirsERb _ZNSi10_M_extractIbEERSiRT_ _ZNSi3getERc _ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_RS3_",
     "p:pp", kAcquires, extract<1>},
    {"_ZStrsIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_T1_EE "
     "_ZSt7getlineIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_T1_EE*",
     "p:pp.", kAcquires, extractString},
    {"_ZNSi4readEPcl _ZNSi8readsomeEPcl", "?:ppz", kAcquires, extractBytes},
    {"_ZNSi7getlineEPcl*", "p:ppz.", kAcquires, extractLine},
    {"_ZNSi3getEPcl*", "p:ppz.", kAcquires, extractUntil},
    {"_ZNSi*", "", kAcquires},
    {"_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l _ZNSo5writeEPKcl", "p:ppz",
     kReleases, insert},
    {"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc", "p:pp", kReleases,
     [](LibraryCall &c) {
       usesStream(c);
       c.when(hasFailed(c) == 0, [&] { c.readString(c[1]); });
     }},
    {"_ZNSo* _ZStls* _ZSt4endl* _ZSt5flush*", "", kReleases},

    {"_ZNSt6thread15_M_start_thread*", "v:ppp", kUnordered,
     [](LibraryCall &c) {
       c.may(format::kAnyUse, 1);
       spawn(c, 0);
     }},
    {"_ZNSt6thread4joinEv _ZNSt3__16thread4joinEv", "v:p", kUnordered, joinThread},
    {"_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE "
     "_ZNSt3__118condition_variable4waitERNS_11unique_lockINS_5mutexEEE "
     "_ZNSt3__118condition_variable15__do_timed_wait*",
     "v:pp.", kUnordered, waitWithLock},
    {"_ZNSt18condition_variable10notify_* _ZNSt3__118condition_variable10notify_*", "v:p", kUnordered,
     noteFirst<Note::Notify, kConditionBytes>},
    {"_ZNSt3__15mutex4lockEv _ZNSt3__115recursive_mutex4lockEv", "v:p", kUnordered,
     [](LibraryCall &c) { c.note(Note::Lock, c[0], mutexBytes(c)); }},
    {"_ZNSt3__15mutex8try_lockEv _ZNSt3__115recursive_mutex8try_lockEv", "c:p", kUnordered,
     [](LibraryCall &c) { c.when(c.result(), [&] { c.note(Note::TryLock, c[0], mutexBytes(c)); }); }},
    {"_ZNSt3__15mutex6unlockEv _ZNSt3__115recursive_mutex6unlockEv", "v:p", kUnordered, noteFirst<Note::Unlock>},
    {"_ZNSt3__111__call_onceERVmPvPFvS2_E", "v:ppp", kUnordered, callOnce<8>},
    // The check that comes before these is an atomic load of the guard's first byte.
    {"__cxa_guard_acquire", "i:p", kUnordered, [](LibraryCall &c) { c.note(Note::Acquire, c[0], 8); }},
    {"__cxa_guard_release __cxa_guard_abort", "v:p", kUnordered, noteFirst<Note::Release, 8>},
    // A future is ordered by atomics in the headers. These only sleep and wake.
    {"_ZNSt28__atomic_futex_unsigned_base*", "?:.", kUnordered},

    {"_ZNSaI*", "?:.", kCalm}, // std::allocator has no state
    {"_ZNSt7__cxx1112basic_stringI* _ZNKSt7__cxx1112basic_stringI* _ZNSt3__112basic_stringI* "
     "_ZNKSt3__112basic_stringI* _ZSt18_Rb_tree_* _ZSt28_Rb_tree_* _ZSt29_Rb_tree_* "
     "_ZNSt8__detail15_List_node_base* _ZNSt3__112__next_prime* __cxa_allocate_exception __cxa_free_exception",
     "", kCalm},
    {"__cxa_throw __cxa_rethrow __cxa_begin_catch __cxa_end_catch _Unwind_* _ZNSt6chrono* _ZNSt3__16chrono* "
     "_ZNKSt5ctype* _ZNSt6locale* _ZNSt8ios_base* _ZNSt9basic_ios* _ZNKSt9basic_ios* _ZNSt6thread6_StateD* "
     "_ZNSt6thread6detachEv _ZNSt6thread20hardware_concurrencyEv _ZNSt18condition_variableC* "
     "_ZNSt18condition_variableD* _ZNSt13__future_base12_Result_base* _ZNSt9exception* _ZNSt13runtime_error* "
     "_ZNSt11logic_error* _ZNSt7__cxx1118basic_stringstream* _ZNSt7__cxx1119basic_ostringstream* "
     "_ZNSt7__cxx1119basic_istringstream* _ZNSt3__115__thread_struct* _ZNSt3__119__thread_local_dataEv "
     "_ZNSt3__16threadD* _ZNSt3__15mutexD*",
     "", kUnordered},
    {"__cxa_* _ZSt* _ZNSt* _ZNKSt* _ZNSs* _ZNKSs*", ""},
};

} // namespace

llvm::ArrayRef<LibraryFunctions> cxxFunctions() { return kTable; }

} // namespace memreel::instrument
