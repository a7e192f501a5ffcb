// Every way to start another program. It gets the session's variable even if the caller has emptied its environment.
//
// The exec family may be called in the child of a vfork, so nothing here allocates or takes a lock.
#include "runtime/core/proc_lines.h"
#include "runtime/core/process.h"
#include "runtime/core/session_link.h"
#include "runtime/interpose/next.h"

#include <alloca.h>
#include <cstdarg>

namespace memreel::runtime {
namespace {

using Words = char *const *;

size_t countOf(Words words) {
  size_t count = 0;
  while (words && words[count])
    ++count;
  return count;
}

bool namesSession(Words environment) {
  for (; environment && *environment; ++environment)
    if (const char *rest = afterPrefix(*environment, format::kSessionVariable); rest && *rest == '=')
      return true;
  return false;
}

bool isRecording() { return hasSession() && recorderListens(); }

/// Reports a gap if the program will not be able to reach the recorder. That comes first, as exec does not return.
class Launch {
public:
  explicit Launch(const char *program) : key_(format::launchKey(program)), isLost_(!canReachRecorder()) {
    process.session->launchBalance += key_;
    if (isLost_)
      reportGap(format::GapKind::UnreachableExec, program ? program : "");
  }

  void failed() const {
    process.session->launchBalance -= key_;
    if (isLost_)
      withdrawGap(format::GapKind::UnreachableExec);
  }

private:
  uint64_t key_;
  bool isLost_;
};

/// `start` takes the environment, and returns zero if the program has started.
template <class Start>
int launch(const char *program, Words environment, Start start) {
  if (!isRecording())
    return start(environment);
  if (!namesSession(environment)) {
    const size_t count = countOf(environment);
    auto **extended = static_cast<char **>(alloca((count + 2) * sizeof(char *)));
    copyBytes(static_cast<void *>(extended), static_cast<const void *>(environment), count * sizeof(char *));
    extended[count] = const_cast<char *>(sessionEnvironmentEntry());
    extended[count + 1] = nullptr;
    environment = extended;
  }
  const Launch attempt(program);
  const int result = start(environment);
  if (result != 0)
    attempt.failed();
  return result;
}

int executeFile(const char *path, Words arguments, Words environment) {
  return launch(path, environment, [&](Words with) { return MEMREEL_NEXT(execve)(path, arguments, with); });
}

int executeFromPath(const char *name, Words arguments, Words environment) {
  return launch(name, environment, [&](Words with) { return MEMREEL_NEXT(execvpe)(name, arguments, with); });
}

/// Gives `use` the arguments up to the null that ends them, as an array. `rest` is then at what follows.
template <class Use>
int withArguments(const char *first, va_list &rest, Use use) {
  va_list counting;
  va_copy(counting, rest);
  size_t count = 0;
  for (const char *word = first; word; word = va_arg(counting, const char *))
    ++count;
  va_end(counting);
  auto **arguments = static_cast<char **>(alloca((count + 1) * sizeof(char *)));
  arguments[0] = const_cast<char *>(first);
  for (size_t i = 1; i <= count; ++i)
    arguments[i] = va_arg(rest, char *);
  return use(arguments);
}

char *append(char *to, const char *text) {
  while ((*to = *text++) != 0)
    ++to;
  return to;
}

/// These take the process's own environment, so the shell is told to set the variable.
template <class Run>
auto runInShell(const char *command, Run run) {
  if (!command || !isRecording())
    return run(command);
  const Launch attempt("/bin/sh");
  if (namesSession(environ))
    return run(command);
  constexpr size_t kLongestPrefix = 160;
  auto *line = static_cast<char *>(alloca(kLongestPrefix + __builtin_strlen(command)));
  append(append(append(append(line, "export "), sessionEnvironmentEntry()), "; "), command);
  return run(line);
}

} // namespace

MEMREEL_EXPORT int MEMREEL_WRAPPER(execve)(const char *path, Words arguments, Words environment) noexcept {
  return executeFile(path, arguments, environment);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(execv)(const char *path, Words arguments) noexcept {
  return executeFile(path, arguments, environ);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(execvpe)(const char *name, Words arguments, Words environment) noexcept {
  return executeFromPath(name, arguments, environment);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(execvp)(const char *name, Words arguments) noexcept {
  return executeFromPath(name, arguments, environ);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(execl)(const char *path, const char *first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = withArguments(first, rest, [&](Words all) { return executeFile(path, all, environ); });
  va_end(rest);
  return result;
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(execle)(const char *path, const char *first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = withArguments(first, rest, [&](Words all) { return executeFile(path, all, va_arg(rest, Words)); });
  va_end(rest);
  return result;
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(execlp)(const char *name, const char *first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = withArguments(first, rest, [&](Words all) { return executeFromPath(name, all, environ); });
  va_end(rest);
  return result;
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(fexecve)(int file, Words arguments, Words environment) noexcept {
  return launch(arguments[0], environment, [&](Words with) { return MEMREEL_NEXT(fexecve)(file, arguments, with); });
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(execveat)(int folder, const char *path, Words arguments, Words environment,
                                             int flags) noexcept {
  return launch(path, environment,
                [&](Words with) { return MEMREEL_NEXT(execveat)(folder, path, arguments, with, flags); });
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(posix_spawn)(pid_t *child, const char *path,
                                                const posix_spawn_file_actions_t *actions,
                                                const posix_spawnattr_t *attributes, Words arguments,
                                                Words environment) {
  return launch(path, environment, [&](Words with) {
    return MEMREEL_NEXT(posix_spawn)(child, path, actions, attributes, arguments, with);
  });
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(posix_spawnp)(pid_t *child, const char *name,
                                                 const posix_spawn_file_actions_t *actions,
                                                 const posix_spawnattr_t *attributes, Words arguments,
                                                 Words environment) {
  return launch(name, environment, [&](Words with) {
    return MEMREEL_NEXT(posix_spawnp)(child, name, actions, attributes, arguments, with);
  });
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(system)(const char *command) {
  return runInShell(command, [](const char *line) { return MEMREEL_NEXT(system)(line); });
}

MEMREEL_EXPORT FILE *MEMREEL_WRAPPER(popen)(const char *command, const char *mode) {
  return runInShell(command, [mode](const char *line) { return MEMREEL_NEXT(popen)(line, mode); });
}

} // namespace memreel::runtime
