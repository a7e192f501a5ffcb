"""Writes a program's help pages as completion for bash, zsh and fish."""

import re
from shlex import quote

from help_pages import Entry, Page

# Follows the words before the cursor through subcommands, option values and arguments. `_PROGRAM_page` has the data.
BASH = r"""
_PROGRAM() {
  local cur=${COMP_WORDS[COMP_CWORD]} page=ROOT at=0 word wanted flags commands runs i
  local -a arguments
  local -A values
  _PROGRAM_page "$page"
  for ((i = 1; i <= COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ ! $wanted && $runs && $word != -* ]]; then
      if declare -F _command_offset >/dev/null; then
        _command_offset "$i"
        return
      fi
      if ((i == COMP_CWORD)); then wanted=-c; else wanted=-f; fi
      break
    elif ((i == COMP_CWORD)); then
      break
    elif [[ $word == [=:] ]]; then # bash splits words at these
      [[ $wanted ]] || ((++i < COMP_CWORD)) || wanted=-
    elif [[ $wanted ]]; then
      wanted=
    elif [[ $word == -* ]]; then
      wanted=${values[$word]}
    elif [[ " $commands " == *" $word "* ]]; then
      page+=-$word
      _PROGRAM_page "$page"
    else
      ((++at))
    fi
  done
  [[ $cur != = ]] || cur=
  [[ $wanted || $cur != -* ]] || wanted=$flags
  wanted=${wanted:-${commands:-${arguments[at]:--f}}}
  case $wanted in
  -) COMPREPLY=() ;;
  -f) COMPREPLY=() && compopt -o default 2>/dev/null ;;
  -c) mapfile -t COMPREPLY < <(compgen -c -- "$cur") ;;
  *) mapfile -t COMPREPLY < <(compgen -W "$wanted" -- "$cur") ;;
  esac
  [[ ${COMPREPLY[0]} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}
complete -F _PROGRAM ROOT
"""

FISH_COMMAND = """function __memreel_command
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words); or return
    set -e words[1..$dashes]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
end"""


def identifier(page: Page) -> str:
    return re.sub(r"\W", "_", page.name.replace("+", "x"))


def arguments_of(page: Page) -> list[Entry]:
    if choices := page.command_choices():
        return [Entry(["COMMAND"], "{" + ",".join(choices) + "}", "")]
    return page.arguments


def bash(root: Page) -> str:
    def offer(entry: Entry) -> str:
        return quote("-f" if entry.takes_path() else " ".join(entry.choices()) or "-")

    lines = [f"_{identifier(root)}_page() {{", "  case $1 in"]
    for page in root.walk():
        flags = " ".join(name + "=" * option.joined for option in page.options for name in option.names)
        values = " ".join(f"[{name}]={offer(each)}" for each in page.options if each.value for name in each.names)
        lines += [f"  {page.name})",
                  f"    flags={quote(flags)} commands={quote(' '.join(page.children))}",
                  f"    runs={'yes' * page.runs_any_command()} arguments=({' '.join(map(offer, arguments_of(page)))})",
                  f"    values=({values}) ;;"]
    lines += ["  esac", "}"]
    return "\n".join(lines) + BASH.replace("PROGRAM", identifier(root)).replace("ROOT", root.name)


def zsh(root: Page) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([][:\\])", r"\\\1", text.replace("`", ""))

    def offer(entry: Entry) -> str:
        action = f"({' '.join(entry.choices())})" if entry.choices() else "_files" if entry.takes_path() else " "
        return f":{plain(entry.value)}:{action}"

    def specification(option: Entry, name: str) -> str:
        joint = "=-" if option.joined else "" if not option.value else "=" if name.startswith("--") else "+"
        return f"*{name}{joint}[{plain(option.help)}]{offer(option) if option.value else ''}"

    lines = [f"#compdef {root.name}"]
    for page in root.walk():
        specifications = [specification(option, name) for option in page.options for name in option.names]
        specifications += map(offer, arguments_of(page))
        if page.children:
            specifications += [": :->command", "*:: :->rest"]
        elif page.runs_any_command():
            specifications += ["(-):command:_command_names -e", "*::argument:_normal"]
        elif not page.arguments:
            specifications.append("*:file:_files")
        lines += [f"_{identifier(page)}_page() {{", "  local context state state_descr line; local -A opt_args",
                  " \\\n    ".join(["  _arguments -S", *map(quote, specifications)]) + " && return"]
        if page.children:
            described = " ".join(quote(f"{command.names[0]}:{command.help}") for command in page.commands)
            lines += [f"  local -a described=({described})", "  case $state:$words[1] in",
                      "  command:*) _describe command described ;;",
                      *(f"  rest:{name}) _{identifier(child)}_page ;;" for name, child in page.children.items()),
                      "  *) return 1 ;;", "  esac"]
        lines.append("}")
    return "\n".join([*lines, f'_{identifier(root)}_page "$@"']) + "\n"


def fish(root: Page) -> str:
    def text(words: str) -> str:
        return "'" + re.sub(r"(['\\])", r"\\\1", words.replace("`", "")) + "'"

    is_in = f"__{identifier(root)}_is_in"
    lines = [f"function {is_in}", "    set -l words (commandline -opc)",
             "    string match -qr -- $argv[1] (string join ' ' -- '' $words[2..-1] '')", "end"]
    lines += [FISH_COMMAND] if any(page.runs_any_command() for page in root.walk()) else []
    for page in root.walk():
        path = "".join(f" {word}" for word in page.words[1:])
        pattern = f"^{path} " + "$" * bool(page.children)
        start = f"complete -c {root.name} -n {text(f'{is_in} {text(pattern)}')}"
        for command in page.commands:
            lines.append(f"{start} -f -a {command.names[0]} -d {text(command.help)}")
        for argument in arguments_of(page):
            lines += [f"{start} -f -a {text(' '.join(argument.choices()))}"] if argument.choices() else []
        if page.runs_any_command():
            lines.append(f"{start} -a '(__memreel_command)'")
        for option in page.options:
            names = " ".join(f"-l {name[2:]}" if name.startswith("--") else f"-s {name[1:]}" for name in option.names)
            value = " -r -F" if option.takes_path() else f" -x -a {text(' '.join(option.choices()))}"
            lines.append(f"{start} {names}{value if option.value else ''} -d {text(option.help)}")
    return "\n".join(lines) + "\n"
