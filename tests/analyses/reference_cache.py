"""The hierarchy that docs/analyses.md describes, written for clarity alone."""

from collections import Counter, OrderedDict, defaultdict
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Shape:
    sets: int
    ways: int
    line: int

    def option(self) -> str:
        return f"{self.sets * self.ways * self.line},{self.ways},{self.line}"

    def tlb_option(self) -> str:
        return f"{self.sets * self.ways},{self.ways},{self.line}"


@dataclass
class Line:
    number: int
    owner: str
    used: set[int]
    dirty: bool = False


class Level:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.sets: dict[int, OrderedDict[int, Line]] = defaultdict(OrderedDict)
        self.fully_associative: OrderedDict[int, None] = OrderedDict()
        self.seen: set[int] = set()
        self.invalidated: set[int] = set()

    def find(self, address: int) -> Line | None:
        number = address // self.shape.line
        return self.sets[number % self.shape.sets].get(number)

    def use(self, address: int, owner: str) -> tuple[str | None, Line | None]:
        """The cause of a miss, or None for a hit, and the line that was pushed out."""
        number = address // self.shape.line
        would_hit = number in self.fully_associative
        self.fully_associative[number] = None
        self.fully_associative.move_to_end(number)
        if len(self.fully_associative) > self.shape.sets * self.shape.ways:
            self.fully_associative.popitem(last=False)
        lines = self.sets[number % self.shape.sets]
        if number in lines:
            lines.move_to_end(number)
            return None, None
        cause = ("compulsory" if number not in self.seen else "coherence" if number in self.invalidated
                 else "conflict" if would_hit else "capacity")
        self.seen.add(number)
        self.invalidated.discard(number)
        lines[number] = Line(number, owner, set())
        return cause, lines.popitem(last=False)[1] if len(lines) > self.shape.ways else None

    def remove(self, line: Line) -> None:
        del self.sets[line.number % self.shape.sets][line.number]
        self.fully_associative.pop(line.number, None)
        self.invalidated.add(line.number)


class Hierarchy:
    """Counts by function. Accesses that are not counted go under the empty name."""

    def __init__(self, l1: Shape, l2: Shape | None, ll: Shape, tlb: Shape, cores: int) -> None:
        self.private = [{"l1": Level(l1)} | ({"l2": Level(l2)} if l2 else {}) for _ in range(cores)]
        self.last = Level(ll)
        self.tlbs = [Level(tlb) for _ in range(cores)]
        self.line, self.page = l1.line, tlb.line
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)

    def access(self, access: Any, counted: bool) -> None:
        owner = access["function"] if counted else ""
        core = (access["thread"] - 1) % len(self.private)
        start = int(access["addr"], 16)
        end = start + access["size"]
        self.counts[owner][access["kind"] + "s"] += 1
        for page in range(start - start % self.page, end, self.page):
            self.counts[owner]["tlb.misses"] += self.tlbs[core].use(page, owner)[0] is not None
        for address in range(start - start % self.line, end, self.line):
            self.counts[owner]["lookups"] += 1
            self.snoop(core, address, access["kind"], owner)
            self.fetch([*self.private[core].items(), ("ll", self.last)], address, access["kind"], owner)
            line = self.private[core]["l1"].find(address)
            assert line
            line.dirty |= access["kind"] == "write"
            line.used.update(range(max(start, address), min(end, address + self.line)))

    def fetch(self, levels: list[tuple[str, Level]], address: int, kind: str, owner: str) -> None:
        (name, level), outer = levels[0], levels[1:]
        cause, victim = level.use(address, owner)
        if cause:
            self.counts[owner].update([f"{name}.misses", f"{name}.{kind}_misses", f"{name}.{cause}"])
            if outer:
                self.fetch(outer, address, kind, owner)
        if victim:
            self.retire(victim)
            if victim.dirty:
                self.write_back([level for _, level in outer], victim.number * level.shape.line, owner)

    def write_back(self, levels: list[Level], address: int, owner: str) -> None:
        for level in levels:
            if line := level.find(address):
                line.dirty = True
                return
        self.counts[owner]["write_backs"] += 1

    def snoop(self, asking: int, address: int, kind: str, owner: str) -> None:
        own = self.private[asking]["l1"].find(address)
        if own and (own.dirty or kind == "read"):
            return
        for levels in self.private[:asking] + self.private[asking + 1:]:
            held = [(level, line) for level in levels.values() if (line := level.find(address))]
            if any(line.dirty for _, line in held):
                self.write_back([self.last], address, owner)
            for level, line in held:
                line.dirty = False
                if kind == "write":
                    level.remove(line)
                    self.retire(line)

    def retire(self, line: Line) -> None:
        part = max(self.line // 64, 1)
        self.counts[line.owner]["used_bytes"] += part * len({address // part for address in line.used})

    def finish(self) -> dict[str, Counter[str]]:
        for levels in self.private:
            for lines in levels["l1"].sets.values():
                for line in lines.values():
                    self.retire(line)
        return {owner: +counts for owner, counts in self.counts.items() if owner}
