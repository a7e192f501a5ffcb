"""Random structs are built again in the suggested order: the compiler and the cache must do as was predicted."""

import random
from dataclasses import dataclass
from pathlib import Path

import pytest

from analysis_support import analyse, build, by_key
from support import record

SHAPE = ("--l1", "2K,2,64", "--l2", "none", "--ll", "64K,8,64")
STRUCTS = 10
ELEMENTS = 80


@dataclass
class Struct:
    name: str
    packing: int | None
    declarations: dict[str, str]
    reads: list[str]


def random_struct(chance: random.Random, name: str) -> Struct:
    declarations, readable = {}, []
    for index in range(chance.randint(4, 12)):
        field, kind = f"f{index}", chance.random()
        scalar = chance.choice(["char", "short", "int", "long", "double", "long double"])
        if kind < 0.2:
            bits = chance.randint(1, 15)
            declarations[field] = f"unsigned {chance.choice(['short', 'int', 'long'])} {field} : {bits};"
        elif kind < 0.5:
            declarations[field] = f"{scalar} {field}[{chance.randint(2, 9)}];"
            readable.append(f"{field}[1]")
        elif kind < 0.6:
            declarations[field] = f"struct Pair {field};"
            readable.append(f"{field}.second")
        else:
            declarations[field] = f"{scalar} {field};"
            readable.append(field)
    reads = chance.sample(readable, min(len(readable), chance.randint(1, 3)))
    return Struct(name, chance.choice([None, None, None, 1, 2]), declarations, reads)


def trace_of(structs: list[Struct], program: Path) -> Path:
    """Each array starts a page, so an element's set does not depend on the other arrays."""
    text = "struct Pair { char first; int second; };\n"
    for each in structs:
        reads = " ".join(f"(void)all{each.name}[i].{read};" for read in each.reads)
        text += f"""#pragma pack({each.packing or ''})
struct {each.name} {{ {' '.join(each.declarations.values())} }};
_Alignas(4096) volatile struct {each.name} all{each.name}[{ELEMENTS}];
__attribute__((noinline)) void use{each.name}(void) {{ for (int i = 0; i < {ELEMENTS}; i++) {{ {reads} }} }}
"""
    text += f"int main(void) {{ {' '.join(f'use{each.name}();' for each in structs)} }}\n"
    source = program.with_suffix(".c")
    source.write_text(text)
    return record(build(source, program, "-O1"))


@pytest.mark.parametrize("seed", range(3))
def test_predictions(tmp_path: Path, seed: int) -> None:
    chance = random.Random(seed)
    structs = [random_struct(chance, f"S{index}") for index in range(STRUCTS)]
    before = by_key(analyse("layout", trace_of(structs, tmp_path / "before"), *SHAPE)["structs"], "struct")
    assert all(layout["movable"] for layout in before.values())
    suggested = {name: layout["suggestion"] for name, layout in before.items() if layout["suggestion"]}
    assert len(suggested) >= STRUCTS // 2

    for each in structs:
        if each.name in suggested:
            order = [field["name"] for field in suggested[each.name]["order"]]
            each.declarations = {name: each.declarations[name] for name in order}
    after = by_key(analyse("layout", trace_of(structs, tmp_path / "after"), *SHAPE)["structs"], "struct")
    for name, suggestion in suggested.items():
        predicted, built = ([(field["name"], field["offset"], field["bit_offset"]) for field in fields]
                            for fields in (suggestion["order"], after[name]["fields"]))
        assert (predicted, suggestion["size"]) == (built, after[name]["size"])
        assert before[name]["l1_misses"] - after[name]["l1_misses"] == suggestion["saved_l1_misses"]
