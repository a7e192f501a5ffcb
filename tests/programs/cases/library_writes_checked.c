// Checks the fortified input functions, which not every version of the C library's headers leads clang to.
#include "../expect.h"
#include <sys/socket.h>

ssize_t __read_chk(int file, void *to, size_t size, size_t room);
ssize_t __recv_chk(int file, void *to, size_t size, size_t room, int flags);
size_t __fread_chk(void *to, size_t room, size_t size, size_t count, FILE *file);
char *__fgets_unlocked_chk(char *to, size_t room, int size, FILE *file);

static char out[40];

int main(void) {
  int ends[2];
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], "abcdefg\nhijklmn", 15) == 15);
  REQUIRE(__read_chk(ends[0], out, 2, sizeof out) == 2), EXPECT_LIBRARY(out, 2);
  REQUIRE(__recv_chk(ends[0], out, 3, sizeof out, 0) == 3), EXPECT_LIBRARY(out, 3);
  FILE *file = fdopen(ends[0], "r");
  REQUIRE(__fgets_unlocked_chk(out, sizeof out, 20, file)), EXPECT_LIBRARY(out, 4);
  REQUIRE(__fread_chk(out, sizeof out, 3, 2, file) == 2), EXPECT_LIBRARY(out, 6);
}
