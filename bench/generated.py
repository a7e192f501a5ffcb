"""Single huge functions, of the kinds that generators and test suites make."""

from collections.abc import Callable


def straight(count: int) -> str:
    """Loads, stores and calls, with few values live at a time."""
    lines = (f"table[{i * 7 % 4096}] += f(x + table[{i * 13 % 4096}]);" for i in range(count))
    return "extern int table[4096]; int f(int); int huge(int x) {\n" + "\n".join(lines) + "\nreturn x; }\n"


def results(count: int) -> str:
    """A test that keeps the result of each call, and checks them all at its end."""
    lines = [f"int v{i} = f({i});" for i in range(count)] + [f"check(v{i}, {i});" for i in range(count)]
    return "int f(int); void check(int, int); void huge(void) {\n" + "\n".join(lines) + "\n}\n"


def addresses(count: int) -> str:
    """Variables whose addresses are passed on, as in bindings."""
    lines = (f"int v{i} = {i}; f(&v{i});" for i in range(count))
    return "void f(int *); void huge(void) {\n" + "\n".join(lines) + "\n}\n"


def cases(count: int) -> str:
    """An interpreter's loop."""
    lines = (f"case {i}: r[{i % 16}] = r[pc[0]] * {i + 3} + (r[{i % 7}] > {i} ? f({i}) : pc[1]); pc += 2; break;"
             for i in range(count))
    head = "int f(int); int huge(unsigned short *pc, int *r) { for (;;) switch (*pc++) {\n"
    return head + "\n".join(lines) + "\ndefault: return r[0]; } }\n"


GENERATORS: dict[str, tuple[Callable[[int], str], tuple[int, ...]]] = {
    "straight": (straight, (200, 2000)),
    "results": (results, (100, 200, 300, 600)),
    "addresses": (addresses, (100, 600)),
    "cases": (cases, (100, 300, 1000)),
}
