// The parts of Rust's standard library that are compiled ahead. Their fast paths are inlined atomics, and so traced.
#include "instrument/library/synchronisation.h"

#include <llvm/Demangle/Demangle.h>

namespace memreel::instrument {
namespace {

using format::Note;

constexpr int64_t kFutexBytes = 4;

void acquireFutex(LibraryCall &c) { c.note(Note::Acquire, c[0], kFutexBytes); }

void waitWithMutex(LibraryCall &c) {
  c.before([&] { c.note(Note::Release, c[1], kFutexBytes); });
  c.note(Note::Acquire, c[1], kFutexBytes);
}

void passBarrier(LibraryCall &c) {
  noteFirst<Note::BarrierArrive, kFutexBytes>(c);
  c.note(Note::BarrierDepart, c[0], kFutexBytes);
}

/// The count is one of the first two words, as the compiler chooses.
void leaveScope(LibraryCall &c) {
  c.before([&] {
    c.note(Note::Release, c[0], 0);
    c.note(Note::Release, c[0] + 8, 0);
  });
}

const LibraryFunctions kTable[] = {
    {"std::sys::sync::mutex::futex::Mutex::lock_contended std::sys::sync::rwlock::futex::RwLock::read_contended "
     "std::sys::sync::rwlock::futex::RwLock::write_contended std::sys::sync::once::futex::Once::wait "
     "std::sync::once::Once::wait",
     "v:p.", kUnordered, acquireFutex},
    {"std::sys::sync::condvar::futex::Condvar::wait std::sys::sync::condvar::futex::Condvar::wait_timeout", "?:pp.",
     kUnordered, waitWithMutex},
    {"std::sys::sync::once::futex::Once::call", "v:p.", kUnordered,
     [](LibraryCall &c) {
       for (unsigned i = 1; i < c.argumentCount(); ++i)
         c.may(format::kAnyUse, i);
       callOnce<kFutexBytes>(c);
     }},
    {"std::sync::barrier::Barrier::wait", "?:p", kUnordered, passBarrier},
    // The new thread's handle is somewhere in a Result, so it is taken to follow all spawns so far.
    {"std::sys::thread::unix::Thread::new std::sys::pal::unix::thread::Thread::new", "", kUnordered,
     [](LibraryCall &c) { c.before([&] { c.note(Note::Spawning); }); }},
    {"std::sys::thread::unix::Thread::join std::sys::pal::unix::thread::Thread::join", "v:z", kUnordered,
     [](LibraryCall &c) { c.note(Note::Joined, threadPointerOf(c, c[0])); }},
    {"std::thread::scoped::ScopeData::decrement_num_running_threads", "", kUnordered, leaveScope},
    // Whoever unparks has set an atomic flag first, which the woken thread checks.
    {"std::thread::thread::Thread::park* std::thread::functions::park* std::thread::park* std::thread::Thread::park*",
     "", kAcquires},
};

/// All else in these orders no threads, or only by a lock that the program cannot rely on, such as that of stdout.
constexpr llvm::StringLiteral kUnorderedModules[] = {"core::",
                                                     "alloc::",
                                                     "__rustc::",
                                                     "__rust_",
                                                     "std::io::stdio::",
                                                     "std::sys::sync::",
                                                     "std::sys::thread",
                                                     "std::sync::",
                                                     "std::thread::",
                                                     "std::time::",
                                                     "std::panicking::",
                                                     "std::sys::pal::unix::futex::",
                                                     "std::sys::random",
                                                     "std::hash::",
                                                     "std::env::",
                                                     "std::rt::",
                                                     "std::sys::backtrace"};

} // namespace

llvm::ArrayRef<LibraryFunctions> rustFunctions() { return kTable; }

std::string rustPathOf(llvm::StringRef symbol) {
  constexpr size_t kHashLength = std::string_view("17h0123456789abcdefE").size();
  const bool isLegacy =
      symbol.starts_with("_ZN") && symbol.ends_with("E") && symbol.take_back(kHashLength).starts_with("17h");
  if (!isLegacy && !symbol.starts_with("_R"))
    return {};
  std::string path = llvm::demangle(isLegacy ? symbol.drop_back(kHashLength).str() + 'E' : symbol.str());
  std::erase_if(path, [](char letter) { return letter == '<' || letter == '>'; });
  return path;
}

bool isUnorderedRustFunction(llvm::StringRef symbol) {
  const std::string path = rustPathOf(symbol);
  // A trait's method for a built-in type, such as `<u32 as core::fmt::Display>::fmt`.
  const auto [type, trait] = llvm::StringRef(path).split(" as ");
  const llvm::StringRef owner = type.contains("::") || trait.empty() ? type : trait;
  return llvm::any_of(kUnorderedModules, [owner](llvm::StringRef module) { return owner.starts_with(module); });
}

} // namespace memreel::instrument
