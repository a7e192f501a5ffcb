"""The benchmark's programs and their inputs."""

from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "programs"


@dataclass(frozen=True)
class Program:
    name: str
    source: str
    size: int  # runs for at least 0.3 s untraced
    small_size: int  # a tenth of the work or less, for tools that write every access out
    flags: tuple[str, ...] = ()
    optimisation: str = "-O2"

    @property
    def is_cxx(self) -> bool:
        return self.source.endswith(".cpp")

    def compiler_arguments(self) -> list[str]:
        standard = "-std=c++20" if self.is_cxx else "-std=gnu17"
        # Valgrind cannot read clang's DWARF 5.
        return [self.optimisation, standard, "-gdwarf-4", str(FOLDER / self.source), *self.flags, "-lm", "-pthread"]


SINGLE_THREADED = [
    Program("duktape", "duktape.c", 180, 10, ("-I/usr/share/duktape", "/usr/share/duktape/duktape.c")),
    Program("stb", "stb.c", 1600, 120),
    Program("json", "json.cpp", 145, 10),
    Program("eigen", "eigen.cpp", 470, 195, ("-isystem/usr/include/eigen3",)),
    Program("uthash", "uthash.c", 2_400_000, 400_000),
    Program("stream", "stream.c", 1 << 20, 1 << 17),
    Program("sort", "sort.c", 850_000, 90_000),
    Program("virtual", "virtual.cpp", 180, 13),
    Program("graph", "graph.cpp", 230_000, 25_000),
    Program("matmul", "matmul.c", 700, 300),
    Program("stencil", "stencil.c", 3000, 200),
    Program("stb-O0", "stb.c", 500, 32, optimisation="-O0"),
]
QUEUE = Program("queue", "queue.cpp", 3_500_000, 350_000)
CHURN = Program("churn", "churn.c", 10_000_000, 1_000_000)
# Debian has one OpenMP runtime for all its clangs, which each of them finds by this name.
OPENMP = Program("openmp", "openmp.c", 900, 90, ("-fopenmp=libiomp5",))
THREADS = Program("threads", "threads.c", 250_000_000, 25_000_000)
SHARED_TABLE = Program("shared-table", "shared_table.c", 8 << 20, 1 << 20)
NOTHING = Program("nothing", "nothing.c", 1, 1)
