"""Generates functions whose address may become one extended register used twice.

A case is an extension giving %x, a twin %y of equal value, an address %q made of both, and accesses to it. In a
template, `$` stands for a prefix that keeps names apart. Every loaded value reaches the result, so a correct
compiler touches the same pages at any optimisation level.
"""
import random

EXTENSIONS = {
    "sext": "%$ = sext i32 %w to i64",
    "zext": "%$ = zext i32 %w to i64",
    "sext_add": "%$1 = add i32 %w, 40; %$ = sext i32 %$1 to i64",
    "zext_add": "%$1 = add i32 %w, 40; %$ = zext i32 %$1 to i64",
    "sext_trunc": "%$1 = trunc i64 %a to i32; %$ = sext i32 %$1 to i64",
    "zext_trunc": "%$1 = trunc i64 %a to i32; %$ = zext i32 %$1 to i64",
    "mask_mul": "%$1 = mul i64 %a, %b; %$ = and i64 %$1, 4294967295",
    "mask_xor": "%$1 = xor i64 %a, %b; %$ = and i64 %$1, 4294967295",
    "shl_ashr": "%$1 = shl i64 %a, 32; %$ = ashr i64 %$1, 32",
    "shl_lshr": "%$1 = shl i64 %a, 32; %$ = lshr i64 %$1, 32",
    "sext_udiv": "%$1 = udiv i32 %w, 3; %$ = sext i32 %$1 to i64",
    "sext_load": "%$1 = load i32, ptr %p; %$2 = xor i32 %$1, 64; %$ = sext i32 %$2 to i64",
    "zext_float": "%$1 = uitofp i32 %w to double; %$2 = fptoui double %$1 to i32; %$ = zext i32 %$2 to i64",
    "zext_call": "%$1 = call i32 @opaque(i32 %w); %$ = zext i32 %$1 to i64",
}

NEW_BLOCK = "br i1 %c, label %$go, label %$out; $out:; ret i64 7; $go:"
TWINS = {
    "same": "",
    "recomputed": "{again}",
    "recomputed_later": NEW_BLOCK + "; {again}",
    "frozen": "%y = freeze i64 %x",
    "frozen_later": NEW_BLOCK + "; %y = freeze i64 %x",
    "select": "%y = select i1 %c, i64 %x, i64 %x",
    "casts": "%$1 = inttoptr i64 %x to ptr; %y = ptrtoint ptr %$1 to i64",
    "bitcast": "%$1 = bitcast i64 %x to double; %y = bitcast double %$1 to i64",
    "vector": "%$1 = insertelement <2 x i64> zeroinitializer, i64 %x, i32 0; %y = extractelement <2 x i64> %$1, i32 0",
    "struct": "%$1 = insertvalue {{i64, i64}} poison, i64 %x, 0; %y = extractvalue {{i64, i64}} %$1, 0",
    "phi": "br i1 %c, label %$l, label %$j; $l:; store volatile i8 1, ptr %p; br label %$j; $j:; "
           "%y = phi i64 [%x, %entry], [%x, %$l]",
    "or_zero": "%y = or i64 %x, 0",
    "stack": "store i64 %x, ptr %slot; %y = load i64, ptr %slot",
    "inlined": "%y = call i64 @identity(i64 %x)",
}

ADDRESSES = {
    "add": "%$1 = add i64 %x, %y; %q = inttoptr i64 %$1 to ptr",
    "add_nsw": "%$1 = add nsw i64 %y, %x; %q = inttoptr i64 %$1 to ptr",
    "gep": "%$1 = inttoptr i64 %x to ptr; %q = getelementptr i8, ptr %$1, i64 %y",
    "gep_scaled": "%$1 = inttoptr i64 %x to ptr; %q = getelementptr i16, ptr %$1, i64 %y",
    "gep_null": "%$1 = getelementptr i8, ptr null, i64 %x; %q = getelementptr i8, ptr %$1, i64 %y",
    "sub_neg": "%$1 = sub i64 0, %y; %$2 = sub i64 %x, %$1; %q = inttoptr i64 %$2 to ptr",
    "cancelling": "%$1 = add i64 %x, 16; %$2 = add i64 %y, -16; %$3 = add i64 %$1, %$2; %q = inttoptr i64 %$3 to ptr",
    "there_and_back": "%$1 = inttoptr i64 %x to ptr; %$2 = getelementptr i8, ptr %$1, i64 32; "
                      "%$3 = getelementptr i8, ptr %$2, i64 %y; %q = getelementptr i8, ptr %$3, i64 -32",
    "stored": "%$1 = inttoptr i64 %x to ptr; %$2 = getelementptr i8, ptr %$1, i64 %y; store ptr %$2, ptr %slot; "
              "%q = load ptr, ptr %slot",
}

