"""After an upgrade, a program of the first release finds today's runtime through its run path."""

import platform
from pathlib import Path

from support import LLVM_VERSIONS, PARTS, assert_one_line, memreel, run

# What such a program does first, and a hook that it needs bound though it never gets to call it.
SOURCE = """
extern __thread __attribute__((tls_model("initial-exec"))) volatile long *__memreel_state_v1;
void __memreel_introduce(void), __memreel_resolver_begin(void);
int main(void) {
  if (__memreel_state_v1[-1] == 0 && __memreel_state_v1[2] == 0)
    __memreel_introduce();
  __memreel_resolver_begin();
}
"""


def test_it_is_told_to_rebuild(tmp_path: Path) -> None:
    runtime = PARTS / platform.machine()
    program = tmp_path / "program"
    run(f"clang-{LLVM_VERSIONS[0]}", "-x", "c", "-", f"-L{runtime}", "-lmemreel-rt", f"-Wl,-z,now,-rpath,{runtime}",
        "-o", program, input=SOURCE)
    assert_one_line(run(program, status=125), "earlier release", "rebuild")
    assert "earlier release" in memreel("record", "-o", tmp_path / "trace.reel", program, status=125).stderr
    assert list(tmp_path.iterdir()) == [program]
