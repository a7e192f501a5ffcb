"""A program keeps the allocator that plain clang would link, and each of its blocks is noted once."""

from pathlib import Path

import pytest

from support import BUILD, LLVM_VERSIONS, compile_program, compiler_for, memreel, require, run

PROGRAMS = Path(__file__).resolve().parent / "programs"
EVERY_FUNCTION = PROGRAMS / "every_function.cpp"
CLANG = f"clang-{LLVM_VERSIONS[0]}"
FIRST_BYTE = """#include <stdio.h>
#include <stdlib.h>
int main(void) { char *volatile block = malloc(16); printf("allocate %p 16 malloc\\n", block); return block[1]; }
"""


def notes_of(program: Path, *arguments: str, status: int = 0) -> tuple[list[str], list[str], str]:
    """The notes in the trace, those that the program expects, and its standard error."""
    trace = program.with_suffix(".reel")
    result = memreel("record", "-o", trace, "--", program, *arguments, status=status)
    memreel("verify", trace)
    notes = run(BUILD / "tests" / "allocators" / "list-heap-notes", trace).stdout.splitlines()
    return notes, result.stdout.splitlines(), result.stderr


def assert_in_order(expected: list[str], notes: list[str]) -> None:
    rest = iter(notes)
    assert expected and [note for note in expected if note not in rest] == [], notes


def assert_balanced(notes: list[str]) -> None:
    """No block is allocated twice, or released without being live or by another family."""
    live: dict[str, str] = {}
    for action, address, _, family, *_ in map(str.split, notes):
        assert action in ("allocate", "release"), "what the allocator maps is its own business"
        if action == "allocate":
            assert address not in live
            live[address] = family
        else:
            assert len({live.pop(address), family} - {"unknown"}) <= 1


@pytest.fixture(scope="module")
def objects(tmp_path_factory: pytest.TempPathFactory) -> tuple[Path, Path]:
    folder = tmp_path_factory.mktemp("objects")
    run(CLANG, "-O1", "-c", EVERY_FUNCTION, "-o", folder / "plain.o")
    return folder / "plain.o", compile_program(EVERY_FUNCTION, folder / "traced.o", "-O1", "-c")


@pytest.mark.parametrize("flags", [
    "", "-static", "-Wl,--as-needed -ljemalloc", "-Wl,--as-needed -ltcmalloc_minimal", "-ltcmalloc",
    "-Wl,--as-needed -lmimalloc", "-l:libjemalloc_pic.a", "-l:libjemalloc_pic.a -fuse-ld=lld -Wl,--gc-sections -s",
    "-l:libjemalloc.a -no-pie -fuse-ld=gold", "-l:libtcmalloc_minimal.a", "-static -ljemalloc",
    "-static -ltcmalloc_minimal",
])
def test_every_function(objects: tuple[Path, Path], tmp_path: Path, flags: str) -> None:
    run(CLANG, "--driver-mode=g++", objects[0], *flags.split(), "-o", tmp_path / "plain")
    assert run(compiler_for(EVERY_FUNCTION), objects[1], *flags.split(), "-o", tmp_path / "traced").stderr == ""
    # Debian's mimalloc, being C, aborts where it should call the new-handler.
    arguments = [] if "mimalloc" in flags else ["run out of memory"]
    sizes = run(tmp_path / "plain", *arguments).stderr.splitlines()[-1]
    assert run(tmp_path / "traced", *arguments).stderr.splitlines()[-1] == sizes
    notes, expected, errors = notes_of(tmp_path / "traced", *arguments)
    assert errors.splitlines()[-1] == sizes
    assert_in_order(expected, notes)
    assert_balanced([note for note in notes if "tcmalloc" not in flags or "map" not in note])


@pytest.mark.parametrize("compiler", [CLANG, compiler_for(PROGRAMS / "filling_allocator.c")], ids=["plain", "traced"])
def test_an_allocator_in_an_archive(tmp_path: Path, compiler: str | Path) -> None:
    run(compiler, "-O1", "-fno-builtin", "-c", PROGRAMS / "filling_allocator.c", "-o", "own.o", cwd=tmp_path)
    run("ar", "rc", "libown.a", "own.o", cwd=tmp_path)
    (tmp_path / "main.c").write_text(FIRST_BYTE)
    program = compile_program(tmp_path / "main.c", tmp_path / "main", tmp_path / "libown.a")
    run(program, status=0x55)
    notes, expected, _ = notes_of(program, status=0x55)
    assert_in_order(expected, notes)
    assert_balanced(notes)
    assert len(notes) == 2, "the other block is the buffer of standard output"


