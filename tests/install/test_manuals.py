"""Man pages and completion, read by man and by the shells themselves."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from support import require, run


def commands_of(prefix: Path, *words: str) -> list[str]:
    return re.findall(r"^  ([a-z]+)  ", run(prefix / "bin" / "memreel", *words, "--help").stdout, re.MULTILINE)


def options_of(prefix: Path, program: str, *words: str) -> set[str]:
    own = run(prefix / "bin" / program, *words, "--help").stdout.split("Every other argument")[0]
    heads = re.findall(r"^  (-\S+)", own, re.MULTILINE)
    return {name for head in heads for name in re.findall(r"-[\w-]+", head)}


def test_each_command_has_a_man_page_with_all_its_options(prefix: Path) -> None:
    require("man")
    commands = [["memreel"], ["memreel-cc"], ["memreel-c++"], ["memreel-guard"],
                *(["memreel", name] for name in commands_of(prefix)),
                *(["memreel-guard", name] for name in commands_of(prefix, "guard"))]
    assert ["memreel", "record"] in commands and ["memreel-guard", "fix"] in commands
    for words in commands:
        page = run("man", "--warnings", "-M", prefix / "share" / "man", "-".join(words),
                   env={"PATH": "/usr/bin:/bin", "MANWIDTH": "200"})
        assert page.stderr == ""
        assert options_of(prefix, *words) <= set(re.findall(r"-[\w-]+", page.stdout.split("\nOPTIONS\n")[1])), words


def in_bash(prefix: Path, line: str) -> set[str]:
    script = """source "$0/share/bash-completion/completions/$1"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        compopt() { [[ $2 != default ]] || compgen -f -- "${COMP_WORDS[-1]}"; }
        $(complete -p "$1" | cut -d' ' -f3)
        echo "${COMPREPLY[@]}"
    """
    return set(run("bash", "-c", script, prefix, *line.replace("=", " = ").split(" ")).stdout.split())


def in_fish(prefix: Path, line: str) -> set[str]:
    script = "source $argv[1]; complete -C $argv[2]"
    file = prefix / "share" / "fish" / "vendor_completions.d" / f"{line.split()[0]}.fish"
    offers = run("fish", "--no-config", "-c", script, file, line,
                 env={"PATH": f"{prefix / 'bin'}:/usr/bin", "HOME": "."})
    return {offer.split("\t")[0] for offer in offers.stdout.splitlines()}


def in_zsh(prefix: Path, line: str) -> set[str]:
    """zsh completes only in a terminal, so this types the line and a tab, and returns the word that results."""
    Path(".zshrc").write_text("""fpath=("$FUNCTIONS" $fpath); autoload compinit; compinit -u
        finish() { print -r -- "${${(z)BUFFER}[-1]}" > word; exit }; zle -N finish; bindkey '^X' finish; PS1=ready""")
    ours, theirs = pty.openpty()
    environment = {"PATH": "/usr/bin", "HOME": os.getcwd(), "FUNCTIONS": str(prefix / "share/zsh/site-functions")}
    with subprocess.Popen(["zsh", "-di"], stdin=theirs, stdout=theirs, stderr=theirs, env=environment,
                          start_new_session=True) as shell:
        try:
            seen = b""
            while b"ready" not in seen:
                assert select.select([ours], [], [], 120)[0], seen
                seen += os.read(ours, 4096)
            os.write(ours, f"{line}\t\x18".encode())
            shell.wait(120)
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)
    return {Path("word").read_text().strip()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    made = tmp_path_factory.mktemp("completion")
    (made / "some.reel").touch()
    return made


@pytest.mark.parametrize("shell", ["bash", "fish", "zsh"])
@pytest.mark.parametrize("line, word", [
    ("memreel rec", "record"),
    ("memreel dump som", "some.reel"),
    ("memreel dump some.reel --thread 1 --wri", "--writes"),
    ("memreel dump some.reel --format js", "jsonl"),
    ("memreel dump some.reel --format=js", "jsonl"),
    ("memreel record -o som", "some.reel"),
    ("memreel record --last 1M -- ctes", "ctest"),
    ("memreel path tr", "tracer"),
    ("memreel cargo --no-deps bu", "build"),
    ("memreel guard fix --no-v", "--no-verify"),
    ("memreel-guard tri", "triage"),
    ("memreel-c++ -O2 --memreel-ch", "--memreel-check"),
])
def test_completion(prefix: Path, folder: Path, monkeypatch: pytest.MonkeyPatch, shell: str, line: str,
                    word: str) -> None:
    require(shell)
    monkeypatch.chdir(folder)
    offers = {"bash": in_bash, "fish": in_fish, "zsh": in_zsh}[shell](prefix, line)
    assert {offer.split("=")[-1] for offer in offers} == {word}


def test_bash_offers_every_command_and_option(prefix: Path) -> None:
    assert in_bash(prefix, "memreel ") == set(commands_of(prefix))
    for name in commands_of(prefix):
        assert in_bash(prefix, f"memreel {name} -") == options_of(prefix, "memreel", name)
