"""Reads what memreel's programs say to --help."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

PATH_VALUES = {"FILE", "TRACE", "OTHER", "DIR", "PATH", "PROGRAM", "COMPILER", "CC", "TEXT"}
NAMED_VALUES = {"NAME", "WHAT", "PLUGIN", "COMMAND"}


@dataclass
class Entry:
    """An option, an argument or a subcommand."""

    names: list[str]
    value: str
    help: str
    section: str = ""
    joined: bool = False  # its value follows "="

    def takes_path(self) -> bool:
        return self.value.split("[")[0] in PATH_VALUES and not self.choices()

    def choices(self) -> list[str]:
        """From a value such as {a,b}, or from a help text such as "a, b or c"."""
        if listed := re.fullmatch(r"\{(.*)\}", self.value):
            return listed[1].split(",")
        plain = re.sub(r" \(.*?\)", "", self.help)
        word = r"[a-z][a-z0-9-]*"
        found = re.search(rf"(?:{word}, )+(?:{word} )?or {word}|(?:^|(?<=: )){word} or {word}$", plain)
        return re.split(r",? or |, ", found[0]) if found and self.value in NAMED_VALUES else []


@dataclass
class Page:
    words: list[str]
    summary: str = ""
    usage: str = ""
    options: list[Entry] = field(default_factory=list)
    arguments: list[Entry] = field(default_factory=list)
    commands: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    example: list[str] = field(default_factory=list)
    children: dict[str, "Page"] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return "-".join(self.words)

    def command_choices(self) -> list[str]:
        return Entry([], "COMMAND", self.summary).choices() if "COMMAND..." in self.usage else []

    def runs_any_command(self) -> bool:
        return "COMMAND..." in self.usage and not self.command_choices()

    def walk(self) -> Iterator["Page"]:
        yield self
        for child in self.children.values():
            yield from child.walk()


def parse_entry(line: str, section: str) -> Entry:
    head, _, text = line.strip().partition("  ")
    head = re.sub(r" REQUIRED| \.\.\.|\{false\}", "", head).replace(", -", ",-")
    names, value = [*re.split(r"[ =]", head, maxsplit=1), ""][:2]
    value = re.sub(r"^\w+:(?=\{)|:POSITIVE", "", value.strip())
    return Entry(names.split(","), value, text.strip(), section, joined=f"{names}=" in head)


def parse(words: list[str], text: str) -> Page:
    page = Page(words)
    section = ""
    last: Entry | None = None
    for line in text.splitlines():
        if line.startswith("Usage: "):
            page.usage = line.removeprefix("Usage: ")
        elif heading := re.fullmatch(r"(\w+):", line):
            section = heading[1].capitalize()
        elif not line.strip():
            last = None
        elif not line.startswith(" "):
            page.notes.append(line)
        elif section == "Example":
            page.example.append(line.strip())
        elif last and line.startswith(" " * 12):  # the help of a long name starts on the next line
            last.help = f"{last.help} {line.strip()}".strip()
        else:
            last = parse_entry(line, section)
            if last.names[0].startswith("-"):
                page.options.append(last)
            elif section == "Positionals":
                last.value = last.names[0]
                page.arguments.append(last)
            else:
                page.commands.append(last)
    if not page.usage or not page.notes or not page.options:
        raise ValueError(f"cannot find a summary, usage and options in `{' '.join(words)} --help`")
    page.summary = page.notes.pop(0).removesuffix(".")
    return page


def ask(folder: Path, words: list[str]) -> str:
    command = [str(folder / words[0]), *words[1:], "--help"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def read_program(folder: Path, words: list[str]) -> Page:
    page = parse(words, ask(folder, words))
    for command in page.commands:
        name = command.names[0]
        page.children[name] = read_program(folder, [*words, name])
    return page


def read_wrapper(folder: Path, name: str) -> Page:
    """Its own help ends where clang's begins."""
    own, marker, _ = ask(folder, [name]).partition("Every other argument goes to clang")
    page = parse([name], own + marker + ".")
    page.summary, _, rest = page.summary.partition(". ")
    page.notes.insert(0, rest + ".")
    return page
