"""Cases for control flow, calls, aggregates and every kind of access."""

import random
from collections.abc import Iterator

from ir_program import FLOATS, I1, I8, I32, I64, PTR, Case, Type, edge_constant, edge_lane, types

CARRIED = types("i1 i7 i24 i32 i64 i128 i256 ptr float double 4xi1 3xi7 3xi8 3xfloat 4xi32 4xdouble")


def aggregates(rng: random.Random) -> Iterator[Case]:
    for number in range(6):
        first, second, third = rng.sample(CARRIED, 3)
        whole = f"{{{first}, [2 x {{{second}, i8}}], {third}}}"
        case = Case(f"aggregate.{number}", [first, second, third])
        one = case.let(f"insertvalue {whole} poison, {first} %a, 0")
        two = case.let(f"insertvalue {whole} {one}, {second} %b, 1, 1, 0")
        three = case.let(f"insertvalue {whole} {two}, {third} %c, 2")
        odd = case.let(f"trunc i64 {case.let('ptrtoint ptr %a.at to i64')} to i1")
        picked = case.let(f"select i1 {odd}, {whole} {three}, {whole} {one}")
        place = case.room(512)
        case.add(f"store {whole} {picked}, ptr {place}, align 1")
        again = case.let(f"load {whole}, ptr {place}, align 1")
        inner = case.let(f"extractvalue {whole} {again}, 1, 1")
        case.compute(second, f"extractvalue {{{second}, i8}} {inner}, 0")
        case.compute(third, f"extractvalue {whole} {picked}, 2")
        yield case


def phis(rng: random.Random) -> Iterator[Case]:
    for type in CARRIED:
        case = Case(f"rotate.{type.name}", [type, type, I8])
        case.add(f"""
            %turns = and i8 %c, 7
            br label %loop
            loop:
            %x = phi {type} [%a, %entry], [%y, %loop]
            %y = phi {type} [%b, %entry], [%z, %loop]
            %z = phi {type} [{edge_constant(rng, type)}, %entry], [%x, %loop]
            %p = phi ptr [%a.at, %entry], [%past.q, %loop]
            %q = phi ptr [%b.at, %entry], [%past.p, %loop]
            %before = phi i8 [undef, %entry], [%turn, %loop]
            %turn = phi i8 [0, %entry], [%next, %loop]
            %past.p = getelementptr i8, ptr %p, i64 3
            %past.q = getelementptr i8, ptr %q, i64 -5
            %next = add i8 %turn, 1
            %again = icmp ult i8 %turn, %turns
            br i1 %again, label %loop, label %done
            done:""")
        for kept in ((type, "%x"), (type, "%y"), (PTR, "%past.p"), (PTR, "%q"), (I8, "%before"), (I8, "%next")):
            case.keep(*kept)
        yield case


def switches(rng: random.Random) -> Iterator[Case]:
    for type in types("i1 i7 i8 i32 i48 i64 i128"):
        shapes = {
            "dense": range(1, 40), "around.zero": range(-20, 20), "few": [0, -1], "none": [],
            "sparse": [edge_lane(rng, type) for _ in range(40)], "holes": rng.sample(range(64), 30),
        }
        for shape, values in shapes.items():
            targets = {value % (1 << type.bits): rng.randrange(5) for value in values}
            case = Case(f"switch.{shape}.{type.name}", [type, I32])
            labels = ["join", "arm1", "arm2", "arm3", "arm4"]
            arms = " ".join(f"{type} {value}, label %{labels[arm]}" for value, arm in targets.items())
            case.add(f"switch {type} %a, label %arm1 [{arms}]")
            for arm in range(1, 5):
                case.add(f"arm{arm}:\n%sum{arm} = add i32 %b, {arm}\nbr label %join")
            incoming = [f"[%sum{arm}, %arm{arm}]" for arm in range(1, 5)]
            incoming += ["[%b, %entry]"] * list(targets.values()).count(0)
            case.add("join:")
            case.compute(I32, f"phi i32 {', '.join(incoming)}")
            yield case
    case = Case("computed.jump", [I1, I32])
    case.add("""
        %to = select i1 %a, ptr blockaddress(@computed.jump, %one), ptr blockaddress(@computed.jump, %join)
        indirectbr ptr %to, [label %one, label %join]
        one:
        br label %join
        join:""")
    case.compute(I32, "phi i32 [%b, %entry], [7, %one]")
    yield case


