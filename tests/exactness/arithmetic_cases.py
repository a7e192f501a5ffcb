"""One case for each operation and type, with variable and constant operands."""

import random
from collections.abc import Iterator

from check_mode import LLVM
from ir_program import FLOATS, I1, I64, PTR, Case, Type, edge_constant, edge_lane, float_bits, types

INTEGERS = types("i1 i7 i8 i16 i24 i32 i48 i64 i65 i128")
INTEGER_VECTORS = types(
    "4xi1 16xi1 3xi7 2xi8 8xi8 16xi8 32xi8 4xi16 8xi16 16xi16 2xi24 2xi32 3xi32 4xi32 8xi32 1xi64 2xi64 4xi64 2xi128"
)
FLOAT_VECTORS = types("2xfloat 3xfloat 4xfloat 8xfloat 1xdouble 2xdouble 4xdouble 5xdouble")
INTEGER_PREDICATES = "eq ne ult ule ugt uge slt sle sgt sge".split()
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split()


def since(version: int, flag: str) -> str:
    """For a flag that older LLVMs cannot read."""
    return f" {flag}" if LLVM >= version else ""


class ArithmeticCases:
    """Every scalar type is tried with every operation, and `vectors` of the vector types."""

    def __init__(self, rng: random.Random, vectors: int, is_x86: bool) -> None:
        self.rng = rng
        self.vectors = vectors
        self.is_x86 = is_x86

    def some(self, choices: list[Type]) -> list[Type]:
        return self.rng.sample(choices, min(self.vectors, len(choices)))

    def integers(self) -> list[Type]:
        return INTEGERS + self.some(INTEGER_VECTORS)

    def floats(self) -> list[Type]:
        return FLOATS + self.some(FLOAT_VECTORS)

    def pairs(self, type: Type) -> list[tuple[str, str]]:
        return [("%a", "%b"), ("%a", edge_constant(self.rng, type)), (edge_constant(self.rng, type), "%b")]

    def all(self) -> Iterator[Case]:
        for family in (self.binary, self.divisions, self.integer_intrinsics, self.overflows, self.comparisons,
                       self.resizes, self.float_arithmetic, self.float_idioms, self.conversions, self.lanes,
                       self.reductions, self.bit_casts, self.addresses, self.undefined, self.logged, self.chains):
            yield from family()

    def binary(self) -> Iterator[Case]:
        # Flags promise what the operands then break.
        for operation in ("add nsw", "sub nuw", "mul", "and", "or disjoint", "xor", "shl nuw", "lshr", "ashr exact"):
            for type in self.integers():
                case = Case(f"{operation.split()[0]}.{type.name}", [type, type])
                for left, right in self.pairs(type):
                    case.compute(type, f"{operation} {type} {left}, {right}")
                yield case

    def divisions(self) -> Iterator[Case]:
        for operation in ("udiv", "urem", "sdiv exact", "srem"):
            for type in self.integers():
                if type.bits == 1:
                    continue
                case = Case(f"{operation.split()[0]}.{type.name}", [type, type])
                divisor = "%b"
                if self.is_x86 or type.bits > 64:  # AArch64 has a result for every division
                    flags = type.of("i1")
                    least = case.let(f"icmp eq {type} %a, {type.splat(1 << type.bits - 1)}")
                    minus_one = case.let(f"icmp eq {type} %b, {type.splat(-1)}")
                    overflows = case.let(f"and {flags} {least}, {minus_one}")
                    traps = case.let(f"or {flags} {overflows}, {case.let(f'icmp eq {type} %b, zeroinitializer')}")
                    divisor = case.let(f"select {flags} {traps}, {type} {type.splat(3)}, {type} %b")
                case.compute(type, f"{operation} {type} %a, {divisor}")
                for constant in (1 << self.rng.randrange(type.bits), self.rng.randrange(2, (1 << type.bits) - 1)):
                    case.compute(type, f"{operation} {type} %a, {type.splat(constant)}")
                yield case

    def integer_intrinsics(self) -> Iterator[Case]:
        for name in ("abs", "ctlz", "cttz", "ctpop", "bswap", "bitreverse"):
            for type in self.integers():
                if name != "bswap" or type.bits % 16 == 0:
                    case = Case(f"{name}.{type.name}", [type])
                    edge_is_poison = [(I1, "true")] if name in ("abs", "ctlz", "cttz") else []
                    case.keep(type, case.call(f"{name}.{type.name}", type, (type, "%a"), *edge_is_poison))
                    yield case
        for name in ("umin", "smin", "umax", "smax", "uadd.sat", "sadd.sat", "usub.sat", "ssub.sat"):
            for type in self.integers():
                case = Case(f"{name}.{type.name}", [type, type])
                for left, right in self.pairs(type)[:2]:
                    case.keep(type, case.call(f"{name}.{type.name}", type, (type, left), (type, right)))
                yield case
        for name in ("fshl", "fshr"):
            for type in self.integers():
                case = Case(f"{name}.{type.name}", [type] * 3)
                for operands in (("%a", "%b", "%c"), ("%a", "%a", "%c"), ("%a", "%b", edge_constant(self.rng, type))):
                    case.keep(type, case.call(f"{name}.{type.name}", type, *((type, value) for value in operands)))
                yield case

    def overflows(self) -> Iterator[Case]:
        for name in ("uadd", "sadd", "usub", "ssub", "umul", "smul"):
            for type in self.integers():
                if name == "smul" and type.bits > 64 and LLVM < 20:
                    continue  # for AArch64 it becomes a call that libgcc lacks
                case = Case(f"{name}.overflow.{type.name}", [type, type], replayed=type.bits <= 64)
                pair = f"{{{type}, {type.of('i1')}}}"
                for left, right in self.pairs(type)[:2]:
                    both = case.call(f"{name}.with.overflow.{type.name}", pair, (type, left), (type, right))
                    case.compute(type, f"extractvalue {pair} {both}, 0")
                    # Widened, because the AArch64 backend stores a vector of these flags wrongly, traced or not.
                    flag = case.let(f"extractvalue {pair} {both}, 1")
                    case.compute(type.of("i8"), f"zext {type.of('i1')} {flag} to {type.of('i8')}")
                yield case

    def comparisons(self) -> Iterator[Case]:
        for type in self.integers() + types("ptr 2xptr") + self.floats():
            case = Case(f"compare.{type.name}", [type, type])
            for predicate in FLOAT_PREDICATES if type.is_float else INTEGER_PREDICATES:
                for left, right in self.pairs(type)[:2]:
                    operation = "fcmp nnan" if type.is_float else "icmp" + since(20, "samesign")
                    case.compute(type.of("i1"), f"{operation} {predicate} {type} {left}, {right}")
            yield case
            case = Case(f"select.{type.name}", [type, type, type.of("i1")])
            whole = case.let(f"extractelement {type.of('i1')} %c, i32 0") if type.lanes else "%c"
            for left, right in self.pairs(type):
                case.compute(type, f"select {type.of('i1')} %c, {type} {left}, {type} {right}")
                case.compute(type, f"select i1 {whole}, {type} {left}, {type} {right}")
            yield case
        for type in self.integers():
            case = Case(f"order.{type.name}", [type, type])
            result = type.of("i8")
            for name in ("scmp", "ucmp") if LLVM >= 19 else ():
                case.keep(result, case.call(f"{name}.{result.name}.{type.name}", result, (type, "%a"), (type, "%b")))
            yield case

    def resizes(self) -> Iterator[Case]:
        for type in self.integers():
            case = Case(f"resize.{type.name}", [type])
            for other in (type.of(scalar.scalar) for scalar in INTEGERS if scalar.bits != type.bits):
                if other.all_bits <= 512 and (not other.lanes or other.bits.bit_count() == 1):
                    for operation in ("trunc" + since(19, "nuw"),) if other.bits < type.bits else ("zext nneg", "sext"):
                        case.compute(other, f"{operation} {type} %a to {other}")
            pointer = case.let(f"inttoptr {type} %a to {type.of('ptr')}")
            case.keep(type.of("ptr"), pointer)
            case.compute(type, f"ptrtoint {type.of('ptr')} {pointer} to {type}")
            yield case

    def float_arithmetic(self) -> Iterator[Case]:
        for operation in ("fadd", "fsub", "fmul", "fdiv"):
            for type in self.floats():
                case = Case(f"{operation}.{type.name}", [type, type])
                for left, right in [*self.pairs(type), ("%a", "%a")]:
                    case.compute(type, f"{operation} {type} {left}, {right}")
                yield case
                # A backend likes to simplify these, as if rounding were to nearest and nothing were flushed.
                case = Case(f"{operation}.simple.{type.name}", [type])
                for value in (0.0, -0.0, 1.0, -1.0, 2.0):
                    constant = type.splat(float_bits(value, type.bits))
                    case.compute(type, f"{operation} {type} %a, {constant}")
                    case.compute(type, f"{operation} {type} {constant}, %a")
                yield case
        arities = {"copysign": 2, "fma": 3, "fmuladd": 3}
        for name in ("sqrt", "fabs", "floor", "ceil", "trunc", "rint", "nearbyint", "round", *arities):
            for type in self.floats():
                case = Case(f"{name}.{type.name}", [type] * arities.get(name, 1))
                operands = [(type, value) for value in ("%a", "%b", "%c")[:len(case.inputs)]]
                case.keep(type, case.call(f"{name}.{type.name}", type, *operands))
                for place in range(len(operands) if name in arities else 0):
                    mixed = [*operands[:place], (type, edge_constant(self.rng, type)), *operands[place + 1:]]
                    case.keep(type, case.call(f"{name}.{type.name}", type, *mixed))
                yield case

    def float_idioms(self) -> Iterator[Case]:
        """Sequences for which processors have one instruction, and the ways in which a NaN's bits get out."""
        for type in self.floats():
            integer = type.of(f"i{type.bits}")
            case = Case(f"least.{type.name}", [type, type])
            for predicate in ("olt", "ogt", "ule", "uge"):
                for left, right in self.pairs(type)[:2]:
                    picks = case.let(f"fcmp {predicate} {type} {left}, {right}")
                    case.compute(type, f"select {type.of('i1')} {picks}, {type} {left}, {type} {right}")
            yield case
            case = Case(f"negated.{type.name}", [type] * 3)
            minus = case.let(f"fneg {type} %a")
            case.keep(type, minus)
            case.compute(type, f"fadd {type} {case.let(f'fmul {type} {minus}, %b')}, %c")
            case.compute(type, f"fneg {type} {case.let(f'fmul {type} %b, %c')}")
            fused = case.call(f"fmuladd.{type.name}", type, (type, "%a"), (type, "%b"), (type, "%c"))
            case.compute(type, f"fneg {type} {fused}")
            yield case
            case = Case(f"nan.bits.{type.name}", [type] * 3)
            quotient = case.let(f"fneg {type} {case.let(f'fdiv {type} %a, %b')}")
            case.compute(integer, f"bitcast {type} {quotient} to {integer}")
            difference = case.let(f"fsub {type} %a, %b")
            case.keep(type, case.call(f"copysign.{type.name}", type, (type, "%c"), (type, difference)))
            yield case
            case = Case(f"there.and.back.{type.name}", [type])
            other = type.of("double" if type.bits == 32 else "float")
            there, back = ("fpext", "fptrunc") if type.bits == 32 else ("fptrunc", "fpext")
            case.compute(type, f"{back} {other} {case.let(f'{there} {type} %a to {other}')} to {type}")
            case.compute(other, f"{there} {type} %a to {other}")
            yield case

    def conversions(self) -> Iterator[Case]:
        for real in self.floats():
            for integer in map(real.of, ("i1 i8 i16 i32 i64" + " i7 i24 i48" * (not real.lanes)).split()):
                case = Case(f"to.float.{integer.name}.{real.name}", [integer])
                for operation in ("sitofp", "uitofp", "uitofp" + since(19, "nneg")):
                    case.compute(real, f"{operation} {integer} %a to {real}")
                yield case
                for operation in ("fptosi", "fptoui"):
                    needs = integer.bits + (operation == "fptoui")
                    has_rule = not self.is_x86 or (needs <= 32 and real.name == "v4f32" if real.lanes else needs <= 64)
                    case = Case(f"{operation}.{real.name}.{integer.name}", [real], replayed=has_rule)
                    case.compute(integer, f"{operation} {real} %a to {integer}")
                    yield case
                    case = Case(f"{operation}.sat.{real.name}.{integer.name}", [real])
                    case.keep(integer, case.call(f"{operation}.sat.{integer.name}.{real.name}", integer, (real, "%a")))
                    yield case

    def lanes(self) -> Iterator[Case]:
        for type in self.some(INTEGER_VECTORS) + self.some(FLOAT_VECTORS) + types("2xptr 4xi1 4xi32"):
            index = self.rng.choice(types("i1 i8 i32 i64"))
            case = Case(f"lane.{type.name}", [type, type.lane, index])
            for place in (f"{index} %c", f"i32 {self.rng.randrange(type.lanes)}", f"i32 {type.lanes}"):
                case.compute(type.lane, f"extractelement {type} %a, {place}")
                case.compute(type, f"insertelement {type} %a, {type.lane} %b, {place}")
            yield case
            case = Case(f"shuffle.{type.name}", [type, type])
            for count in (type.lanes, type.lanes, 1, 3, 2 * type.lanes):
                picks = ", ".join(f"i32 {self.rng.choice([*range(2 * type.lanes), 'poison'])}" for _ in range(count))
                other = self.rng.choice(["%b", "%b", "poison", edge_constant(self.rng, type)])
                case.compute(Type(type.scalar, count),
                             f"shufflevector {type} %a, {type} {other}, <{count} x i32> <{picks}>")
            yield case

    def reductions(self) -> Iterator[Case]:
        for type in self.some(INTEGER_VECTORS) + types("8xi16 4xi32"):
            case = Case(f"reduce.{type.name}", [type])
            for name in ("add", "mul", "and", "or", "xor", "umin", "smin", "umax", "smax"):
                case.keep(type.lane, case.call(f"vector.reduce.{name}.{type.name}", type.lane, (type, "%a")))
            yield case

    def bit_casts(self) -> Iterator[Case]:
        for group in ("i3 3xi1", "i8 8xi1 1xi8", "i32 float 32xi1 4xi8", "i48 3xi16 6xi8",
                      "i64 double 64xi1 2xfloat 4xi16", "i128 128xi1 2xi64 4xfloat", "i256 8xi32 4xdouble"):
            for type in types(group):
                case = Case(f"bitcast.{type.name}", [type])
                for other in (other for other in types(group) if other != type):
                    case.compute(other, f"freeze {other} {case.let(f'bitcast {type} %a to {other}')}")
                yield case

    def addresses(self) -> Iterator[Case]:
        nested = "{i8, [3 x {i16, [5 x i32]}], i64}"
        for index in INTEGERS:
            case = Case(f"address.{index.name}", [PTR, index, I64])
            for element in ("i8", "i16", "i32", "i64", "[3 x i8]", "[1000003 x i64]", "[0 x i8]"):
                case.compute(PTR, f"getelementptr inbounds {element}, ptr %a, {index} %b")
            case.compute(PTR, f"getelementptr{since(19, 'nuw')} {nested}, ptr %a, i64 %c, i32 1, {index} %b, i32 1, "
                              "i64 -2")
            case.compute(PTR, f"getelementptr i32, ptr %a, {index} {edge_lane(self.rng, index)}")
            case.compute(PTR, f"getelementptr i16, ptr getelementptr (i8, ptr @cases, i64 5), {index} %b")
            case.keep(PTR, case.call("ptrmask.p0.i64", PTR, (PTR, "%a"), (I64, "%c")))
            yield case
        pointers, words = types("4xptr 4xi64")
        case = Case("address.vector", [pointers, words])
        case.compute(pointers, f"getelementptr {nested}, {pointers} %a, {words} %b, i32 2")
        yield case
        case = Case("address.mixed", [PTR, Type("i32", 4), pointers], replayed=False)
        case.compute(pointers, "getelementptr i32, ptr %a, <4 x i32> %b")
        case.compute(pointers, f"getelementptr i32, {pointers} %c, <4 x i32> %b")
        yield case

    def undefined(self) -> Iterator[Case]:
        for type in types("i1 i32 i64 i128 double 4xi32 4xfloat"):
            case = Case(f"undefined.{type.name}", [type, I1])
            partly = f"<{type.lane} undef, {type.lane} poison, " + type.splat(77).split(", ", 2)[-1]
            for value in ("undef", "poison", *([partly] if type.lanes else [])):
                case.keep(type, value)
                case.compute(type, f"freeze {type} {value}")
                case.compute(type, f"select i1 %b, {type} %a, {type} {value}")
                case.compute(type, f"select i1 undef, {type} %a, {type} {value}")
                for operation in ("fadd", "fmul") if type.is_float else ("add", "or", "mul", "shl"):
                    case.compute(type, f"{operation} {type} %a, {value}")
            yield case

    def logged(self) -> Iterator[Case]:
        """What has no rule must still come out exactly."""
        for type in types("i129 i256 half fp128" + " x86_fp80" * self.is_x86):
            case = Case(f"no.rule.{type.name}", [type, type], replayed=False)
            case.compute(type, f"{'fmul' if type.is_float else 'mul'} {type} %a, %b")
            case.compute(I1, f"{'fcmp olt' if type.is_float else 'icmp slt'} {type} %a, %b")
            yield case
        for type in self.floats():
            case = Case(f"fast.{type.name}", [type] * 3, replayed=False)
            case.compute(type, f"fdiv fast {type} %a, %b")
            case.compute(type, f"fadd contract {type} {case.let(f'fmul contract {type} %a, %b')}, %c")
            case.compute(type, f"frem {type} %a, %b")
            for name in ("minnum", "maximum"):
                case.keep(type, case.call(f"{name}.{type.name}", type, (type, "%a"), (type, "%b")))
            yield case
            promises = " ".join(f'"no-{what}-fp-math"="true"' for what in ("nans", "infs", "signed-zeros"))
            case = Case(f"fast.compare.{type.name}", [type] * 2, replayed=False, attributes=promises)
            for left in ("%a", case.let(f"fsub fast {type} %a, %b")):
                case.compute(type, f"fneg fast {type} {left}")
                for predicate in ("oeq", "une", "olt", "uno"):
                    case.compute(type.of("i1"), f"fcmp fast {predicate} {type} {left}, %b")
            yield case

    def chains(self) -> Iterator[Case]:
        """Long expressions, for a backend to combine, and for the native reader to run out of registers in."""
        for number, type in enumerate(types("i8 i32 i64 16xi8 8xi16 8xi32 4xi64") + 2 * (FLOATS + FLOAT_VECTORS[2:4])):
            case = Case(f"chain.{number}.{type.name}", [type] * 3)
            values = ["%a", "%b", "%c"]
            for _ in range(60):
                left = self.rng.choice(values[-2:])
                right = self.rng.choice([*self.rng.choices(values, k=2), edge_constant(self.rng, type)])
                values.append(self.link(case, type, left, right))
                if self.rng.randrange(4) == 0:
                    case.keep(type, values.pop())
                    values.append(self.rng.choice(values))
            yield case

    def link(self, case: Case, type: Type, left: str, right: str) -> str:
        operation = self.rng.choice(
            "fadd fsub fmul fdiv fneg fabs fma select".split() if type.is_float
            else "add sub mul xor or shl lshr ashr smax fshl select".split()
        )
        if operation == "select":
            predicate = self.rng.choice(FLOAT_PREDICATES if type.is_float else INTEGER_PREDICATES)
            picks = case.let(f"{'fcmp' if type.is_float else 'icmp'} {predicate} {type} {left}, {right}")
            return case.let(f"select {type.of('i1')} {picks}, {type} {right}, {type} {left}")
        if operation == "fneg":
            return case.let(f"fneg {type} {left}")
        if count := {"fabs": 1, "smax": 2, "fma": 3, "fshl": 3}.get(operation):
            operands = [(type, left), (type, right), (type, "%c")]
            return case.call(f"{operation}.{type.name}", type, *operands[:count])
        return case.let(f"{operation} {type} {left}, {right}")
