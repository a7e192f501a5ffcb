// System calls, clocks and the process. The kernel refuses a bad pointer, so a model follows none after a failure.
#include "format/library_measures.h"
#include "instrument/library/library_call.h"

namespace memreel::instrument {
namespace {

using format::Note;

constexpr int64_t kTruncates = 0x20; // MSG_TRUNC
constexpr int64_t kTimeBytes = 16;   // of a timespec or timeval
constexpr int64_t kCalendarBytes = 56;

/// Offsets in a msghdr.
enum Message : int64_t {
  kName = 0,
  kNameLength = 8,
  kVectors = 16,
  kVectorCount = 24,
  kControl = 32,
  kControlLength = 40,
  kFlags = 48,
};

void ifSucceeded(LibraryCall &c, LibraryCall::Effects effects) { c.when(c.result() >= 0, effects); }

template <unsigned Argument, int64_t Bytes>
void fillsIn(LibraryCall &c) {
  ifSucceeded(c, [&] { c.writeUnlessNull(c[Argument], Bytes); });
}

/// The path of a call that failed may or may not have been read.
template <unsigned Argument>
void readsPath(LibraryCall &c) {
  c.may(format::kMayRead, Argument);
  ifSucceeded(c, [&] { c.readString(c[Argument]); });
}

template <unsigned Buffer>
void fillsBuffer(LibraryCall &c) {
  ifSucceeded(c, [&] { c.write(c[Buffer], c.result()); });
}

template <unsigned Path>
void readLink(LibraryCall &c) {
  readsPath<Path>(c);
  fillsBuffer<Path + 1>(c);
}

template <unsigned Status>
void fillsStatus(LibraryCall &c) {
  if (c.isPointer(Status - 1))
    readsPath<Status - 1>(c);
  ifSucceeded(c, [&] { c.write(c[Status], c.perTarget(144, 128)); });
}

/// /dev/null takes any bytes without reading them, even from where there is no memory.
void readSent(LibraryCall &c, Term address, Term bytes) { c.read(address, c.readableBytes(address, bytes)); }

void sendBuffer(LibraryCall &c) {
  ifSucceeded(c, [&] {
    readSent(c, c[1], c.result());
    c.note(Note::Output, c[0], c.result());
  });
}

/// An array of iovecs.
struct Vectors {
  Term address;
  Term count;
};

using BufferVisitor = llvm::function_ref<void(Term address, Term bytes)>;

/// Visits the part of each buffer that the first `total` bytes fall in.
void forEachBuffer(LibraryCall &c, Vectors vectors, Term total, BufferVisitor visit) {
  c.repeat(vectors.count, total, [&](Term index, Term left) {
    const Term vector = vectors.address + index * 16;
    const Term bytes = least(c.load(vector + 8), left);
    visit(c.load(vector), bytes);
    return left - bytes;
  });
}

void sendVectors(LibraryCall &c, Vectors vectors) {
  c.read(vectors.address, vectors.count * 16);
  forEachBuffer(c, vectors, c.result(), [&](Term from, Term bytes) { readSent(c, from, bytes); });
  c.note(Note::Output, c[0], c.result());
}

void sendMessage(LibraryCall &c) {
  ifSucceeded(c, [&] {
    c.read(c.load(c[1] + kControl), c.load(c[1] + kControlLength));
    sendVectors(c, {c.load(c[1] + kVectors), c.load(c[1] + kVectorCount)});
  });
  c.may(format::kMayRead, 1);
}

/// A buffer that overflows may overwrite the iovecs. So the first is taken before the call, and no other is trusted.
void receiveVectors(LibraryCall &c, Vectors vectors, BufferVisitor receive) {
  const Term first = c.earlier([&] { return c.probe(vectors.address); });
  const Term room = c.earlier([&] { return c.probe(vectors.address + 8); });
  c.may(format::kMayRead, 1);
  c.when((c.result() >= 1) & (vectors.count >= 1), [&] {
    const Term bytes = least(room, c.result());
    receive(first, bytes);
    forEachBuffer(c, {vectors.address + 16, vectors.count - 1}, c.result() - bytes,
                  [&](Term to, Term part) { receive(to, c.readableBytes(to, part)); });
  });
}

void readVectors(LibraryCall &c) {
  receiveVectors(c, {c[1], c[2]}, [&](Term to, Term bytes) { c.write(to, bytes); });
}

/// With MSG_TRUNC, TCP throws the data away, and other sockets return its whole length.
void receiveInto(LibraryCall &c, Term flags, Term address, Term bytes) {
  const Term outcome = c.ask("truncated_receive", {c[0], flags & kTruncates});
  c.write(address, choose(outcome == abi::kKeptData, bytes, 0));
  c.when(outcome == abi::kUnknownSocket, [&] { c.note(Note::MayWrite, address, bytes); });
}

void receive(LibraryCall &c) {
  ifSucceeded(c, [&] { receiveInto(c, c[3], c[1], least(c.result(), c[2])); });
}

/// The kernel sets the length to that of the whole answer, and writes as much as there was room for.
template <unsigned Buffer>
void fillsSized(LibraryCall &c) {
  const Term room = c.earlier([&] { return c.probe(c[Buffer + 1], 4); });
  c.may(format::kMayRead, Buffer + 1);
  c.when((c.result() >= 0) & (c[Buffer] != 0), [&] {
    c.write(c[Buffer], least(room, c.load(c[Buffer + 1], 4)));
    c.write(c[Buffer + 1], 4);
  });
}

void receiveFrom(LibraryCall &c) {
  receive(c);
  fillsSized<4>(c);
}

void receiveMessage(LibraryCall &c) {
  const auto field = [&](Message offset, unsigned bytes) {
    return c.earlier([&] { return c.probe(c[1] + offset, bytes); });
  };
  const Term name = field(kName, 8);
  const Term nameRoom = field(kNameLength, 4);
  const Term control = field(kControl, 8);
  receiveVectors(c, {field(kVectors, 8), field(kVectorCount, 8)},
                 [&](Term to, Term bytes) { receiveInto(c, c[2], to, bytes); });
  ifSucceeded(c, [&] {
    c.when(name, [&] {
      c.write(name, least(nameRoom, c.load(c[1] + kNameLength, 4)));
      c.write(c[1] + kNameLength, 4);
    });
    c.write(control, c.load(c[1] + kControlLength));
    c.write(c[1] + kControlLength, kFlags + 4 - kControlLength);
  });
}

void poll(LibraryCall &c) {
  c.repeat(choose(c.result() >= 0, c[1], 0), 0, [&](Term index, Term) {
    c.read(c[0] + index * 8, 6);
    c.write(c[0] + index * 8 + 6, 2);
    return 0;
  });
  c.when(c.result() < 0, [&] { c.note(Note::MayWrite, c[0], c[1] * 8); });
}

/// The kernel leaves alone the words of a set that lie beyond the process's table of descriptors.
void select(LibraryCall &c) {
  const Term bytes = ((c[0] + 63) >> 6) * 8;
  for (const unsigned set : {1, 2, 3}) {
    c.may(format::kMayRead, set);
    c.when((c.result() >= 0) & (c[set] != 0), [&] {
      c.write(c[set], least(bytes, 8));
      c.when(bytes >= 9, [&] { c.note(Note::MayWrite, c[set] + 8, bytes - 8); });
    });
  }
  c.may(format::kMayRead | format::kMayWrite, 4);
}

void waitForChild(LibraryCall &c, unsigned status) {
  c.when(c.result() >= 1, [&] { c.writeUnlessNull(c[status], 4); });
}

void sleep(LibraryCall &c) {
  c.may(format::kMayRead, 0);
  c.when(c.result() < 0, [&] { c.note(Note::MayWrite, c[1], choose(c[1], kTimeBytes, 0)); });
}

/// A struct tm has padding after its nine ints.
void fillCalendar(LibraryCall &c, Term calendar) {
  c.write(calendar, 36);
  c.write(calendar + 40, kCalendarBytes - 40);
}

void splitTime(LibraryCall &c) {
  c.when(c.result(), [&] {
    c.read(c[0], 8);
    fillCalendar(c, c.result());
  });
}

void formatTime(LibraryCall &c) {
  c.readString(c[2]);
  c.may(format::kMayRead, 3);
  c.write(c[0], choose(c.result(), c.result() + 1, 0));
  c.when(c.result() == 0, [&] { c.note(Note::MayWrite, c[0], c[1]); });
}

void returnString(LibraryCall &c) {
  c.when(c.result(), [&] { c.write(c.result(), c.stringBytes(c.result())); });
}

void resolvePath(LibraryCall &c) {
  constexpr int64_t kLongestPath = 4096;
  c.readString(c[0]);
  returnString(c);
  c.when((c.result() == 0) & (c[1] != 0), [&] { c.note(Note::MayWrite, c[1], kLongestPath); });
}

template <unsigned Argument>
void keeps(LibraryCall &c) {
  c.may(format::kMayKeep, Argument);
}

template <unsigned Argument>
void onlyReads(LibraryCall &c) {
  c.may(format::kMayRead, Argument);
}

const LibraryFunctions kTable[] = {
    {"read", "z:ipz[z]", kAcquires, fillsBuffer<1>},
    {"pread", "z:ipzz[z]", kAcquires, fillsBuffer<1>},
    {"readv preadv", "z:ipi.", kAcquires, readVectors},
    {"recv", "z:ipz[z]i", kAcquires, receive},
    {"recvfrom", "z:ipz[z]i??", kAcquires, receiveFrom},
    {"recvmsg", "z:ipi", kAcquires, receiveMessage},
    {"write pwrite send", "z:ipz.", kReleases, sendBuffer},
    {"sendto", "z:ipzi?i", kReleases,
     [](LibraryCall &c) {
       sendBuffer(c);
       c.may(format::kMayRead, 4);
     }},
    {"writev pwritev", "z:ipi.", kReleases,
     [](LibraryCall &c) { ifSucceeded(c, [&] { sendVectors(c, {c[1], c[2]}); }); }},
    {"sendmsg", "z:ipi", kReleases, sendMessage},
    {"getrandom", "z:pzi", kUnordered, fillsBuffer<0>},

    {"open", "i:pi.", kOpaque, readsPath<0>},
    {"openat", "i:ipi.", kOpaque, readsPath<1>},
    {"access mkdir", "i:pi", kOpaque, readsPath<0>},
    {"unlink rmdir chdir", "i:p", kOpaque, readsPath<0>},
    {"close", "i:i", kReleases},
    {"lseek", "z:izi", kUnordered},
    {"readlink", "z:ppz[z]", kAcquires, readLink<0>},
    {"readlinkat", "z:ippz[z]", kAcquires, readLink<1>},
    {"getcwd", "p:pz[z]", kUnordered, returnString},
    {"realpath", "p:pp[z]", kAcquires, resolvePath},
    {"stat lstat", "i:pp", kAcquires, fillsStatus<1>},
    {"fstat", "i:ip", kAcquires, fillsStatus<1>},
    {"fstatat", "i:ippi", kAcquires, fillsStatus<2>},
    {"pipe pipe2", "i:p.", kUnordered, fillsIn<0, 8>},
    {"socketpair", "i:iiip", kUnordered, fillsIn<3, 8>},
    {"bind connect", "i:ipi", kOpaque, onlyReads<1>},
    {"setsockopt", "i:iiipi", kUnordered, onlyReads<3>},
    {"accept accept4 getsockname getpeername", "i:ipp.", kAcquires, fillsSized<1>},

    {"poll", "i:pzi[z]", kAcquires, poll},
    {"select", "i:ipppp", kAcquires, select},
    {"epoll_wait epoll_pwait", "i:ipii.", kAcquires,
     [](LibraryCall &c) { ifSucceeded(c, [&] { c.write(c[1], c.result() * c.perTarget(12, 16)); }); }},
    {"epoll_ctl", "i:iiip", kReleases, [](LibraryCall &c) { c.may(format::kMayRead | format::kMayKeep, 3); }},
    {"wait", "i:p", kAcquires, [](LibraryCall &c) { waitForChild(c, 0); }},
    {"waitpid", "i:ipi", kAcquires, [](LibraryCall &c) { waitForChild(c, 1); }},

    {"clock_gettime clock_getres", "i:ip", kUnordered, fillsIn<1, kTimeBytes>},
    {"gettimeofday", "i:pp", kUnordered,
     [](LibraryCall &c) {
       fillsIn<0, kTimeBytes>(c);
       fillsIn<1, 8>(c);
     }},
    {"time", "z:p", kUnordered, fillsIn<0, 8>},
    {"getrusage", "i:ip", kUnordered, fillsIn<1, 144>},
    {"getrlimit", "i:ip", kUnordered, fillsIn<1, 16>},
    {"nanosleep", "i:pp", kUnordered, sleep},
    {"localtime gmtime", "p:p", kUnordered, splitTime},
    {"localtime_r gmtime_r", "p:pp", kUnordered, splitTime},
    {"strftime", "z:pzpp", kUnordered, formatTime},
    {"sleep usleep sched_yield clock getpid getppid gettid getuid geteuid sysconf getpagesize isatty strerror", "",
     kUnordered},

    {"getenv", "p:p", kUnordered, [](LibraryCall &c) { c.readString(c[0]); }},
    {"putenv", "i:p", kUnordered, [](LibraryCall &c) { c.may(format::kMayRead | format::kMayKeep, 0); }},
    {"__cxa_atexit __cxa_thread_atexit", "i:ppp", kUnordered, keeps<1>},
    {"atexit", "i:p", kUnordered},
    {"abort _exit _Exit __stack_chk_fail __assert_fail longjmp _longjmp siglongjmp", "", kUnordered},
    {"exit quick_exit ioctl raise kill", ""},
    {"fork __fork _Fork vfork __vfork daemon forkpty clone __clone syscall", "", kOpaque | kForks},
    {"swapcontext setcontext jump_fcontext ontop_fcontext", "", kOpaque | kSwitchesStacks},
};

} // namespace

llvm::ArrayRef<LibraryFunctions> systemFunctions() { return kTable; }

} // namespace memreel::instrument
