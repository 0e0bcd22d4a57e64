"""Constant folding: do at compile time what does not depend on the input.

If both operands of `%3 = mul.s32 6, 7` are constants, drop it, and write 42 wherever %3 is used.
That may make the operands of a later instruction constant too.

Fold `add`, `sub`, `mul`, `div`, `rem`, `shl` and `shr` in the formats `s32` and `u32`. The result
must be what the GPU would get, and Python's integers differ from the GPU's:

- Results wrap around at 32 bits.
- Constants come to you signed, even in a `u32` instruction: there, -1 means 4294967295.
- `div` rounds towards zero, and `rem` has the sign of its first operand.
- Dividing by zero must not crash the compiler. Leave such an instruction as it is.

Read `simt.py` first. The budgets count the instructions that the programs run after your pass.

Try it on a program in this folder:

    minicuda ir chain.cu --passes 'exec-json:python3 fold.py' --diff --validate
"""

from __future__ import annotations

import simt


def evaluate(inst: simt.Inst) -> int | None:
    """The instruction's result, or None if it is not to be folded."""
    # TODO: look at `inst.op`, such as "add.s32", and at `inst.args`.
    return None


def fold(function: simt.Function) -> None:
    for block in function.in_order():
        for inst in list(block.insts):
            if evaluate(inst) is not None:
                pass  # TODO: use the value in place of `inst.results[0]`, and remove `inst`.


simt.run(fold)
