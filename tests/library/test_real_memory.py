"""`show` against an oracle outside the trace: random programs print their real memory at marks."""

import random
from pathlib import Path

import pytest

from support import answer, compile_program, memreel

BLOCKS = 4
SIZE = 96  # what the operations use of a block, which realloc may make longer

PRELUDE = r"""
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <memreel/memreel.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

_Alignas(16) char first_global[96], second_global[96];
char *volatile block[4] = {first_global, second_global};
volatile long sink;

// Nothing whose name starts like this is traced.
__attribute__((noinline)) void untraced_print(const char *mark) {
  for (int b = 0; b < 4; b++) {
    dprintf(1, "%s %d %p ", mark, getpid(), (void *)block[b]);
    for (int i = 0; i < 96; i++)
      dprintf(1, "%02x", block[b][i] & 0xff);
    dprintf(1, "\n");
  }
}
__attribute__((noinline)) void untraced_scribble(char *at, int count) {
  while (count--)
    at[count] += 77;
}
__attribute__((noinline)) void untraced_call_back(char *at, void (*look)(char *)) {
  look(at);
  ++*at;
}

static void look(char *at) { sink = *(volatile char *)at; }
static int compare(const void *left, const void *right) { return *(const char *)left - *(const char *)right; }
static int input(const char *text) {
  int ends[2];
  pipe(ends), write(ends[1], text, strlen(text)), close(ends[1]);
  return ends[0];
}
"""


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.functions: list[str] = []
        self.marks = 0

    def text(self, most: int = 12) -> str:
        return "".join(self.random.choices("abc 123,", k=self.random.randint(1, most)))

    def operation(self, blocks: list[int]) -> str:
        """Each stays within 48 bytes of its places. `terminate` makes a string there of at most 15 characters."""
        choose = self.random
        target, source = choose.choice(blocks), choose.choice(blocks)
        to, other = f"(block[{target}] + {choose.randrange(0, 48, 8)})", f"(block[{source}] + {choose.randrange(48)})"
        count, text = choose.randint(1, 40), self.text()
        terminate = f"{to}[{choose.randrange(16)}] = 0;"
        return choose.choice([
            f"*(volatile long *){to} = {choose.getrandbits(63)};",
            f"sink = *(volatile long *){to};",
            f"memset({to}, {count}, {count});",
            f"memmove({to}, {other}, {count});",
            f'strcpy({to}, "{text}");',
            f'strncpy({to}, "{text}", {count});',
            f'{terminate} strcat({to}, "{text}");',
            f'{terminate} strtok({to}, " ,"); strtok(NULL, " ,");',
            f"{terminate} sink = strlen({to}) + strtol({to}, NULL, 10);",
            f'snprintf({to}, {count}, "%s:%d", "{text}", {count});',
            f'sscanf("{count} {text}", "%hhd %s", {to}, {other});',
            f'sscanf("{text}", "%*s %n%d", (int *){to}, (int *){to} + 1);',
            f"qsort({to}, {count // 4}, 4, compare);",
            f'{{ int f = input("{text}"); read(f, {to}, {count}); close(f); }}',
            f'{{ int f = input("{text}"); readv(f, (struct iovec[]){{{{{to}, 3}}, {{{other}, 9}}}}, 2); close(f); }}',
            f'{{ FILE *f = fdopen(input("{text}"), "r"); fread({to}, 5, 4, f); fclose(f); }}',
            f'{{ FILE *f = fdopen(input("{text}"), "r"); fgets({to}, {count}, f); fclose(f); }}',
            f"clock_gettime(CLOCK_MONOTONIC, (struct timespec *){to});",
            f"pthread_mutex_init((pthread_mutex_t *){to}, NULL); pthread_mutex_lock((pthread_mutex_t *){to});",
            f'inet_ntop(AF_INET, "{text:4}", {to}, 16);',
            f"untraced_scribble({to}, {count});",
            f"untraced_call_back({to}, look);",
            f"block[{target}] = realloc(block[{target}], {choose.choice([SIZE, 200, 5000, 300_000])});"
            if target >= 2 else f"sink = memcmp({to}, {other}, {count});",
        ])

    def operations(self, blocks: list[int]) -> str:
        return "\n".join(self.operation(blocks) for _ in range(self.random.randint(2, 8)))

    def mark(self) -> str:
        self.marks += 1
        return f'\nmemreel_mark("m{self.marks}"); untraced_print("m{self.marks}");\n'

    def threads(self) -> str:
        """Two at once, each with blocks of its own."""
        blocks = self.random.sample(range(BLOCKS), BLOCKS)
        name = f"worker{len(self.functions)}"
        operations = self.operations(blocks[:2]).replace("strtok(NULL", "(void)(NULL").replace("strtok(", "strpbrk(")
        self.functions.append(f"static void *{name}(void *unused) {{\n{operations}\nreturn unused;\n}}")
        meanwhile = self.operations(blocks[2:])
        return f"{{ pthread_t t; pthread_create(&t, 0, {name}, 0);\n{meanwhile}\npthread_join(t, 0); }}"

    def phase(self, may_fork: bool = True) -> str:
        kind = self.random.randrange(4)
        if kind == 0 and may_fork:
            return f"if (fork() == 0) {{\n{self.phase(False)}_exit(0);\n}}\nwait(NULL);" + self.mark()
        return (self.threads() if kind == 1 else self.operations(list(range(BLOCKS)))) + self.mark()

    def program(self) -> str:
        phases = "".join(self.phase() for _ in range(5))
        start = f"block[2] = calloc(1, {SIZE}); block[3] = malloc({SIZE}); memset(block[3], 1, {SIZE});"
        return "\n".join([PRELUDE, *self.functions, f"int main(void) {{\n{start}\n{phases}}}\n"])


def compare_with_real_memory(seed: int, work: Path) -> dict[str, int]:
    source, trace = work / "random.c", work / "random.reel"
    source.write_text(Generator(seed).program())
    level = "-O0" if seed % 3 == 0 else "-O2"
    program = compile_program(source, work / "random", level, "-w", "--memreel-skip=untraced_*")
    epochs = ["--epoch-ticks", "1000"] if seed % 4 == 0 else []
    counts = {"certain": 0, "doubted and stale": 0}
    for line in memreel("record", "-o", trace, *epochs, "--", program).stdout.splitlines():
        mark, pid, address, real = line.split()
        shown = answer("show", trace, f"{address}:{SIZE}", "--at", mark, "--pid", pid,
                       "--index", "always" if seed % 2 else "never", status=(0, 1))
        start = int(address, 16)
        doubted = {int(part["addr"], 16) - start + i for part in shown["doubted"] for i in range(part["size"])}
        for at in range(SIZE):
            byte = shown["bytes"][2 * at:2 * at + 2]
            is_right = byte in ("??", real[2 * at:2 * at + 2])
            assert is_right or at in doubted, f"seed {seed}: byte {at} of {address} at {mark}\n{line}\n{shown}"
            counts["certain"] += byte != "??" and at not in doubted
            counts["doubted and stale"] += not is_right
    return counts


def test_show_equals_real_memory_or_doubts_it(tmp_path: Path, pytestconfig: pytest.Config) -> None:
    runs = [compare_with_real_memory(seed, tmp_path) for seed in range(pytestconfig.getoption("--programs"))]
    assert sum(run["certain"] for run in runs) > 500 * len(runs)
    assert sum(run["doubted and stale"] for run in runs) > 0
