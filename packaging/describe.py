"""Writes man pages and shell completion into PREFIX/share, from the help of the programs in PREFIX/bin."""

import gzip
import shutil
import subprocess
import sys
from pathlib import Path

import completion
import man_pages
from help_pages import read_program, read_wrapper


def main(prefix: Path) -> None:
    programs = prefix / "bin"
    version = subprocess.check_output([programs / "memreel", "--version"], text=True).strip()
    roots = [read_program(programs, ["memreel"]), read_program(programs, ["memreel-guard"]),
             read_wrapper(programs, "memreel-cc"), read_wrapper(programs, "memreel-c++")]
    files = {}
    for root in roots:
        files[f"bash-completion/completions/{root.name}"] = completion.bash(root).encode()
        files[f"zsh/site-functions/_{root.name}"] = completion.zsh(root).encode()
        files[f"fish/vendor_completions.d/{root.name}.fish"] = completion.fish(root).encode()
        for page in root.walk():
            files[f"man/man1/{page.name}.1.gz"] = gzip.compress(man_pages.render(page, version).encode(), mtime=0)

    for folder in {name.split("/")[0] for name in files}:
        shutil.rmtree(prefix / "share" / folder, ignore_errors=True)
    for name, contents in files.items():
        path = prefix / "share" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