def calls(rng: random.Random) -> Iterator[Case]:
    """The callee returns some of its arguments. Each way of reaching it passes them differently."""
    for way in ("internal", "external", "indirect", "tail", "untraced"):
        for count in (1, 2, 5, 23):
            # The AArch64 backend crashes on three lanes that are passed on the stack, traced or not.
            inputs = rng.sample([type for type in CARRIED if count < 8 or type.lanes != 3], 3)
            case = Case(f"call.{way}.{count}", inputs)
            arguments = [rng.choice(list(zip(inputs, ("%a", "%b", "%c")))) for _ in range(count)]
            arguments = [(type, rng.choice([name, name, edge_constant(rng, type)])) for type, name in arguments]
            returned = rng.sample(range(count), min(count, 3))
            # x86 would return a further float on the x87 stack, which alters NaNs. No C type is returned so.
            returned = [place for place in returned if arguments[place][0] in FLOATS][:1] or returned
            result = "{" + ", ".join(str(arguments[place][0]) for place in returned) + "}"
            parameters = ", ".join(f"{type} %p{place}" for place, (type, _) in enumerate(arguments))
            body = "".join(
                f"%r{member + 1} = insertvalue {result} {f'%r{member}' if member else 'undef'}, "
                f"{arguments[place][0]} %p{place}, {member}\n" for member, place in enumerate(returned)
            )
            callee = f"@{case.name}.callee"
            case.definitions.append(
                f"define {'internal fastcc' * (way == 'internal')} {result} {callee}({parameters}) #0 "
                f"{'disable_sanitizer_instrumentation' * (way == 'untraced')} {{\n{body}"
                f"ret {result} %r{len(returned)}\n}}"
            )
            if way == "tail":
                case.definitions.append(
                    f"define {result} @{case.name}.relay({parameters}) #0 {{\n"
                    f"%r = tail call {result} {callee}({parameters})\nret {result} %r\n}}"
                )
                callee = f"@{case.name}.relay"
            elif way == "indirect":
                case.definitions.append(f"@{case.name}.pointer = global ptr {callee}")
                callee = case.let(f"load ptr, ptr @{case.name}.pointer")
            passed = ", ".join(f"{type} {value}" for type, value in arguments)
            whole = case.let(f"call {'fastcc' * (way == 'internal')} {result} {callee}({passed})")
            for member, place in enumerate(returned):
                case.compute(arguments[place][0], f"extractvalue {result} {whole}, {member}")
            case.keep(inputs[0], "%a")
            yield case


def masked_lanes() -> Iterator[Case]:
    for type in types("4xi8 8xi16 3xi32 4xi32 8xfloat 2xi64 4xdouble 2xptr"):
        mask, words, pointers = type.of("i1"), type.of("i64"), type.of("ptr")
        case = Case(f"masked.{type.name}", [type, mask, words], replayed=False)
        data, active, alignment = (type, "%a"), (mask, "%b"), (I32, "1")
        place = (PTR, case.room(type.bytes))
        case.call(f"masked.store.{type.name}.p0", "void", data, place, alignment, active)
        case.keep(type, case.call(f"masked.load.{type.name}.p0", type, place, alignment, active, (type, "poison")))
        place = (PTR, case.room(type.bytes))
        case.call(f"masked.compressstore.{type.name}", "void", data, place, active)
        case.keep(type, case.call(f"masked.expandload.{type.name}", type, place, active, data))
        indices = case.let(f"and {words} %c, {words.splat(3)}")  # so that lanes collide
        places = (pointers, case.let(f"getelementptr {type.lane}, ptr {case.room(32)}, {words} {indices}"))
        suffix = f"{type.name}.{pointers.name}"
        case.call(f"masked.scatter.{suffix}", "void", data, places, alignment, active)
        case.keep(type, case.call(f"masked.gather.{suffix}", type, places, alignment, active, data))
        yield case


def atomics() -> Iterator[Case]:
    on_integers = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap".split()
    for type in types("i8 i16 i32 i64 ptr float double"):
        case = Case(f"atomic.{type.name}", [type] * 3)
        aligned = f"align {type.bytes}"
        for operation in ["xchg"] if type == PTR else ["xchg", "fadd", "fsub"] if type.is_float else on_integers:
            place = case.room(type.bytes)
            case.add(f"store atomic {type} %a, ptr {place} release, {aligned}")
            case.compute(type, f"atomicrmw {operation} ptr {place}, {type} %b seq_cst, {aligned}")
            case.compute(type, f"load atomic {type}, ptr {place} acquire, {aligned}")
        for strength in () if type.is_float else ("", "weak"):
            place = case.room(type.bytes)
            case.add(f"store {type} %a, ptr {place}")
            both = case.let(f"cmpxchg {strength} ptr {place}, {type} %b, {type} %c seq_cst monotonic, {aligned}")
            case.compute(type, f"extractvalue {{{type}, i1}} {both}, 0")
            case.compute(I1, f"extractvalue {{{type}, i1}} {both}, 1")
        yield case


def ranges(rng: random.Random) -> Iterator[Case]:
    def copy(case: Case, name: str, to: str, source: str, length: object) -> None:
        case.call(f"{name}.p0.p0.i64", "void", (PTR, to), (PTR, source), (I64, str(length)), (I1, "false"))

    def fill(case: Case, to: str, byte: object, length: object) -> None:
        case.call("memset.p0.i64", "void", (PTR, to), (I8, str(byte)), (I64, str(length)), (I1, "false"))

    source = Type("i64", 10)
    for size in range(67):
        case = Case(f"range.{size}", [source, I8])
        place = case.room(size + 16)
        copy(case, "memcpy", place, "%a.at", size)
        copy(case, "memmove", case.let(f"getelementptr i8, ptr {place}, i64 {rng.randint(1, 9)}"), place, size)
        fill(case, case.room(size), rng.randrange(256), size)
        fill(case, case.room(size), "%b", size)
        yield case
    case = Case("range.varying", [I8, I8])
    length = case.let("zext i8 %a to i64")
    place = case.room(512)
    shifted = case.let(f"getelementptr i8, ptr {place}, i64 {case.let('zext i8 %b to i64')}")
    fill(case, shifted, "%b", length)
    copy(case, "memcpy", place, "@cases", length)
    copy(case, "memmove", shifted, place, length)
    copy(case, "memmove", place, shifted, length)
    yield case


def flow_cases(rng: random.Random) -> list[Case]:
    return [*aggregates(rng), *phis(rng), *switches(rng), *calls(rng), *masked_lanes(), *atomics(), *ranges(rng)]
