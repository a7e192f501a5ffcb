/* Each argument is a step, NAME or NAME=VALUE. Some restrict the process, and the others do work under that. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kSlots = 512, kNobody = 65534, kNotAllowed = 77, kStackBytes = 1 << 16 };

static volatile long counter;
static _Alignas(4096) volatile long tally[kSlots];
static long (*volatile untraced)(long) = labs;
static pthread_barrier_t together;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static void *volatile block;

static void require(int condition, const char *what) {
  if (!condition) {
    perror(what);
    exit(3);
  }
}

/* The reader gets the index from the log and the value from its mirror, so a wrong mirror makes the two differ. */
__attribute__((noinline)) void count(long times) {
  for (long index = untraced(counter), end = index + times; index < end; ++index) {
    tally[index % kSlots] = counter;
    counter = counter + 1;
  }
}

static void *countInThread(void *times) {
  pthread_mutex_lock(&turn);
  count((long)times);
  pthread_mutex_unlock(&turn);
  pthread_barrier_wait(&together);
  return NULL;
}

static void runThreads(long threads, long times) {
  pthread_t ids[threads];
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, kStackBytes);
  pthread_barrier_init(&together, NULL, threads);
  for (long i = 0; i < threads; ++i)
    require((errno = pthread_create(&ids[i], &small, countInThread, (void *)times)) == 0, "pthread_create");
  for (long i = 0; i < threads; ++i)
    pthread_join(ids[i], NULL);
}

static void countInHandler(int signal) { count(signal > 0); }

/* "ACTION:CALL,CALL": the action is for those calls if `isDenyList`, and else for all others. */
static void installFilter(char *rule, int isDenyList) {
  const char *name = strtok(rule, ":");
  const uint32_t action = strcmp(name, "errno") == 0  ? SCMP_ACT_ERRNO(EPERM)
                          : strcmp(name, "fake") == 0 ? SCMP_ACT_ERRNO(0)
                          : strcmp(name, "trap") == 0 ? SCMP_ACT_TRAP
                                                      : SCMP_ACT_KILL_PROCESS;
  scmp_filter_ctx filter = seccomp_init(isDenyList ? SCMP_ACT_ALLOW : action);
  seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, isDenyList);
  for (const char *call; (call = strtok(NULL, ","));)
    seccomp_rule_add(filter, isDenyList ? action : SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(call), 0);
  require(seccomp_load(filter) == 0, "seccomp_load");
}

static void setLimit(int resource, long mebibytes) {
  struct rlimit limit = {mebibytes << 20, mebibytes << 20};
  require(setrlimit(resource, &limit) == 0 && getrlimit(resource, &limit) == 0, "setrlimit");
  require(limit.rlim_cur == (rlim_t)mebibytes << 20 && limit.rlim_max == limit.rlim_cur, "getrlimit");
}

static void printStatus(const char *field) {
  FILE *status = fopen("/proc/self/status", "r");
  for (char line[256]; fgets(line, sizeof line, status);)
    if (strncmp(line, field, strlen(field)) == 0)
      dprintf(STDOUT_FILENO, "%ld\n", strtol(line + strlen(field) + 1, NULL, 10));
  fclose(status);
}

static void exitAs(int status) { exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)); }

static void exitAsChild(pid_t child) {
  int status = 0;
  require(waitpid(child, &status, 0) == child, "waitpid");
  exitAs(status);
}

static void goOnInChild(void) {
  const pid_t child = fork();
  if (child != 0)
    exitAsChild(child);
}

/* Runs this program again, for one step. */
static void launch(const char *how, char *self, char *next) {
  char *arguments[] = {self, next, NULL};
  char *empty[] = {NULL};
  char line[4096];
  snprintf(line, sizeof line, "%s %s", self, next);
  pid_t child = 0;
  if (strcmp(how, "execve") == 0)
    execve(self, arguments, empty);
  else if (strcmp(how, "execle") == 0)
    execle(self, self, next, NULL, empty);
  else if (strcmp(how, "execlp") == 0)
    execlp(self, self, next, NULL);
  else if (strcmp(how, "execv") == 0)
    execv(self, arguments);
  else if (strcmp(how, "posix_spawn") == 0 && posix_spawn(&child, self, NULL, NULL, arguments, empty) == 0)
    exitAsChild(child);
  else if (strcmp(how, "system") == 0)
    exitAs(system(line)); // NOLINT(bugprone-command-processor)
  else if (strcmp(how, "popen") == 0)
    exitAs(pclose(popen(line, "r"))); // NOLINT(bugprone-command-processor)
  require(0, how);
}

static void enterNamespaces(int kinds) {
  if (unshare(kinds) != 0 && unshare(kinds | CLONE_NEWUSER) != 0)
    exit(kNotAllowed);
}

static void restrictSelf(const char *name, char *value, long number) {
  if (strcmp(name, "allow") == 0 || strcmp(name, "deny") == 0)
    installFilter(value, *name == 'd');
  else if (strcmp(name, "strict") == 0)
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0, "prctl");
  else if (strcmp(name, "mlockall") == 0)
    require(mlockall((int)number) == 0, "mlockall");
  else if (strcmp(name, "limit-as") == 0)
    setLimit(RLIMIT_AS, number);
  else if (strcmp(name, "limit-data") == 0)
    setLimit(RLIMIT_DATA, number);
  else if (strcmp(name, "limit-memlock") == 0)
    setLimit(RLIMIT_MEMLOCK, number);
  else if (strcmp(name, "clearenv") == 0)
    clearenv();
  else if (strcmp(name, "nobody") == 0 && (setgid(kNobody) != 0 || setuid(kNobody) != 0))
    exit(kNotAllowed);
  else if (strcmp(name, "new-pids") == 0)
    enterNamespaces(CLONE_NEWPID);
  else if (strcmp(name, "new-network") == 0)
    enterNamespaces(CLONE_NEWNET);
}

static void work(const char *name, const char *value, long number) {
  if (strcmp(name, "count") == 0)
    count(number);
  else if (strcmp(name, "thread") == 0)
    runThreads(1, number);
  else if (strcmp(name, "threads") == 0)
    runThreads(number, 1);
  else if (strcmp(name, "handle") == 0)
    signal(SIGUSR1, countInHandler);
  else if (strcmp(name, "raise") == 0)
    raise(SIGUSR1);
  else if (strcmp(name, "fork") == 0)
    goOnInChild();
  else if (strcmp(name, "allocate") == 0)
    require((block = malloc(number << 20)) != NULL, "malloc");
  else if (strcmp(name, "status") == 0)
    printStatus(value);
  else if (strcmp(name, "crash") == 0)
    *(volatile int *)number = 1;
  else if (strcmp(name, "abort") == 0)
    abort();
  else if (strcmp(name, "exit-thread") == 0)
    syscall(SYS_exit, 0);
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; ++i) {
    char *value = strchrnul(argv[i], '=');
    if (*value)
      *value++ = 0;
    if (strcmp(argv[i], "launch") == 0)
      launch(value, argv[0], argv[i + 1]);
    if (strcmp(argv[i], "become") == 0)
      require(execvp(argv[i + 1], argv + i + 1) == 0, "execvp");
    restrictSelf(argv[i], value, strtol(value, NULL, 10));
    work(argv[i], value, strtol(value, NULL, 10));
  }
  return 0;
}
