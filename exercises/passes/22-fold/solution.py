"""Folds 32-bit integer arithmetic on constants."""

from __future__ import annotations

import simt


def wrap(value: int, is_signed: bool) -> int:
    value %= 2**32
    return value - 2**32 if is_signed and value >= 2**31 else value


def compute(name: str, a: int, b: int) -> int | None:
    if name in ("div", "rem") and b != 0:
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        return quotient if name == "div" else a - quotient * b
    count = min(wrap(b, False), 32)
    return {"add": a + b, "sub": a - b, "mul": a * b, "shl": a << count, "shr": a >> count}.get(
        name
    )


def evaluate(inst: simt.Inst) -> int | None:
    name, _, form = inst.op.partition(".")
    numbers = [wrap(arg, form == "s32") for arg in inst.args if isinstance(arg, int)]
    if form not in ("s32", "u32") or not len(numbers) == len(inst.args) == 2:
        return None
    value = compute(name, *numbers)
    return None if value is None else wrap(value, True)


def fold(function: simt.Function) -> None:
    for block in function.in_order():
        for inst in list(block.insts):
            value = evaluate(inst)
            if value is not None:
                function.replace_uses(inst.results[0], value)
                block.insts.remove(inst)


simt.run(fold)
