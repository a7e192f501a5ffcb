// System calls and clocks, with good and bad pointers. Sockets are the test's own.
#define _GNU_SOURCE
#include "arena.h"
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>

// NOLINTBEGIN(bugprone-*): the point of the test
static void *volatile nowhere = (void *)16;
static int ends[2];

/// Leaves the text waiting at ends[0].
static void send_text(int type, const char *text) {
  socketpair(AF_UNIX, type, 0, ends);
  bind(ends[1], &(struct sockaddr){AF_UNIX, ""}, sizeof(sa_family_t)); // the kernel picks a name
  write(ends[1], text, strlen(text));
}

static int listener(struct sockaddr_in *address) {
  *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof *address;
  int listening = socket(AF_INET, SOCK_STREAM, 0);
  bind(listening, (struct sockaddr *)address, size), listen(listening, 1);
  getsockname(listening, (struct sockaddr *)address, &size);
  return listening;
}

/// Returns the listener, with a connection from ends[1] waiting.
static int dial(void) {
  struct sockaddr_in address;
  int listening = listener(&address);
  connect(ends[1] = socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address);
  return listening;
}

static int file_with(const char *text) {
  int file = fileno(tmpfile());
  pwrite(file, text, strlen(text), 0);
  return file;
}

struct Pair {
  struct iovec vectors[2];
};
#define VECTORS AS(struct iovec, D)
#define MESSAGE AS(struct msghdr, D + 64)

static void receive(void) {
  int file;
  CASE(file = file_with("hello"), read(file, A, 20) + pread(file, B, 2, 1));
  CASE(file = file_with("hello"), read(file, nowhere, 20) + read(-1, A, 20));
  CASE((file = file_with("hello"), old_value(D, struct Pair, {{{A, 2}, {B, 9}}})), readv(file, VECTORS, 2));
  CASE((file = file_with("hello"), old_value(D, struct Pair, {{{A, 9}, {nowhere, 9}}})), preadv(file, VECTORS, 2, 1));
  // The first buffer overflows into the vectors.
  CASE((file = file_with("0123456789abcdefghijklmnopqrstuvwxyzABCD"),
        old_value(D, struct Pair, {{{D - 8, 40}, {B, 9}}})),
       readv(file, VECTORS, 2));
  CASE(file = file_with("hello"), readv(file, nowhere, 2));
  CASE(send_text(SOCK_STREAM, "hello"), recv(ends[0], A, 20, 0));
  CASE(send_text(SOCK_DGRAM, "hello"), recv(ends[0], A, 2, MSG_TRUNC));
  CASE((ends[0] = accept(dial(), NULL, NULL), write(ends[1], "hello", 5)), recv(ends[0], A, 5, MSG_TRUNC));
  CASE((send_text(SOCK_DGRAM, "hello"), old_value(C, socklen_t, 4)),
       recvfrom(ends[0], A, 20, 0, AS(struct sockaddr, B), AS(socklen_t, C)));
  CASE(send_text(SOCK_DGRAM, "hello"), recvfrom(ends[0], A, 20, 0, (struct sockaddr *)NULL, nowhere));
  CASE((send_text(SOCK_DGRAM, "hello"), old_value(D, struct Pair, {{{A, 2}, {B, 2}}}),
        old_value(MESSAGE, struct msghdr, {C, 50, VECTORS, 2, NULL, 0, 0})),
       recvmsg(ends[0], MESSAGE, 0));
  CASE(NOTHING, recvmsg(ends[0], nowhere, 0));
  CASE(NOTHING, getrandom(A, 11, 0));
}

static void send_out(void) {
  int file = file_with(""), null = open("/dev/null", O_WRONLY);
  CASE(in(A, "hello"), write(file, A, 6) + pwrite(file, A, 2, 0));
  CASE(NOTHING, write(file, nowhere, 6) + write(null, nowhere, 6));
  CASE((send_text(SOCK_STREAM, ""), in(A, "hello")),
       send(ends[0], A, 6, 0) + sendto(ends[0], A, 2, 0, (struct sockaddr *)NULL, 0));
#define TWO_PARTS in(A, "a"), in(B, "bc"), in_value(D, struct Pair, {{{A, 2}, {B, 3}}})
  CASE((TWO_PARTS), writev(file, VECTORS, 2) + pwritev(file, VECTORS, 2, 0));
  CASE((TWO_PARTS, old_value(MESSAGE, struct msghdr, {NULL, 0, VECTORS, 2, NULL, 0, 0})), sendmsg(ends[0], MESSAGE, 0));
}

