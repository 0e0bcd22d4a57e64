"""Dead-code elimination: drop what no effect depends on.

Deleting each instruction whose result is unused is not enough. In a loop, `count += 1` uses the
phi for `count` and the phi uses it, so they keep each other even if nothing else reads either.

Work the other way round, as a garbage collector does. Mark what must stay in any case, then what
that uses, and so on. Sweep away the rest. Only pure instructions and phis may go: an atomic has
an effect even if its result is unused.

The budgets count the instructions that the programs run after your pass.

Try it on a program in this folder:

    minicuda ir leftovers.cu --passes 'exec-json:python3 sweep.py' --diff --validate
"""

import simt


def live_instructions(function: simt.Function) -> set[simt.Inst]:
    # TODO: start from those that must stay, and follow `inst.uses()` to their definitions.
    return set(function.insts())


def sweep(function: simt.Function) -> None:
    live = live_instructions(function)
    for block in function.blocks:
        block.insts = [inst for inst in block.insts if inst in live]


simt.run(sweep)
