// A guest with a long name becomes an administrator, though no line makes anyone one.
#include <stdio.h>
#include <string.h>

struct Session {
  char user[16];
  int is_admin;
  int requests;
};

struct Session session;

void open_session(void) {
  session.is_admin = 0;
  session.requests = 0;
}

void set_user(struct Session *to, const char *name) { strcpy(to->user, name); }

void serve(void) {
  session.requests++;
  printf("request %d served as %s\n", session.requests, session.is_admin ? "ADMIN" : "guest");
}

int main(int argc, char **argv) {
  open_session();
  for (int i = 1; i < argc; i++) {
    set_user(&session, argv[i]);
    serve();
  }
  return 0;
}
