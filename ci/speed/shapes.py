"""Programs of a given number of operators."""

from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

#: The IR, LLVM and WebAssembly spell these alike.
_OPERATORS = ("add", "sub", "mul", "xor", "add", "xor", "sub", "or")
_RECENT = 12


class Step(NamedTuple):
    """Value `number` is an operator on two earlier ones, or a branch between them."""

    number: int
    operator: str | None
    left: int
    right: int


def _steps(size: int, seed: int, *, branches: bool) -> Iterator[Step]:
    """Each reads the one before, so none is dead. Values 0 to 3 are the parameters."""
    random = Random(seed)
    for index in range(4, size + 4):
        right = random.randrange(max(index - _RECENT, 0), index - 1)
        is_branch = branches and index % 20 == 0
        yield Step(index, None if is_branch else random.choice(_OPERATORS), index - 1, right)


def as_ir(size: int, seed: int, *, branches: bool = True) -> str:
    lines = ["func f(v0: i64, v1: i64, v2: i64, v3: i64) -> i64 {"]
    for index, operator, a, b in _steps(size, seed, branches=branches):
        if operator is None:
            lines.append(f"var v{index}: i64 = v{a}")
            lines.append(f"if ltu.i64(v{a}, v{b}) {{ v{index} = divu.i64(v{a}, v{b}) }}")
        else:
            lines.append(f"var v{index}: i64 = {operator}.i64(v{a}, v{b})")
    return "\n".join([*lines, f"return v{size + 3}", "}", "run f(1, 2, 3, 4)"])


def as_llvm(size: int, seed: int) -> str:
    lines, block = ["define i64 @f(i64 %v0, i64 %v1, i64 %v2, i64 %v3) {", "start:"], "start"
    for index, operator, a, b in _steps(size, seed, branches=True):
        if operator is not None:
            lines.append(f"%v{index} = {operator} i64 %v{a}, %v{b}")
            continue
        lines.append(f"%c{index} = icmp ult i64 %v{a}, %v{b}")
        lines += [f"br i1 %c{index}, label %then{index}, label %join{index}", f"then{index}:"]
        lines += [f"%q{index} = udiv i64 %v{a}, %v{b}", f"br label %join{index}", f"join{index}:"]
        lines.append(f"%v{index} = phi i64 [%v{a}, %{block}], [%q{index}, %then{index}]")
        block = f"join{index}"
    return "\n".join([*lines, f"ret i64 %v{size + 3}", "}"])


def as_wat(size: int, seed: int) -> str:
    lines = ['(module (func (export "f") (param i64 i64 i64 i64) (result i64)']
    lines.append(f"(local{' i64' * size})")
    for index, operator, a, b in _steps(size, seed, branches=True):
        operands = f"(local.get {a}) (local.get {b})"
        value = f"(i64.{operator} {operands})" if operator else f"(local.get {a})"
        lines.append(f"(local.set {index} {value})")
        if operator is None:
            lines.append(
                f"(if (i64.lt_u {operands}) (then (local.set {index} (i64.div_u {operands}))))"
            )
    return "\n".join([*lines, f"(local.get {size + 3})))"])


def _function(lines: list[str]) -> str:
    return "\n".join(["func f(a: i64, b: i64) -> i64 {", *lines, "return a", "}", "run f(1, 2)"])


def _many_blocks(size: int) -> str:
    arms = "{{ a = divu.i64(a, b) }} else {{ b = add.i64(a, {0}) }}"
    return _function([f"if ltu.i64(b, {n}) {arms.format(n)}" for n in range(size // 6)])


def _loop_nest(size: int) -> str:
    depth = size // 7
    heads = [f"top{level}: a = add.i64(a, {level})" for level in range(depth)]
    step = "b = shru.i64(b, 1)\nif gtu.i64(b, a) {{ goto top{} }}"
    return _function([*heads, *map(step.format, reversed(range(depth)))])


def _huge_switch(size: int) -> str:
    cases = [f"case {7 * n} {{ a = xor.i64(mul.i64(b, {n + 3}), a) }}" for n in range(size // 3)]
    return _function(["switch.i64 a {", *cases, "}"])


def _thousand_live(size: int) -> str:
    random, live = Random(size), range(1000)
    lines = [f"var v{n}: i64 = mul.i64(a, {2 * n + 3})" for n in live]
    for _ in range((size - 4000) // 2):
        target, other = random.sample(live, 2)
        lines.append(f"v{target} = {random.choice(_OPERATORS[:3])}.i64(v{target}, v{other})")
    return _function([*lines, *(f"a = sub.i64(v{n}, a)" for n in live)])


GROWING: dict[str, Callable[[int], str]] = {
    "straight-line": lambda size: as_ir(size // 2, 0, branches=False),
    "many blocks": _many_blocks,
    "deep loop nest": _loop_nest,
    "huge switch": _huge_switch,
    "1,000 live values": _thousand_live,
}
