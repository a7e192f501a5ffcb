// Runs the commands on its command line: `login`, `expire`, `note` and `whoami`.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int id;
  char name[12];
} User;

typedef struct {
  long started, touched;
  User *user;
} Session;

User ada = {1, "ada"};
Session *table[4];
Session *current;
char *notes[4];

static void login(User *user) {
  Session *session = malloc(sizeof *session);
  *session = (Session){.started = 1, .touched = 1, .user = user};
  table[user->id] = current = session;
}

static void expire(int id) {
  free(table[id]); // `current` may still point here
  table[id] = NULL;
}

static void note(int id, const char *text) { notes[id] = strdup(text); }

static void whoami(void) {
  User *user = current->user;
  printf("user %d\n", user->id);
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; ++i) {
    if (strcmp(argv[i], "login") == 0)
      login(&ada);
    else if (strcmp(argv[i], "expire") == 0)
      expire(ada.id);
    else if (strcmp(argv[i], "note") == 0)
      note(ada.id, "session has timed out..");
    else
      whoami();
  }
  return 0;
}