# Each leaves an i64 in %$.
STORED = "; %$ = add i64 0, 1"
ACCESSES = {
    "load8": "%$1 = load i8, ptr %q; %$ = zext i8 %$1 to i64",
    "load16s": "%$1 = load i16, ptr %q, align 1; %$ = sext i16 %$1 to i64",
    "load32": "%$1 = load i32, ptr %q, align 1; %$ = zext i32 %$1 to i64",
    "load64": "%$ = load i64, ptr %q, align 1",
    "load_volatile": "%$1 = load volatile i32, ptr %q, align 1; %$ = sext i32 %$1 to i64",
    "load_atomic": "%$1 = load atomic i8, ptr %q monotonic, align 1; %$ = zext i8 %$1 to i64",
    "load_double": "%$1 = load double, ptr %q, align 1; %$2 = fneg double %$1; %$ = bitcast double %$2 to i64",
    "load_vector": "%$1 = load <2 x i64>, ptr %q, align 1; %$ = call i64 @llvm.vector.reduce.add.v2i64(<2 x i64> %$1)",
    "load_inlined": "%$ = call i64 @load(ptr %q)",
    "load_other": "%$1 = inttoptr i64 %b to ptr; %$2 = getelementptr i8, ptr %$1, i64 %x; "
                  "%$3 = load volatile i8, ptr %$2; %$ = zext i8 %$3 to i64",
    "load_later": NEW_BLOCK + "; %$1 = load volatile i8, ptr %q; %$ = zext i8 %$1 to i64",
    "copy": "call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %q, i64 8, i1 false); %$ = load i64, ptr %slot",
    "compare": "%$1 = call i32 @memcmp(ptr %q, ptr %p, i64 2); %$2 = icmp eq i32 %$1, 0; %$ = zext i1 %$2 to i64",
    "store8": "store i8 90, ptr %q" + STORED,
    "store64": "store i64 %b, ptr %q, align 1" + STORED,
    "store_vector": "store <2 x i64> <i64 3, i64 5>, ptr %q, align 1" + STORED,
    "store_other": "%$1 = inttoptr i64 %b to ptr; %$2 = getelementptr i8, ptr %$1, i64 %x; "
                   "store volatile i8 85, ptr %$2" + STORED,
    "fill": "call void @llvm.memset.p0.i64(ptr %q, i8 7, i64 4, i1 false)" + STORED,
    "update": "%$1 = load i32, ptr %q, align 1; %$2 = add i32 %$1, 1; store i32 %$2, ptr %q, align 1" + STORED,
    "exchange": "%$1 = atomicrmw xchg ptr %q, i8 9 monotonic" + STORED,
}

PRELUDE = """define internal i32 @opaque(i32 %v) noinline optnone { ret i32 %v }
define internal i64 @identity(i64 %v) { ret i64 %v }
define internal i64 @load(ptr %p) {
  %v = load i64, ptr %p, align 1
  ret i64 %v
}
declare i32 @memcmp(ptr, ptr, i64)
declare i64 @llvm.vector.reduce.add.v2i64(<2 x i64>)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
"""


def generate_function(name: str, chance: random.Random) -> str:
    extension, twin, address = (chance.choice(list(table)) for table in (EXTENSIONS, TWINS, ADDRESSES))
    accesses = chance.choices(list(ACCESSES), k=chance.choice([1, 1, 2, 3]))
    # An early return makes earlier loads dead on that path, so the access that brings one goes first.
    accesses.sort(key=lambda access: access != "load_later")
    steps = ["entry:; %slot = alloca i64", EXTENSIONS[extension].replace("$", "x"),
             TWINS[twin].format(again=EXTENSIONS[extension].replace("$", "y")).replace("$", "twin"),
             ADDRESSES[address].replace("$", "address").replace("%y", "%x" if twin == "same" else "%y")]
    result = "0"
    for index, access in enumerate(accesses):
        steps += [ACCESSES[access].replace("$", f"v{index}."),
                  f"%m{index} = mul i64 {result}, 31; %r{index} = add i64 %m{index}, %v{index}."]
        result = f"%r{index}"
    body = "".join(f"  {line}\n" for step in steps if step for line in step.split("; "))
    return (f"; {extension}/{twin}/{address}/{'+'.join(accesses)}\n"
            f"define i64 @{name}(i64 %a, i64 %b, i32 %w, ptr %p, i1 %c) {{\n{body}  ret i64 {result}\n}}\n")


def generate(seed: int, count: int) -> dict[str, str]:
    chance = random.Random(seed)
    return {name: generate_function(name, chance) for name in (f"case_{index:04}" for index in range(count))}
