"""Types, edge values and small functions in LLVM IR, and the module that lets driver.c run them."""

import random
import re
import struct
from dataclasses import dataclass, field

POOL_VALUES = 128  # as in driver.c
CASE_MARK = 0xCA5E << 48  # a function first stores this, its number and the floating-point mode, to place a failure
FLOAT_BITS = {"half": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128}


@dataclass(frozen=True)
class Type:
    scalar: str
    lanes: int = 0

    def __str__(self) -> str:
        return f"<{self.lanes} x {self.scalar}>" if self.lanes else self.scalar

    @property
    def name(self) -> str:
        """As in the names of intrinsics."""
        scalar = f"f{self.bits}" if self.is_float else "p0" if self.scalar == "ptr" else self.scalar
        return f"v{self.lanes}{scalar}" if self.lanes else scalar

    @property
    def is_float(self) -> bool:
        return self.scalar in FLOAT_BITS

    @property
    def bits(self) -> int:
        return 64 if self.scalar == "ptr" else FLOAT_BITS.get(self.scalar) or int(self.scalar[1:])

    @property
    def all_bits(self) -> int:
        return self.bits * max(self.lanes, 1)

    @property
    def bytes(self) -> int:
        return (self.all_bits + 7) // 8

    @property
    def lane(self) -> "Type":
        return Type(self.scalar)

    def of(self, scalar: str) -> "Type":
        return Type(scalar, self.lanes)

    def literal(self, lanes: list[int]) -> str:
        def one(bits: int) -> str:
            bits %= 1 << self.bits
            cast = "bitcast" if self.is_float else "inttoptr" if self.scalar == "ptr" else ""
            return f"{cast} (i{self.bits} {bits} to {self.scalar})" if cast else str(bits)

        return "<" + ", ".join(f"{self.scalar} {one(lane)}" for lane in lanes) + ">" if self.lanes else one(lanes[0])

    def splat(self, bits: int) -> str:
        return self.literal([bits] * max(self.lanes, 1))


def types(text: str) -> list[Type]:
    """From words such as `i32` and `4xfloat`."""
    shapes = (re.fullmatch(r"(?:(\d+)x)?(.+)", word) for word in text.split())
    return [Type(shape[2], int(shape[1] or 0)) for shape in shapes if shape]


I1, I8, I32, I64, PTR = types("i1 i8 i32 i64 ptr")
FLOATS = types("float double")


def float_bits(value: float, bits: int) -> int:
    return int.from_bytes(struct.pack("<f" if bits == 32 else "<d", value), "little")


def edge_float(rng: random.Random, bits: int) -> int:
    fraction = 23 if bits == 32 else 52
    least_normal = 1 << fraction
    infinity = (1 << bits - 1) - least_normal
    quiet = infinity | least_normal >> 1
    nudge = rng.choice([-1, 0, 0, 1])
    magnitude = rng.choice([
        0, 0, infinity, infinity - 1, quiet, quiet | rng.getrandbits(8), infinity | rng.randrange(1, 256),
        rng.choice([1, rng.getrandbits(fraction)]), least_normal + nudge,
        float_bits(1, bits) + nudge, float_bits(rng.choice([0.5, 1.5, 2, 2.5]), bits) + nudge,
        float_bits(2.0 ** rng.choice([7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64, -126]), bits) + nudge,
        float_bits(rng.uniform(0, 300), bits), float_bits(2 ** rng.uniform(-70, 70), bits), rng.getrandbits(bits - 1),
    ])
    return magnitude | rng.getrandbits(1) << bits - 1