static void files(void) {
  symlink("target", "link");
  CASE(in(A, "."), (open(A, O_RDONLY) > 0) + (openat(AT_FDCWD, A, O_RDONLY) > 0) + access(A, F_OK) + chdir(A));
  CASE(in(A, "folder"), mkdir(A, 0700) + rmdir(A));
  CASE((creat("file", 0600), in(A, "file")), unlink(A));
  CASE(NOTHING, open(nowhere, O_RDONLY));
  CASE(in(A, "link"), readlink(A, B, 20) + readlinkat(AT_FDCWD, A, C, 3));
  CASE(NOTHING, offset(getcwd(A, ARENA_BYTES)));
  CASE(in(A, "/dev/../dev"), fresh(realpath(A, NULL), 5));
  CASE(in(A, "link"), lstat(A, AS(struct stat, B)) + stat(A, AS(struct stat, C)));
  CASE(in(A, "."), fstat(0, AS(struct stat, B)) + fstatat(AT_FDCWD, A, AS(struct stat, C), 0));
  CASE(NOTHING, pipe(AS(int, A)) + pipe2(AS(int, B), 0) + socketpair(AF_UNIX, SOCK_STREAM, 0, AS(int, C)));
}

static void sockets(void) {
  int listening;
  CASE((listening = dial(), old_value(C, socklen_t, 50)),
       accept(listening, AS(struct sockaddr, A), AS(socklen_t, C)) > 0);
  CASE((listening = dial(), old_value(C, socklen_t, 6)),
       accept4(listening, AS(struct sockaddr, A), AS(socklen_t, C), 0) > 0);
  CASE((old_value(C, socklen_t, 50), old_value(D, socklen_t, 2)),
       getsockname(ends[1], AS(struct sockaddr, A), AS(socklen_t, C)) +
           getpeername(ends[1], AS(struct sockaddr, B), AS(socklen_t, D)));
  CASE(NOTHING, getsockname(ends[1], AS(struct sockaddr, A), nowhere));
  CASE(old_value(A, int, 1), setsockopt(ends[1], SOL_SOCKET, SO_KEEPALIVE, A, 4));
}

static void wait_for_events(void) {
  send_text(SOCK_STREAM, "hello");
  CASE(
      (in_value(A, int, ends[0]), in_value(A + 4, short, POLLIN), in_value(A + 8, int, -1), in_value(A + 12, short, 0)),
      poll(AS(struct pollfd, A), 2, 0));
  CASE(NOTHING, poll(nowhere, 2, 0));
  CASE(old_value(A, long, 1), select(1, NULL, AS(fd_set, A), NULL, &(struct timeval){0, 0}) >= 0);
  int queue = epoll_create1(0);
  epoll_ctl(queue, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLIN, {NULL}});
  CASE(NOTHING,
       epoll_wait(queue, AS(struct epoll_event, A), 4, 0) + epoll_pwait(queue, AS(struct epoll_event, B), 4, 0, NULL));
  CASE(fork() ? NOTHING : _exit(3), wait(AS(int, A)) > 0);
  CASE(fork() ? NOTHING : _exit(3), (waitpid(-1, AS(int, A), 0) > 0) + waitpid(-1, AS(int, B), 0));
}

static void nothing_at_exit(void *unused) { (void)unused; }
int __cxa_atexit(void (*)(void *), void *, void *);

static void clocks(void) {
  CASE(NOTHING,
       clock_gettime(CLOCK_MONOTONIC, AS(struct timespec, A)) + clock_getres(CLOCK_MONOTONIC, AS(struct timespec, B)));
  CASE(NOTHING, clock_gettime(-99, AS(struct timespec, A)));
  CASE(NOTHING, gettimeofday(AS(struct timeval, A), NULL) + (time(AS(time_t, B)) > 0) + (time(NULL) > 0));
  CASE(NOTHING, getrusage(RUSAGE_SELF, AS(struct rusage, A)) + getrlimit(RLIMIT_CORE, AS(struct rlimit, B)));
  CASE(old_value(A, struct timespec, {0, 1}), nanosleep(AS(struct timespec, A), AS(struct timespec, B)));
  tzset();
  CASE(in_value(A, time_t, 86400),
       offset(gmtime_r(AS(time_t, A), AS(struct tm, B))) + offset(localtime_r(AS(time_t, A), AS(struct tm, C))));
  CASE(in_value(A, time_t, 86400), gmtime(AS(time_t, A))->tm_mday + (localtime(AS(time_t, A)) != NULL));
  CASE((in(A, "%Y"), old_value(B, struct tm, {.tm_year = 99})), strftime(C, 20, A, AS(struct tm, B)));
  CASE((old_value(B, struct tm, {.tm_year = 99}), doubted(C, 4)), strftime(C, 4, "ab%Y", AS(struct tm, B)));
  CASE(in(A, "NOT_SET"), getenv(A) == NULL);
  CASE(NOTHING, putenv("SET=1") + __cxa_atexit(nothing_at_exit, A, NULL));
}
// NOLINTEND(bugprone-*)

int main(void) {
  receive();
  send_out();
  files();
  sockets();
  wait_for_events();
  clocks();
}
