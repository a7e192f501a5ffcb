"""Writes a help page as a man page."""

import re

from help_pages import Entry, Page


def escape(text: str) -> str:
    for plain, escaped in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ('"', r"\(dq"), ("~", r"\(ti"), ("^", r"\(ha")):
        text = text.replace(plain, escaped)
    return re.sub(r"^\.", r"\\&.", re.sub(r"`(.*?)`", r"\\fB\1\\fR", text))


def item(head: str, text: str) -> list[str]:
    return [".TP", head, escape(text)]


def option_item(option: Entry) -> list[str]:
    head = ", ".join(rf"\fB{escape(name)}\fR" for name in option.names)
    if option.value:
        head += rf"{'=' if option.joined else ' '}\fI{escape(option.value)}\fR"
    return item(head, option.help)


def command_items(page: Page) -> list[str]:
    lines = []
    section = "Subcommands"
    for command in page.commands:
        if command.section != section:
            section = command.section
            lines.append(f".SS {section}")
        lines += item(rf"\fB{escape(page.children[command.names[0]].name)}\fR(1)", command.help)
    return lines


def render(page: Page, version: str) -> str:
    summary = page.summary[0].lower() + page.summary[1:]
    program = " ".join(page.words)
    synopsis = re.sub(r"^memreel\S*(?: [a-z]+)*", "", page.usage)
    sections = {
        "NAME": [rf"{escape(page.name)} \- {escape(summary.replace('`', ''))}"],
        "SYNOPSIS": [rf"\fB{escape(program)}\fR{escape(synopsis)}"],
        "DESCRIPTION": [escape(text) for text in (page.summary + ".", *page.notes)],
        "COMMANDS": command_items(page),
        "ARGUMENTS": [line for each in page.arguments for line in item(rf"\fI{escape(each.value)}\fR", each.help)],
        "OPTIONS": [line for option in page.options for line in option_item(option)],
        "EXAMPLES": [".EX", *map(escape, page.example), ".EE"] if page.example else [],
        "SEE ALSO": [r"\fBmemreel\-cc\fR(1)" if page.name == "memreel" else r"\fBmemreel\fR(1)", ".PP",
                     r"The manual is in \fIshare/doc/memreel\fR, under the prefix that memreel is installed in."],
    }
    lines = [f'.TH {escape(page.name.upper())} 1 "" "{version}" "memreel manual"', ".nh", ".ad l"]
    for title, body in sections.items():
        lines += [f".SH {title}", *body] if body else []
    return "\n".join(lines) + "\n"