def edge_lane(rng: random.Random, type: Type) -> int:
    bits = type.bits
    if type.scalar in ("float", "double"):
        return edge_float(rng, bits)
    if type.scalar == "x86_fp80":
        return rng.getrandbits(80) | 1 << 63  # without its integer bit, the processor would refuse the number
    nudge = rng.choice([-1, 0, 1])
    return rng.choice([
        0, 1, -1, 1 << bits - 1, (1 << bits - 1) - 1, bits + nudge, (1 << bits // 2) + nudge, rng.randrange(bits),
        (1 << rng.randrange(bits)) + nudge, -rng.randrange(130), rng.getrandbits(rng.randint(1, bits)),
        rng.getrandbits(bits), rng.getrandbits(bits),
    ]) % (1 << bits)


def edge_constant(rng: random.Random, type: Type) -> str:
    """Backends treat vectors of equal lanes apart, so half of them are."""
    if rng.getrandbits(1):
        return type.splat(edge_lane(rng, type))
    return type.literal([edge_lane(rng, type) for _ in range(max(type.lanes, 1))])


@dataclass
class Case:
    """A function that finds up to three operands in %a, %b and %c, and stores each result at an address of its own."""

    name: str
    inputs: list[Type]
    replayed: bool = True  # none of its results may come from the log
    attributes: str = ""
    lines: list[str] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)
    out_bytes: int = 8

    @property
    def must_be_replayed(self) -> bool:
        """Lanes of odd widths are packed in memory, and packing them has no rule."""
        widths = re.findall(r"<\d+ x i(\d+)>", "\n".join([*map(str, self.inputs), *self.lines]))
        return self.replayed and all(int(bits).bit_count() == 1 for bits in widths)

    def add(self, text: str) -> None:
        self.lines += [line.strip() for line in text.strip().splitlines()]

    def let(self, expression: str) -> str:
        name = f"%v{len(self.lines)}"
        self.add(f"{name} = {expression}")
        return name

    def call(self, intrinsic: str, result: object, *arguments: tuple[object, str]) -> str:
        self.definitions.append(f"declare {result} @llvm.{intrinsic}({', '.join(str(type) for type, _ in arguments)})")
        call = f"call {result} @llvm.{intrinsic}({', '.join(f'{type} {value}' for type, value in arguments)})"
        if result != "void":
            return self.let(call)
        self.add(call)
        return ""

    def room(self, size: int) -> str:
        """The address of `size` bytes, aligned to 16."""
        start = -(-self.out_bytes // 16) * 16
        self.out_bytes = start + size
        return self.let(f"getelementptr i8, ptr %out, i64 {start}")

    def keep(self, type: Type, value: str) -> None:
        self.add(f"store {type} {value}, ptr {self.room(type.bytes)}, align 1")

    def compute(self, type: Type, expression: str) -> None:
        self.keep(type, self.let(expression))

    def text(self, number: int) -> str:
        loads = [f"%{name} = load {type}, ptr %{name}.at, align 1" for name, type in zip("abc", self.inputs)]
        return "\n".join([
            f"define void @{self.name}(ptr %a.at, ptr %b.at, ptr %c.at, ptr %out, i64 %mode) #0 {self.attributes} {{",
            "entry:",
            f"%mark = or i64 %mode, {CASE_MARK | number << 8}", "store i64 %mark, ptr %out",
            *loads, *self.lines, "ret void", "}",
        ])


def pool_text(type: Type, rng: random.Random) -> str:
    values = (
        sum(edge_lane(rng, type) << lane * type.bits for lane in range(max(type.lanes, 1))) for _ in range(POOL_VALUES)
    )
    data = b"".join(value.to_bytes(type.bytes, "little") for value in values)
    return f'@pool.{type.name} = private constant [{len(data)} x i8] c"\\{data.hex(chr(92))}", align 16'


def module_text(cases: list[Case], triple: str, features: str, rng: random.Random) -> str:
    def entry(case: Case) -> str:
        inputs = [*case.inputs, I8, I8, I8][:3]
        pools = "".join(f"ptr @pool.{type.name}, i64 {type.bytes}, " for type in inputs)
        trials = 24 if any(type.lanes for type in inputs) else 96
        return f"%Case {{ptr @{case.name}, {pools}i64 {case.out_bytes}, i64 {trials}}}"

    pooled = dict.fromkeys([I8, *(type for case in cases for type in case.inputs)])
    return "\n".join([
        f'target triple = "{triple}"',
        "%Case = type {ptr, ptr, i64, ptr, i64, ptr, i64, i64, i64}",
        f"@caseCount = constant i64 {len(cases)}",
        f"@cases = constant [{len(cases)} x %Case] [{', '.join(map(entry, cases))}]",
        *(pool_text(type, rng) for type in pooled),
        *dict.fromkeys(definition for case in cases for definition in case.definitions),
        *(case.text(number) for number, case in enumerate(cases)),
        f'attributes #0 = {{ nounwind "target-features"="{features}" }}\n',
    ])