def test_an_allocator_that_passes_calls_on(tmp_path: Path) -> None:
    (tmp_path / "main.c").write_text(FIRST_BYTE.replace("block[1]", "0"))
    (tmp_path / "counting.c").write_text("""#include <dlfcn.h>
        void *malloc(unsigned long size) { return ((void *(*)(unsigned long))dlsym(RTLD_NEXT, "malloc"))(size); }
        void free(void *block) { ((void (*)(void *))dlsym(RTLD_NEXT, "free"))(block); }""")
    notes, expected, _ = notes_of(compile_program(tmp_path / "main.c", tmp_path / "main", tmp_path / "counting.c"))
    assert_in_order(expected, notes)
    assert_balanced(notes)


def test_an_allocator_that_cannot_be_wrapped_is_kept_with_a_warning(tmp_path: Path) -> None:
    result = run(compiler_for(Path("main.c")), "-fno-builtin", PROGRAMS / "filling_allocator.c", "-xc", "-",
                 input=FIRST_BYTE, cwd=tmp_path)
    assert "whose blocks will not be recorded" in result.stderr
    run(tmp_path / "a.out", status=0x55)


def test_a_private_interface_gets_a_warning(tmp_path: Path) -> None:
    (tmp_path / "main.c").write_text("#include <jemalloc/jemalloc.h>\nint main(void) { return !mallocx(8, 0); }")
    assert "calls mallocx, which" in run(compiler_for(Path("main.c")), "main.c", "-ljemalloc", cwd=tmp_path).stderr


def test_replacing_only_some_operators_makes_no_mismatch(tmp_path: Path) -> None:
    (tmp_path / "own.cpp").write_text("""#include <cstdlib>
        void *operator new(size_t size) { return static_cast<char *>(std::malloc(size + 16)) + 16; }
        void operator delete(void *block) noexcept { std::free(static_cast<char *>(block) - 16); }""")
    (tmp_path / "main.cpp").write_text("""long *volatile p;
        int main() { delete[] (p = new long[2]); delete (p = new long); }""")
    notes, _, _ = notes_of(compile_program(tmp_path / "main.cpp", tmp_path / "main", tmp_path / "own.cpp"))
    assert [note.split(" ", 2)[2] for note in notes[-4:]] == ["32 malloc", "0 malloc", "24 malloc", "0 malloc"]


@pytest.mark.parametrize("host, own_operator", [("host.c", True), ("host.cpp", False)])
def test_a_plugin_brings_in_operator_new(tmp_path: Path, host: str, own_operator: bool) -> None:
    (tmp_path / host).write_text("""#include <dlfcn.h>
        int main(void) { return ((int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "work"))(); }""")
    (tmp_path / "plugin.cpp").write_text(
        "static int cell = 7; void *operator new(unsigned long) { return &cell; }" * own_operator
        + 'extern "C" int work() { int *volatile block = new int; return *block = *block == 7 ? 7 : 3; }')
    run(CLANG, "--driver-mode=g++", "-shared", "-fPIC", "plugin.cpp", "-o", "plugin.so", cwd=tmp_path)
    program = compile_program(tmp_path / host, tmp_path / "host", "-Wl,--as-needed")
    run(program, cwd=tmp_path, status=7 if own_operator else 3)
    memreel("record", program, cwd=tmp_path, status=7 if own_operator else 3)


def test_meson_keeps_the_allocator(tmp_path: Path) -> None:
    require("meson")
    (tmp_path / "main.c").write_text(FIRST_BYTE.replace("block[1]", "0"))
    (tmp_path / "meson.build").write_text("project('sample', 'c')\n"
                                          "executable('main', 'main.c', dependencies: dependency('jemalloc'))\n")
    run("meson", "setup", "out", cwd=tmp_path, variables={"CC": str(compiler_for(Path("main.c")))})
    run("meson", "compile", "-C", "out", cwd=tmp_path)
    assert "libjemalloc" in run("readelf", "-d", tmp_path / "out" / "main").stdout
    notes, expected, _ = notes_of(tmp_path / "out" / "main")
    assert_in_order(expected, notes)
