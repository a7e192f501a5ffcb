"""Runs inside gdb. Writes the frames at each stop, with their integer variables, to the JSON file $ORACLE_FILE.

With $ORACLE_BREAK it stops at every $ORACLE_EVERY-th call of that function. Otherwise it steps from `main`.
"""

import json
import os
from typing import Any

import gdb  # type: ignore[import]


def integers_of(frame: Any) -> dict[str, int | None]:
    found: dict[str, int | None] = {}
    block = frame.block()
    while block:
        for symbol in block:
            plain = symbol.type.strip_typedefs() if symbol.is_argument or symbol.is_variable else None
            is_integer = plain and plain.code == gdb.TYPE_CODE_INT and plain.unqualified().name != "char"
            if is_integer and symbol.name not in found:
                try:
                    value = symbol.value(frame)
                    found[symbol.name] = None if value.is_optimized_out else int(value)
                except gdb.error:
                    found[symbol.name] = None
        block = None if block.function else block.superblock
    return found


def frames() -> list[dict[str, Any]]:
    found = []
    frame = gdb.newest_frame()
    while frame and frame.function():
        if frame.type() != gdb.TAILCALL_FRAME:
            found.append({"function": frame.name(), "line": frame.find_sal().line, "integers": integers_of(frame)})
        frame = frame.older()
    return found


def main() -> None:
    function = os.environ.get("ORACLE_BREAK")
    breakpoint_ = gdb.Breakpoint(function or "main")
    gdb.execute("run")
    stops: list[list[dict[str, Any]]] = []
    while len(stops) < int(os.environ["ORACLE_STOPS"]) and gdb.selected_inferior().pid and frames():
        stops.append(frames())
        breakpoint_.ignore_count = int(os.environ.get("ORACLE_EVERY", 1)) - 1
        gdb.execute("continue" if function else "step")
    with open(os.environ["ORACLE_FILE"], "w") as file:
        json.dump(stops, file)


main()
