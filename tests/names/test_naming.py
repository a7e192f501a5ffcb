"""From addresses to names."""

import os
from pathlib import Path

from names_support import PROGRAMS, Recording, record_sources, record_text
from support import BUILD, run


def assert_comments_hold(recording: Recording, *sources: Path) -> None:
    wrong, count = [], 0
    for source in sources:
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if "// " not in line or " |" not in line.split("// ")[1]:
                continue
            count += 1
            wanted = tuple(part.strip() for part in recording.expand(line.split("// ")[1]).split("|"))
            found = {(access.name, access.type, access.member)[:len(wanted)] for access in recording.accesses
                     if access.kind == "write" and access.line == str(number) and access.file.endswith(source.name)}
            if wanted not in found:
                wrong.append(f"{source.name}:{number}: wanted {wanted}, found {found}")
    assert count > 10 and not wrong, "\n".join(wrong)


def assert_names_agree(recording: Recording) -> None:
    *faults, checked = recording.ask("check", "1").stdout.splitlines()
    assert faults == [] and int(checked) > 20


def test_c_writes_have_their_names(objects: Recording) -> None:
    assert_comments_hold(objects, PROGRAMS / "objects.c", PROGRAMS / "helpers.c")


def test_cpp_writes_have_their_names(classes: Recording) -> None:
    assert_comments_hold(classes, PROGRAMS / "classes.cpp")


def test_c_names_are_the_same_both_ways(objects: Recording) -> None:
    assert_names_agree(objects)


def test_cpp_names_are_the_same_both_ways(classes: Recording) -> None:
    assert_names_agree(classes)


def test_every_access_has_an_object(objects: Recording) -> None:
    assert [access for access in objects.accesses if not access.name] == []


def test_a_split_variable_is_named_in_parts(tmp_path: Path) -> None:
    recording = record_sources(tmp_path, [PROGRAMS / "split.ll"], "-O0", "-Wno-override-module")
    assert [access.name for access in recording.accesses] == ["main::halves.low[1]", "main::halves.high[1]"]
    assert recording.locate("halves.high[1]").value == "22"
    for whole in "halves", "halves.gone":
        assert "choose main::halves." in recording.refusal(whole)


def test_without_debug_information_only_symbols_and_functions_name(tmp_path: Path) -> None:
    recording = record_text(tmp_path, """#include <stdlib.h>
        int table[4];
        int main(void) { table[2] = 1; int *block = malloc(8); block[1] = 2; return 0; }""", "-g0")
    assert {access.name for access in recording.accesses} == {"table+8", "heap@main#1+4", "main::(unnamed)"}
    assert recording.locate("table+8:4").value == "0x1"
    assert "build with -g" in recording.refusal("block")


def test_blocks_of_untraced_code_get_no_type(tmp_path: Path) -> None:
    recording = record_text(tmp_path, """#include <stdio.h>
        int main(void) { FILE *file = fopen("/dev/null", "r"); return *(volatile int *)file == 0; }""")
    block, = [access for access in recording.accesses if access.name.startswith("heap@")]
    assert (block.name, block.type, block.by_library) == ("heap@main.c:2#1", "", "true")


def test_the_blocks_of_one_macro_keep_their_types(tmp_path: Path) -> None:
    recording = record_text(tmp_path, """#include <stdlib.h>
        #include <string.h>
        struct Small { long a, b; } *small; struct Large { long c[8], d; } *large;
        #define NEW(p) p = malloc(sizeof *p); memset(p, 0, sizeof *p); __asm__ volatile("" : : : "memory");
        #define BOTH NEW(small) NEW(large)
        int main(void) { BOTH small->b = 1; large->d = 2; }""", "-O2")
    assert recording.writes("heap@main.c:6#1.b") and recording.writes("heap@main.c:6#2.d")


def test_blocks_outlive_the_dropped_part_of_a_trace(tmp_path: Path) -> None:
    recording = record_text(tmp_path, """#include <stdlib.h>
        struct Pair { long left, right; };
        static void *wrapped(size_t bytes) { return malloc(bytes); }
        int main(void) {
          struct Pair *pair = wrapped(sizeof *pair);
          for (int i = 0; i < 200000; ++i) pair->right = rand();
        }""", options=("--last", "64K", "--epoch-ticks", "10000"))
    assert not recording.accesses[0].position.endswith(":1") and len(recording.accesses) < 400000
    assert recording.writes("heap@main.c:5#1.right")


def test_libraries_name_their_variables(tmp_path: Path) -> None:
    for name in "linked", "opened":
        source = tmp_path / f"{name}.c"
        source.write_text(f"int {name}; _Thread_local int {name}Own;"
                          f"void {name}Run(void) {{ {name} = {name}Own = 1; }}")
        run(BUILD / "bin" / "memreel-cc", "-O2", "-shared", "-fPIC", source, "-o", tmp_path / f"lib{name}.so")
    recording = record_text(tmp_path, f"""#include <dlfcn.h>
        extern int linked; void linkedRun(void);
        int main(void) {{
          linkedRun();
          ((void (*)(void))dlsym(dlopen("{tmp_path}/libopened.so", RTLD_NOW), "openedRun"))();
          return linked - 1;
        }}""", "-O2", tmp_path / "liblinked.so")
    names = [access.name for access in recording.accesses]
    # The thread-locals of a library that is opened later have no fixed place.
    assert names[:2] + names[3:] == ["linkedOwn", "linked", "opened", "linked"] and "Own" not in names[2]


def test_a_waiting_thread_keeps_its_variables_when_another_crashes(tmp_path: Path) -> None:
    recording = record_text(tmp_path, """#include <pthread.h>
        #include <unistd.h>
        void *work(void *at) { usleep(20000); *(int *)at = 7; return (void *)*(volatile long *)8; }
        int main(void) { int shared; pthread_t t; pthread_create(&t, 0, work, &shared); pthread_join(t, 0); }""",
                            status=139)
    assert recording.writes("main::shared")
    assert recording.locate("shared").value == "7"


def test_source_text_is_shown_only_while_the_file_is_the_same(tmp_path: Path) -> None:
    text = "int flag;\nint main(void) {\n  flag = 1;\n}\n"
    recording = record_text(tmp_path, text, "-O1")
    assert recording.ask("source", "main").stdout == "  flag = 1;\n"
    recording.source.write_text(text.replace("1", "2"))
    assert recording.ask("source", "main").stdout == "(changed)\n"
    recording.source.unlink()
    os.mkfifo(recording.source)
    assert recording.ask("source", "main").stdout == "(changed)\n"
