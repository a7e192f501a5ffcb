// POSIX and C11 threads, atomics too wide for the processor, and LLVM's OpenMP runtime.
#include "instrument/library/openmp.h"
#include "instrument/library/synchronisation.h"

namespace memreel::instrument {
namespace {

using format::Note;

constexpr int64_t kOwnerDied = 130; // a robust mutex is then held all the same
constexpr int64_t kReadWriteLockBytes = 56;
constexpr int64_t kSemaphoreBytes = 32;
constexpr int64_t kBarrierBytes = 32;
constexpr int64_t kSpinLockBytes = 4;

/// Any further pointers are to attributes or a deadline.
void readsTheRest(LibraryCall &c, unsigned first) {
  for (unsigned i = first; i < c.argumentCount(); ++i)
    c.may(format::kMayRead, i);
}

template <Note What, int64_t Bytes = 0>
void noteOnSuccess(LibraryCall &c) {
  readsTheRest(c, 1);
  c.when(c.result() * (c.result() - kOwnerDied) == 0, [&] { c.note(What, c[0], Bytes ? Bytes : mutexBytes(c)); });
}

template <Note What, int64_t Bytes = 0>
void noteAlways(LibraryCall &c) {
  readsTheRest(c, 1);
  c.note(What, c[0], Bytes ? Bytes : mutexBytes(c));
}

void wait(LibraryCall &c) {
  readsTheRest(c, 2);
  waitOnCondition(c, [&] { return c[1]; });
}

void passBarrier(LibraryCall &c) {
  noteFirst<Note::BarrierArrive, kBarrierBytes>(c);
  c.note(Note::BarrierDepart, c[0], kBarrierBytes);
}

void createThread(LibraryCall &c) {
  c.may(format::kMayRead, 1);
  c.may(format::kMayKeep, c.argumentCount() - 1);
  spawn(c, c.result());
}

template <int64_t ResultBytes>
void join(LibraryCall &c) {
  readsTheRest(c, 2);
  c.when(c.result() == 0, [&] {
    c.note(Note::Joined, threadPointerOf(c, c[0]));
    c.writeUnlessNull(c[1], ResultBytes);
  });
}

/// As for any atomic operation, the runtime's lock makes the call and its place in the order of threads one step. It
/// also keeps the bytes as they are until they have been logged. The arguments start with the size and the object.
void atomically(LibraryCall &c, LibraryCall::Effects effects) {
  c.before([&] { c.ask("lock_atomic", {c[1]}); });
  effects();
  c.ask("unlock_atomic", {});
}

// C numbers the orders relaxed, consume, acquire, release, acquire and release, sequentially consistent.
void acquireIfOrdered(LibraryCall &c, Term order) {
  c.when((order != 0) & (order != 3), [&] { c.note(Note::Acquire, c[1], 0); });
}
void releaseIfOrdered(LibraryCall &c, Term order) {
  c.when(order >= 3, [&] { c.note(Note::Release, c[1], 0); });
}

void loadAtomic(LibraryCall &c) {
  atomically(c, [&] {
    c.copy(c[2], c[1], c[0], format::kAtomic);
    acquireIfOrdered(c, c[3]);
  });
}

void storeAtomic(LibraryCall &c) {
  atomically(c, [&] {
    c.copy(c[1], c[2], c[0], format::kAtomic);
    releaseIfOrdered(c, c[3]);
  });
}

void exchangeAtomic(LibraryCall &c) {
  atomically(c, [&] {
    c.copy(c[3], c[1], c[0], format::kAtomic | format::kUpdate);
    acquireIfOrdered(c, c[4]);
    // The new value's buffer may be the one that has received the old.
    c.read(c[2], choose(c[2] == c[3], 0, c[0]));
    c.write(c[1], c[0], format::kAtomic | format::kUpdate);
    releaseIfOrdered(c, c[4]);
  });
}

void compareAndExchangeAtomic(LibraryCall &c) {
  atomically(c, [&] {
    c.when(c.result() == 0, [&] { c.copy(c[2], c[1], c[0], format::kAtomic); });
    acquireIfOrdered(c, choose(c.result(), c[4], c[5]));
    c.when(c.result(), [&] {
      c.read(c[2], c[0]);
      c.copy(c[1], c[3], c[0], format::kAtomic | format::kUpdate);
      releaseIfOrdered(c, c[4]);
    });
  });
}

// OpenMP's functions start with the source position and, but for a fork, the thread's number.

void forkTeam(LibraryCall &c) {
  c.before(
      [&] { c.note(Note::TeamFork, c.argumentCount() > 3 && c.isPointer(3) ? c[3] : 0, regionKey(c.operand(2))); });
  c.note(Note::TeamJoin);
}

void passTeamBarrier(LibraryCall &c) {
  c.before([&] { c.note(Note::TeamArrive); });
  c.note(Note::TeamDepart);
}

template <unsigned Lock>
void enterCritical(LibraryCall &c) {
  c.note(Note::Lock, c[Lock], 8);
}

template <unsigned Lock>
void leaveCritical(LibraryCall &c) {
  c.before([&] { c.note(Note::Unlock, c[Lock], 8); });
}

void releaseExchange(LibraryCall &c) {
  c.before([&] { c.note(Note::Release, kTeamExchanges, 0); });
}

/// The result is 2 if each thread is to add its part with atomics, which orders nothing. Otherwise the threads take
/// turns, or a callback has combined their parts in a tree.
void reduce(LibraryCall &c) {
  releaseExchange(c);
  c.when(c.result() != 2, [&] { c.note(Note::Acquire, kTeamExchanges, 0); });
}

void copyPrivate(LibraryCall &c) {
  releaseExchange(c);
  passTeamBarrier(c);
  c.note(Note::Acquire, kTeamExchanges, 0);
}

/// The last-iteration flag, and then the bounds and stride.
template <unsigned First, int64_t Bytes>
void fillBounds(LibraryCall &c) {
  c.writeUnlessNull(c[First], 4);
  for (unsigned bound = First + 1; bound <= First + 3; ++bound) {
    c.may(format::kMayRead, bound);
    c.writeUnlessNull(c[bound], Bytes);
  }
}

template <int64_t Bytes>
void takeChunk(LibraryCall &c) {
  c.when(c.result(), [&] { fillBounds<2, Bytes>(c); });
}

void createTask(LibraryCall &c) { c.note(Note::TaskCreate, c.result(), c[3] + 8 + c[4]); }

/// A count, and then a list in which each has an address, a length and a byte of flags.
void noteDependences(LibraryCall &c, unsigned count) {
  constexpr int64_t kEntryBytes = 24;
  constexpr int64_t kFlagsInEntry = 16;
  c.repeat(c[count], 0, [&](Term index, Term carried) {
    const Term entry = c[count + 1] + index * kEntryBytes;
    c.note(Note::TaskDepend, c.load(entry), c.load(entry + kFlagsInEntry, 1) & 0xff);
    return carried;
  });
}

template <bool HasDependences, bool IsLoop>
void spawnTask(LibraryCall &c) {
  c.may(format::kAnyUse, 2);
  readsTheRest(c, 3);
  c.before([&] {
    if (HasDependences)
      noteDependences(c, 3);
    c.note(Note::TaskSpawn, c[2], IsLoop);
  });
}

/// The runtime overwrites the entries that repeat an address, and gives the first of them the flags of all.
void waitForDependences(LibraryCall &c) {
  readsTheRest(c, 3);
  noteDependences(c, 2);
  c.note(Note::TaskWait, 0, 1);
}

template <Note What>
void noteOnly(LibraryCall &c) {
  c.note(What);
}

template <Note What>
void noteTask(LibraryCall &c) {
  c.note(What, c[2]);
}

void enterOrdered(LibraryCall &c) {
  readsTheRest(c, 2);
  c.note(Note::Acquire, kOrderedSections, 0);
}

void leaveOrdered(LibraryCall &c) {
  readsTheRest(c, 2);
  c.before([&] { c.note(Note::Release, kOrderedSections, 0); });
}

const LibraryFunctions kTable[] = {
    {"pthread_create", "i:pppp", kUnordered, createThread},
    {"thrd_create", "i:ppp", kUnordered, createThread},
    {"pthread_join pthread_tryjoin_np pthread_timedjoin_np", "i:zp.", kUnordered, join<8>},
    {"thrd_join", "i:zp", kUnordered, join<4>},
    {"pthread_once", "i:pp", kUnordered, callOnce<4>},
    {"call_once", "v:pp", kUnordered, callOnce<4>},
    {"pthread_setspecific tss_set", "i:ip", kUnordered, [](LibraryCall &c) { c.may(format::kMayKeep, 1); }},

    {"pthread_mutex_lock mtx_lock", "i:p", kUnordered, noteOnSuccess<Note::Lock>},
    {"pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_clocklock mtx_trylock mtx_timedlock", "i:p.",
     kUnordered, noteOnSuccess<Note::TryLock>},
    {"pthread_mutex_unlock mtx_unlock", "i:p", kUnordered, noteFirst<Note::Unlock>},
    {"pthread_mutex_init pthread_mutex_destroy mtx_init mtx_destroy", "?:p.", kUnordered, noteAlways<Note::Reset>},

    {"pthread_spin_lock", "i:p", kUnordered, noteOnSuccess<Note::Lock, kSpinLockBytes>},
    {"pthread_spin_trylock", "i:p", kUnordered, noteOnSuccess<Note::TryLock, kSpinLockBytes>},
    {"pthread_spin_unlock", "i:p", kUnordered, noteFirst<Note::Unlock, kSpinLockBytes>},
    {"pthread_spin_init pthread_spin_destroy", "i:p.", kUnordered, noteAlways<Note::Reset, kSpinLockBytes>},

    {"pthread_rwlock_wrlock", "i:p", kUnordered, noteOnSuccess<Note::Lock, kReadWriteLockBytes>},
    {"pthread_rwlock_trywrlock pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock", "i:p.", kUnordered,
     noteOnSuccess<Note::TryLock, kReadWriteLockBytes>},
    {"pthread_rwlock_rdlock", "i:p", kUnordered, noteOnSuccess<Note::LockShared, kReadWriteLockBytes>},
    {"pthread_rwlock_tryrdlock pthread_rwlock_timedrdlock pthread_rwlock_clockrdlock", "i:p.", kUnordered,
     noteOnSuccess<Note::TryLockShared, kReadWriteLockBytes>},
    {"pthread_rwlock_unlock", "i:p", kUnordered, noteFirst<Note::Unlock, kReadWriteLockBytes>},
    {"pthread_rwlock_init pthread_rwlock_destroy", "i:p.", kUnordered, noteAlways<Note::Reset, kReadWriteLockBytes>},

    {"pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait cnd_wait cnd_timedwait", "i:pp.", kUnordered,
     wait},
    {"pthread_cond_signal pthread_cond_broadcast cnd_signal cnd_broadcast", "i:p", kUnordered,
     noteFirst<Note::Notify, kConditionBytes>},
    {"pthread_cond_init pthread_cond_destroy cnd_init cnd_destroy", "?:p.", kUnordered,
     noteAlways<Note::Reset, kConditionBytes>},

    {"pthread_barrier_wait", "i:p", kUnordered, passBarrier},
    {"pthread_barrier_init pthread_barrier_destroy", "i:p.", kUnordered, noteAlways<Note::Reset, kBarrierBytes>},

    {"sem_wait sem_trywait sem_timedwait sem_clockwait", "i:p.", kUnordered,
     noteOnSuccess<Note::Acquire, kSemaphoreBytes>},
    {"sem_post", "i:p", kUnordered, noteFirst<Note::Release, kSemaphoreBytes>},
    {"sem_init sem_destroy", "i:p.", kUnordered, noteAlways<Note::Reset, kSemaphoreBytes>},

    {"pthread_self pthread_equal pthread_getspecific", "", kCalm},
    {"pthread_attr_* pthread_mutexattr_* pthread_condattr_* pthread_rwlockattr_* pthread_key_* pthread_detach "
     "pthread_exit pthread_sigmask pthread_setname_np pthread_setaffinity_np thrd_yield thrd_sleep thrd_detach",
     "", kUnordered},
    {"pthread_* __atomic_*", ""},

    {"__atomic_load", "v:zppi", kCalm, loadAtomic},
    {"__atomic_store", "v:zppi", kCalm, storeAtomic},
    {"__atomic_exchange", "v:zpppi", kCalm, exchangeAtomic},
    {"__atomic_compare_exchange", "c:zpppii", kCalm, compareAndExchangeAtomic},

    {"__kmpc_fork_call __kmpc_fork_teams", "v:pip.", kUnordered, forkTeam},
    {"__kmpc_serialized_parallel", "v:pi", kUnordered, [](LibraryCall &c) { c.note(Note::TeamBegin); }},
    {"__kmpc_end_serialized_parallel", "v:pi", kUnordered, [](LibraryCall &c) { c.note(Note::TeamEnd); }},
    {"__kmpc_barrier __kmpc_cancel_barrier", "?:pi", kUnordered, passTeamBarrier},
    {"__kmpc_copyprivate", "v:pizppi", kUnordered, copyPrivate},
    {"__kmpc_critical __kmpc_critical_with_hint", "v:pip.", kUnordered, enterCritical<2>},
    {"__kmpc_end_critical", "v:pip", kUnordered, leaveCritical<2>},
    {"omp_set_lock omp_set_nest_lock", "v:p", kUnordered, enterCritical<0>},
    {"omp_unset_lock omp_unset_nest_lock", "v:p", kUnordered, leaveCritical<0>},
    {"omp_test_lock omp_test_nest_lock", "i:p", kUnordered,
     [](LibraryCall &c) { c.when(c.result(), [&] { c.note(Note::TryLock, c[0], 8); }); }},
    {"omp_init_lock omp_init_nest_lock omp_destroy_lock omp_destroy_nest_lock", "v:p", kUnordered,
     noteAlways<Note::Reset, 8>},
    {"__kmpc_ordered __kmpc_doacross_wait", "v:pi.", kUnordered, enterOrdered},
    {"__kmpc_end_ordered __kmpc_doacross_post", "v:pi.", kUnordered, leaveOrdered},
    {"__kmpc_reduce __kmpc_reduce_nowait", "i:piizppp", kUnordered, reduce},
    {"__kmpc_end_reduce __kmpc_end_reduce_nowait", "v:pip", kUnordered, releaseExchange},
    {"__kmpc_flush", "v:p.", kUnordered,
     [](LibraryCall &c) { c.note(Note::Fence, 0, static_cast<int64_t>(format::MemoryOrder::AcquireRelease)); }},
    {"__kmpc_for_static_init_4 __kmpc_for_static_init_4u", "v:piippppii", kUnordered, fillBounds<3, 4>},
    {"__kmpc_for_static_init_8 __kmpc_for_static_init_8u", "v:piippppzz", kUnordered, fillBounds<3, 8>},
    {"__kmpc_dispatch_next_4 __kmpc_dispatch_next_4u", "i:pipppp", kUnordered, takeChunk<4>},
    {"__kmpc_dispatch_next_8 __kmpc_dispatch_next_8u", "i:pipppp", kUnordered, takeChunk<8>},
    {"__kmpc_omp_task_alloc __kmpc_omp_target_task_alloc", "p:piizz.", kUnordered, createTask},
    {"__kmpc_omp_task", "i:pip", kUnordered, spawnTask<false, false>},
    {"__kmpc_omp_task_with_deps", "i:pipip.", kUnordered, spawnTask<true, false>},
    {"__kmpc_taskloop __kmpc_taskloop_5", "v:pip.", kUnordered, spawnTask<false, true>},
    {"__kmpc_omp_task_begin_if0", "v:pip", kUnordered, noteTask<Note::TaskBegin>},
    {"__kmpc_omp_task_complete_if0", "v:pip", kUnordered,
     [](LibraryCall &c) { c.before([&] { noteTask<Note::TaskEnd>(c); }); }},
    {"__kmpc_omp_taskwait", "?:pi", kUnordered, noteOnly<Note::TaskWait>},
    {"__kmpc_omp_wait_deps __kmpc_omp_taskwait_deps_51", "v:piip.", kUnordered, waitForDependences},
    {"__kmpc_taskgroup", "v:pi", kUnordered, noteOnly<Note::TaskGroupBegin>},
    {"__kmpc_end_taskgroup", "v:pi", kUnordered, noteOnly<Note::TaskGroupEnd>},
    {"__kmpc_global_thread_num __kmpc_push_* __kmpc_for_static_fini __kmpc_dispatch_* __kmpc_single __kmpc_end_single "
     "__kmpc_master __kmpc_end_master __kmpc_masked __kmpc_end_masked __kmpc_omp_taskyield __kmpc_threadprivate_cached "
     "__kmpc_doacross_* __kmpc_cancel __kmpc_cancellationpoint omp_get_* omp_in_* omp_set_num_threads omp_set_dynamic "
     "omp_set_nested omp_set_max_active_levels omp_set_schedule",
     "", kUnordered},
    {"__kmpc_*", ""},
};

} // namespace

llvm::ArrayRef<LibraryFunctions> threadFunctions() { return kTable; }

} // namespace memreel::instrument
